package porttest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
)

// Workspace checks a workspace with one root, which holds the data folder.
func Workspace(t *testing.T, open func(t *testing.T, root, dataDir string) ports.Workspace) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	in := func(path string) string { return base + filepath.FromSlash("/"+path) }
	for _, folder := range []string{"root/src", "root/data/inner", "root/database", "root-sibling"} {
		must(t, os.MkdirAll(in(folder), 0o700))
	}
	workspace := open(t, in("root"), in("root/data"))
	for path, want := range map[string]string{
		"": in("root"), in("root/src/"): in("root/src"), in("root/src/.."): in("root"), in("root/database"): in("root/database"),
	} {
		if got, err := workspace.Workdir(path); got != want || err != nil {
			t.Errorf("Workdir(%q): got %q and %v, want %q", path, got, err, want)
		}
	}
	for _, path := range []string{base, in("root/.."), in("root-sibling"), in("root/data"), in("root/data/inner"), "src"} {
		if got, err := workspace.Workdir(path); refusal.KindOf(err) != refusal.Invalid {
			t.Errorf("Workdir(%q): got %q and %v, want a refusal", path, got, err)
		}
	}
}
