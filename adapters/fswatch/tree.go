package fswatch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"github.com/patchbay/patchbay/adapters/internal/ignore"
	"github.com/patchbay/patchbay/domain/files"
)

// tree is the watches of one folder. It belongs to one goroutine.
type tree struct {
	*Watcher
	events  *fsnotify.Watcher
	top     string
	reach   files.Scope
	gitDirs []string
	watched map[string]watch // by the folder's whole path
	scans   int
	warned  bool
}

type watch struct {
	rules ignore.Rules
	cost  int64
	scan  int // the last that wanted it
}

func (t *tree) close() {
	_ = t.events.Close()
	for _, w := range t.watched {
		t.budget.Add(w.cost)
	}
}

// scan makes the watches that are missing, and drops those no longer wanted.
func (t *tree) scan(ctx context.Context) {
	t.scans++
	t.gitDirs = gitDirs(t.top)
	for _, dir := range t.gitDirs {
		t.watch(dir, watch{}) // free, so that no budget hides a commit
		t.addRefs(filepath.Join(dir, "refs"))
		t.addRefs(filepath.Join(dir, "reftable"))
	}
	t.add(ctx, t.top, ignore.For(t.top), func(files.Path) {})
	for folder, w := range t.watched {
		if w.scan != t.scans {
			t.drop(folder)
		}
	}
}

func (t *tree) addRefs(folder string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && !t.watch(path, watch{cost: costOf(path)}) {
			return fs.SkipAll
		}
		return nil
	})
}

// add watches a folder and those under it, and names each entry that it finds.
func (t *tree) add(ctx context.Context, folder string, rules ignore.Rules, found func(files.Path)) {
	type waiting struct {
		folder string
		rules  ignore.Rules
	}
	for queue := []waiting{{folder, rules}}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		next := queue[0]
		w := watch{rules: next.rules}
		if next.folder != t.top {
			w.cost = costOf(next.folder)
		}
		// The watch comes before the listing, so that nothing falls between them.
		if !t.watch(next.folder, w) {
			continue
		}
		entries, _ := os.ReadDir(next.folder) // it may be gone already
		for _, entry := range entries {
			child := filepath.Join(next.folder, entry.Name())
			if path, _ := relative(t.top, child); t.reach.Allows(path) && entry.Name() != ".git" {
				found(path)
			}
			if entry.IsDir() && t.wants(next.rules, child) {
				queue = append(queue, waiting{child, next.rules.Enter(child)})
			}
		}
	}
}

// wants leaves out node_modules even where nobody has ignored it yet.
func (t *tree) wants(rules ignore.Rules, folder string) bool {
	name := filepath.Base(folder)
	path, _ := relative(t.top, folder)
	return name != ".git" && name != "node_modules" && t.reach.Allows(path) && !rules.Ignores(name, true)
}

func costOf(folder string) int64 {
	if !costsPerFile {
		return 1
	}
	entries, _ := os.ReadDir(folder)
	return 1 + int64(len(entries))
}

// watch reports whether the folder is watched afterwards.
func (t *tree) watch(folder string, w watch) bool {
	more := w.cost - t.watched[folder].cost
	err := errNoBudget
	if t.budget.Add(-more) >= 0 || more <= 0 {
		err = t.events.Add(folder)
	}
	if err == nil {
		w.scan = t.scans
		t.watched[folder] = w
		return true
	}
	t.budget.Add(more)
	if exhausted := errors.Is(err, errNoBudget) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE); exhausted && !t.warned {
		t.warned = true
		t.log.Warn("a workspace has too many folders to watch, so changes in the deepest go unseen; list generated ones in .gitignore", "folder", t.top, "reason", err)
	}
	return false
}

var errNoBudget = errors.New("the agent's budget of watches is spent")

// forget drops the watches at and under a path that is gone. Those under a renamed folder would report its old name.
func (t *tree) forget(path string) {
	if _, known := t.watched[path]; !known {
		return
	}
	for folder := range t.watched {
		if _, under := relative(path, folder); under {
			t.drop(folder)
		}
	}
}

func (t *tree) drop(folder string) {
	_ = t.events.Remove(folder) // the system drops a deleted folder's by itself
	t.budget.Add(t.watched[folder].cost)
	delete(t.watched, folder)
}
