package fswatch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/patchbay/patchbay/adapters/workspace"
	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestContract(t *testing.T) {
	porttest.Watcher(t, func(t *testing.T, root, dataDir string) ports.Watcher {
		roots, err := workspace.Open([]string{root}, dataDir)
		must(t, err)
		return New(roots.Scope, slog.New(slog.DiscardHandler))
	})
}

// watchOnce returns what a folder's watches cost, and what was logged.
func watchOnce(t *testing.T, folder string, budget int64) (spent int64, logged string) {
	var log strings.Builder
	w := New(func(string) files.Scope { return files.Scope{Open: []files.Path{""}} }, slog.New(slog.NewTextHandler(&log, nil)))
	w.budget.Store(budget)
	ctx, cancel := context.WithCancel(t.Context())
	must(t, w.Watch(ctx, folder, func(files.Change) {
		spent = budget - w.budget.Load()
		cancel()
	}))
	if left := w.budget.Load(); left != budget {
		t.Fatalf("got a budget of %d afterwards, want all %d back", left, budget)
	}
	return spent, log.String()
}

func TestAHundredThousandIgnoredFilesTakeNoWatch(t *testing.T) {
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, ".gitignore"), []byte("target/\n"), 0o600), os.Mkdir(filepath.Join(root, "src"), 0o700))
	for i := range 200 {
		folder := filepath.Join(root, []string{"target", "node_modules"}[i%2], fmt.Sprint(i))
		first := filepath.Join(folder, "first")
		must(t, os.MkdirAll(folder, 0o700), os.WriteFile(first, nil, 0o600))
		for n := range 499 {
			must(t, os.Link(first, first+fmt.Sprint(n))) // quicker than a file
		}
	}
	if spent, logged := watchOnce(t, root, 10); spent != 1 || logged != "" {
		t.Fatalf("got %d watches beside the root's and the log %q, want one for src", spent, logged)
	}
}

func TestTooManyFoldersKeepToTheBudgetAndWarnOnce(t *testing.T) {
	root := t.TempDir()
	for i := range 20 {
		must(t, os.Mkdir(filepath.Join(root, fmt.Sprint(i)), 0o700))
	}
	if spent, logged := watchOnce(t, root, 5); spent != 5 || strings.Count(logged, "too many folders") != 1 {
		t.Fatalf("got %d watches and the log %q, want 5 and one warning", spent, logged)
	}
}
