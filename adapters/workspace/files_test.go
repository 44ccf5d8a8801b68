package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/patchbay/patchbay/adapters/workspace"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestFilesContract(t *testing.T) {
	porttest.Files(t, func(t *testing.T, root, dataDir string) ports.Files { return open(t, root, dataDir).(*workspace.Roots) })
}

func TestAFolderThatHoldsTheDataCannotBeMovedOrDeleted(t *testing.T) {
	root := t.TempDir()
	data := filepath.Join(root, ".config", "patchbay")
	roots, err := workspace.Open([]string{root}, data)
	if err := errors.Join(err, os.MkdirAll(data, 0o700)); err != nil {
		t.Fatal(err)
	}
	_, renameErr := roots.Rename("", ".config", "open")
	_, deleteErr := roots.Delete("", ".config")
	if refusal.KindOf(renameErr) != refusal.Forbidden || refusal.KindOf(deleteErr) != refusal.Forbidden {
		t.Fatalf("got %v and %v, want both forbidden", renameErr, deleteErr)
	}
}
