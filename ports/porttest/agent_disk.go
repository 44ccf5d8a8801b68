package porttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/refusal"
)

const patience = 30 * time.Second

// disk is a temporary folder whose "root" is an agent's, and holds its "data".
type disk struct {
	t    *testing.T
	base string
}

func newDisk(t *testing.T) disk {
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	d := disk{t, base}
	d.write("data/agent.db", "private")
	d.write("../outside/note.txt", "private")
	return d
}

// in returns the whole path of one that is relative to the root.
func (d disk) in(path string) string { return filepath.Join(d.base, "root", filepath.FromSlash(path)) }

func (d disk) write(path, content string) {
	d.t.Helper()
	must(d.t, os.MkdirAll(filepath.Dir(d.in(path)), 0o700))
	must(d.t, os.WriteFile(d.in(path), []byte(content), 0o600))
}

func (d disk) expect(path, want string) {
	d.t.Helper()
	got, err := os.ReadFile(d.in(path))
	must(d.t, err)
	equal(d.t, string(got), want)
}

func (d disk) expectMissing(path string) {
	d.t.Helper()
	_, err := os.Lstat(d.in(path))
	expectError(d.t, err, os.ErrNotExist)
}

func refused(t *testing.T, err error, want refusal.Kind) {
	t.Helper()
	if got := refusal.KindOf(err); got != want {
		t.Fatalf("got %q (%v), want the refusal %q", got, err, want)
	}
}

func holds(t *testing.T, text, part string, want bool) {
	t.Helper()
	if strings.Contains(text, part) != want {
		t.Fatalf("%q in %.1000q: got %v, want %v", part, text, !want, want)
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// errorOf drops a call's result.
func errorOf[T any](_ T, err error) error { return err }
