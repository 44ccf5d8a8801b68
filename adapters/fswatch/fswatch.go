// Package fswatch follows folders through the system's file events. The system
// limits watches for all of a user's programs together, so ignored folders get
// none, and the rest share a budget that goes to the shallowest first.
package fswatch

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/patchbay/patchbay/adapters/internal/ignore"
	"github.com/patchbay/patchbay/domain/files"
)

// kqueue takes a file descriptor for each file in a watched folder.
const costsPerFile = runtime.GOOS != "linux" && runtime.GOOS != "windows"

// Watcher is a ports.Watcher.
type Watcher struct {
	scope func(folder string) files.Scope
	log   *slog.Logger
	// budget is how many more watches may be made.
	budget atomic.Int64
}

// New returns a Watcher that keeps to the part of each folder that scope gives.
func New(scope func(folder string) files.Scope, log *slog.Logger) *Watcher {
	w := &Watcher{scope: scope, log: log}
	if w.budget.Store(16384); costsPerFile {
		w.budget.Store(4096)
	}
	return w
}

// Watch implements ports.Watcher.
func (w *Watcher) Watch(ctx context.Context, folder string, changed func(files.Change)) error {
	events, err := fsnotify.NewBufferedWatcher(1024)
	if err != nil {
		return fmt.Errorf("watch %s: %w", folder, err)
	}
	t := &tree{Watcher: w, events: events, top: folder, reach: w.scope(folder), watched: map[string]watch{}}
	defer t.close()
	// Some systems make a new watch wait until their errors are read.
	lost := make(chan struct{}, 1)
	go func() {
		defer close(lost)
		for range events.Errors {
			select {
			case lost <- struct{}{}:
			default:
			}
		}
	}()
	rescan := time.NewTimer(0)
	defer rescan.Stop()
	for {
		select {
		case <-rescan.C:
			t.scan(ctx)
			changed(files.Everything)
		case <-lost:
			rescan.Reset(files.GatherFor)
		case event := <-events.Events:
			change, stale := t.take(ctx, event)
			if stale {
				rescan.Reset(files.GatherFor)
			}
			if change.Git {
				changed(change)
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// take follows an event. It returns what viewers should hear, and whether the set of watches must be worked out again.
func (t *tree) take(ctx context.Context, event fsnotify.Event) (change files.Change, stale bool) {
	name := filepath.Base(event.Name)
	if event.Has(fsnotify.Remove) || event.Has(fsnotify.Rename) {
		t.forget(event.Name)
	}
	for _, gitDir := range t.gitDirs {
		if path, ok := relative(gitDir, event.Name); ok && path != "" {
			matters := files.MattersToGit(path)
			if matters && event.Has(fsnotify.Create) {
				t.addRefs(event.Name)
			}
			return files.Change{Git: matters}, false
		}
	}
	path, ok := relative(t.top, event.Name)
	switch {
	case name == ".git":
		return files.Change{}, event.Has(fsnotify.Create) || event.Has(fsnotify.Remove) || event.Has(fsnotify.Rename)
	case !ok || !t.reach.Allows(path) || strings.HasPrefix(name, files.DraftPrefix):
		return files.Change{}, false
	case path == "":
		return files.Everything, false
	}
	change = files.Changed(path)
	if parent, known := t.watched[filepath.Dir(event.Name)]; known && event.Has(fsnotify.Create) && isFolder(event.Name) && t.wants(parent.rules, event.Name) {
		// What was made in the folder before its watch has had no event.
		t.add(ctx, event.Name, parent.rules.Enter(event.Name), func(found files.Path) { change = change.Merge(files.Changed(found)) })
	}
	return change, name == ".gitignore"
}

func relative(parent, path string) (files.Path, bool) {
	rest, ok := strings.CutPrefix(path+string(filepath.Separator), strings.TrimSuffix(parent, string(filepath.Separator))+string(filepath.Separator))
	return files.Path(strings.TrimSuffix(filepath.ToSlash(rest), "/")), ok
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// gitDirs returns where the repository around a folder keeps its state: for a
// linked worktree, its own folder and then the one that all worktrees share.
func gitDirs(folder string) []string {
	top := ignore.Repository(folder)
	if top == "" {
		return nil
	}
	dirs := []string{filepath.Join(top, ".git")}
	if own, ok := pointer(top, ".git", "gitdir:"); ok {
		dirs[0] = own
	}
	if common, ok := pointer(dirs[0], "commondir", ""); ok {
		dirs = append(dirs, common)
	}
	return dirs
}

// pointer reads a file that holds a path.
func pointer(folder, name, prefix string) (string, bool) {
	file := filepath.Join(folder, name)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return "", false
	}
	text, err := os.ReadFile(file)
	path := filepath.Clean(strings.TrimSpace(strings.TrimPrefix(string(text), prefix)))
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	return path, err == nil
}
