package parallel

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestALineKeepsItsOrderAndItsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const room = 10
		weights := []int64{9, 1, 3, 3, 3, 3, 50, 0, 2, 7, 1}
		var held atomic.Int64
		var emitted []int64
		line := OrderedPool[int64]{Workers: 4, Budget: room, Weight: func(w int64) int64 { return w }}
		err := line.Run(t.Context(), slices.Values(weights), func(_ context.Context, w int64) error {
			if now := held.Add(w); now > room && now != w {
				t.Errorf("%d are held with the job of %d", now, w)
			}
			time.Sleep(time.Duration(w) * time.Second)
			return nil
		}, func(w int64) error {
			held.Add(-w)
			emitted = append(emitted, w)
			return nil
		})
		if err != nil || !slices.Equal(emitted, weights) {
			t.Errorf("emitted %v, %v", emitted, err)
		}
	})
}

func TestALineReportsItsEarliestFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow, quick := errors.New("slow"), errors.New("quick")
		emitted := 0
		err := OrderedPool[error]{Workers: 3}.Run(t.Context(), slices.Values([]error{nil, slow, quick, nil}),
			func(_ context.Context, err error) error {
				if errors.Is(err, slow) {
					time.Sleep(time.Second)
				}
				return err
			}, func(error) error {
				emitted++
				return nil
			})
		if !errors.Is(err, slow) || emitted != 1 {
			t.Errorf("emitted %d, %v", emitted, err)
		}
	})
}
