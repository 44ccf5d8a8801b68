package porttest

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/ports"
)

// Watcher checks a watcher for one root, which holds the data folder.
func Watcher(t *testing.T, open func(t *testing.T, root, dataDir string) ports.Watcher) {
	d := newDisk(t)
	for path, content := range map[string]string{".gitignore": "build/\n", "build/old": "", ".git/refs/heads/main": "", "src/old": ""} {
		d.write(path, content)
	}
	watcher := open(t, d.in(""), d.in("data"))
	var mu sync.Mutex
	var heard files.Change
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- watcher.Watch(ctx, d.in(""), func(change files.Change) {
			mu.Lock()
			defer mu.Unlock()
			heard = heard.Merge(change)
		})
	}()
	defer func() {
		cancel()
		must(t, <-ended)
	}()
	await := func(what string, condition func(files.Change) bool) (got files.Change) {
		t.Helper()
		eventually(t, what, func() bool {
			mu.Lock()
			defer mu.Unlock()
			if got = heard; !condition(got) {
				return false
			}
			heard = files.Change{}
			return true
		})
		return got
	}
	changed := func(path files.Path) files.Change {
		t.Helper()
		return await(string(path), func(c files.Change) bool { return slices.Contains(c.Paths, path) })
	}
	equal(t, await("the watch", func(c files.Change) bool { return c.Tree }), files.Everything)

	d.write(".git/refs/heads/main", "moved")
	equal(t, await("a commit", func(c files.Change) bool { return c.Git }), files.Change{Git: true})

	for _, path := range []string{"build/new", "data/agent.db", ".git/objects/ab/cd", "src/old"} {
		d.write(path, "x")
	}
	equal(t, changed("src/old"), files.Changed("src/old"))

	d.write("made/at/once", "")
	changed("made/at/once")
	must(t, os.Rename(d.in("made"), d.in("moved")))
	changed("moved")
	d.write("moved/at/later", "")
	changed("moved/at/later")

	d.write(".gitignore", "")
	await("new rules", func(c files.Change) bool { return c.Truncated })
	d.write("build/seen", "")
	changed("build/seen")
}
