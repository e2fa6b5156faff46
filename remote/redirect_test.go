package remote_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/remote"
)

func TestARedirectDoesNotPassTheQueryOn(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL, r.Header)
	}))
	defer echo.Close()
	private := httptest.NewServer(http.RedirectHandler(echo.URL+"/moved", http.StatusFound))
	defer private.Close()
	seen, err := new(remote.Client).Get(t.Context(), private.URL+"/file?token=secret", 1000)
	if err != nil || !strings.Contains(string(seen), "/moved") || strings.Contains(string(seen), "secret") {
		t.Errorf("the other host saw %q, %v", seen, err)
	}
}
