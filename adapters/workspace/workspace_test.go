package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/patchbay/patchbay/adapters/workspace"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func open(t *testing.T, root, dataDir string) ports.Workspace {
	roots, err := workspace.Open([]string{root}, dataDir)
	if err != nil {
		t.Fatal(err)
	}
	return roots
}

func TestContract(t *testing.T) { porttest.Workspace(t, open) }

func TestOnlyRealFoldersInsideARootPass(t *testing.T) {
	root, data := t.TempDir(), t.TempDir()
	in := func(name string) string { return filepath.Join(root, name) }
	if err := errors.Join(os.Symlink(t.TempDir(), in("out")), os.Symlink(data, in("data")), os.WriteFile(in("file"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"out", "data", "file", "missing"} {
		if got, err := open(t, root, data).Workdir(in(name)); err == nil {
			t.Errorf("%s: got %q, want a refusal", name, got)
		}
	}
}
