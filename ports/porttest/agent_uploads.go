package porttest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/uploads"
	"github.com/patchbay/patchbay/ports"
)

var sampleFiles = []uploads.File{{Label: "uploads/1/é.png", Path: "/data/uploads/1/é.png", Name: "é.png", Kind: uploads.Image, Size: 3}}

// Uploads checks an empty store.
func Uploads(t *testing.T, store ports.Uploads) {
	now := time.Now()
	must(t, store.Prune(now))
	stage := func(at time.Time, content string) uploads.File {
		staged, err := store.Stage([]uploads.Incoming{{Name: "a.png"}, {Name: "my é.txt", Data: []byte(content)}}, at)
		must(t, err)
		equal(t, []any{len(staged), staged[0].Kind, staged[1].Kind, staged[1].Name, staged[1].Size}, []any{2, uploads.Image, uploads.Text, "my é.txt", int64(len(content))})
		return staged[1]
	}
	old, first, second := stage(now.Add(-time.Hour), "old"), stage(now, "first"), stage(now, "second")
	must(t, store.Prune(now.Add(-time.Minute)))
	for want, file := range map[string]uploads.File{"first": first, "second": second} {
		found, err := store.Find(file.Path)
		must(t, err)
		equal(t, found, file)
		for _, read := range []func(string) ([]byte, error){store.Read, os.ReadFile} { // engines open the path
			data, err := read(file.Path)
			must(t, err)
			equal(t, string(data), want)
		}
	}

	other, batch := newDisk(t).in("data/agent.db"), filepath.Dir(first.Path)
	climbing, err := filepath.Rel(batch, other)
	must(t, err)
	must(t, os.Symlink(other, filepath.Join(batch, "link")))
	must(t, os.Symlink(filepath.Dir(other), filepath.Join(batch, "folder")))
	for _, path := range []string{"", old.Path, first.Label, other, batch, batch + "/" + climbing, filepath.Join(batch, "link"), filepath.Join(batch, "folder", "agent.db")} {
		expectError(t, errorOf(store.Find(path)), uploads.ErrNotStaged)
		expectError(t, errorOf(store.Read(path)), uploads.ErrNotStaged)
	}
}
