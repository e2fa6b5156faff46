package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// deletedPath is the file that holds the last sequence number of a deleted channel.
// A later channel of that name goes on from there, since its players refuse a lower one.
func deletedPath(channel string) string { return manifest.ChannelPath("." + channel + ".deleted") }

// DeleteChannel removes o.Channel, which o.Key must have signed, and reports whether
// it was still there. Its players keep what they have, and get an error until they choose
// another channel. A prune then frees its objects. [DefaultChannel] cannot be deleted.
func (s *Store) DeleteChannel(ctx context.Context, o Options) (existed bool, err error) {
	if err := o.check(); err != nil {
		return false, err
	}
	if o.Channel == "" || o.Channel == DefaultChannel {
		return false, fmt.Errorf("channel %s cannot be deleted, since new players start on it", DefaultChannel)
	}
	c, err := s.readChannel(ctx, o.Channel, 1, o.keys())
	if err == nil {
		err = c.checkKey(o.Key)
	}
	if err != nil {
		return false, err
	}
	_, version, err := s.files.Read(ctx, deletedPath(c.name), manifest.MaxSize)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return false, err
	case !c.exists() && err != nil:
		return false, s.noRelease(c.name)
	case !c.exists() || o.DryRun:
		return c.exists(), nil
	}
	if err := s.files.Swap(ctx, deletedPath(c.name), version, fmt.Appendln(nil, c.latest().Sequence)); err != nil {
		return false, err
	}
	if err := s.checkVersion(ctx, c); err != nil {
		return false, err
	}
	return true, s.files.Delete(ctx, manifest.ChannelPath(c.name))
}

// firstSequence returns the number of a new channel's first release.
func (s *Store) firstSequence(ctx context.Context, channel string) (int64, error) {
	text, _, err := s.files.Read(ctx, deletedPath(channel), manifest.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return 1, nil
	} else if err != nil {
		return 0, err
	}
	last, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s/%s does not hold a sequence number", s.name, deletedPath(channel))
	}
	return last + 1, nil
}
