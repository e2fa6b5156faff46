package main

import (
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/fakes3"
	"github.com/gamepak/gamepak/internal/testkit/flakyhttp"
)

func TestAServerWithoutConditionalWritesGetsAHintThatWorks(t *testing.T) {
	fakes3.Isolate(t)
	t.Chdir(testkit.Files{"assets/a.txt": []byte("a")}.Folder(t))
	t.Setenv(passwordVariable, "")
	printedBy(t, "pack", "assets", "-o", "a.fores")
	printedBy(t, "keygen", "-o", "release")
	server := flakyhttp.Start(t, &fakes3.Bucket{Quirk: fakes3.Rejects})
	publish := strings.Fields("publish a.fores --to s3://games --key release.key --endpoint " + server.URL)
	if text := printedBy(t, publish...); !strings.Contains(text, "--sole-publisher") {
		t.Errorf("got %q", text)
	}
	if text := printedBy(t, append(publish, "--sole-publisher")...); !strings.Contains(text, "released stable 1") {
		t.Errorf("got %q", text)
	}
}
