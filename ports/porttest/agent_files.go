package porttest

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
)

// Files checks the files of a workspace with one root, which holds the data folder.
func Files(t *testing.T, open func(t *testing.T, root, dataDir string) ports.Files) {
	for name, check := range map[string]func(filesCheck){
		"a write makes parents and keeps the mode":    filesCheck.writing,
		"a walk follows depth, dots and ignore files": filesCheck.walking,
		"a rename never overwrites":                   filesCheck.renaming,
		"a delete leaves a link's target":             filesCheck.deleting,
		"no path leads outside or into the data":      filesCheck.confinement,
		"nothing under .git changes":                  filesCheck.gitFolder,
		"what cannot be read is refused":              filesCheck.unreadable,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDisk(t)
			check(filesCheck{d, open(t, d.in(""), d.in("data"))})
		})
	}
}

type filesCheck struct {
	disk
	files ports.Files
}

func (c filesCheck) save(path files.Path, content string) error {
	return errorOf(c.files.Write("", path, func(*files.File) ([]byte, error) { return []byte(content), nil }))
}

func (c filesCheck) walk(walk files.Walk) (paths []files.Path) {
	found, more, err := c.files.Walk(c.t.Context(), "", walk)
	must(c.t, err)
	equal(c.t, more, false)
	for _, entry := range found {
		paths = append(paths, entry.Path)
	}
	slices.Sort(paths)
	return paths
}

func (c filesCheck) writing() {
	const path = "new folder/-é.sh"
	equal(c.t, c.files.Roots(), []string{c.in("")})
	must(c.t, c.save(path, "one"))
	must(c.t, os.Chmod(c.in(path), 0o751))
	must(c.t, os.Symlink(path, c.in("link")))
	must(c.t, errorOf(c.files.Write("", "link", func(old *files.File) ([]byte, error) { return append(old.Data, " two"...), nil })))
	c.expect(path, "one two")
	info, err := os.Stat(c.in(path))
	must(c.t, err)
	equal(c.t, info.Mode(), fs.FileMode(0o751))

	declined := errors.New("declined")
	expectError(c.t, errorOf(c.files.Write("", path, func(*files.File) ([]byte, error) { return nil, declined })), declined)
	c.expect(path, "one two")
	equal(c.t, c.walk(files.Walk{From: "new folder", Depth: 1, WithDotted: true}), []files.Path{path})
}

func (c filesCheck) walking() {
	for _, path := range []string{"a/b/c.txt", "a/x.log", "build/out", ".git/HEAD"} {
		c.write(path, "")
	}
	c.write(".gitignore", "\uFEFFbuild/\r\n*.log\r\n")
	equal(c.t, c.walk(files.Walk{Depth: 2}), []files.Path{"a", "a/b"})
	equal(c.t, c.walk(files.Walk{From: "a", Depth: 9}), []files.Path{"a/b", "a/b/c.txt"})
	equal(c.t, c.walk(files.Walk{Depth: 9, WithDotted: true, WithIgnored: true}),
		[]files.Path{".gitignore", "a", "a/b", "a/b/c.txt", "a/x.log", "build", "build/out"})
}

func (c filesCheck) renaming() {
	c.write("a", "first")
	c.write("b", "second")
	refused(c.t, errorOf(c.files.Rename("", "a", "b")), refusal.Conflict)
	refused(c.t, errorOf(c.files.Rename("", "missing", "c")), refusal.NotFound)
	refused(c.t, c.files.MakeFolder("", "b"), refusal.Conflict)
	refused(c.t, c.files.MakeFolder("", "missing/c"), refusal.NotFound)
	must(c.t, c.files.MakeFolder("", "c"))
	must(c.t, errorOf(c.files.Rename("", "a", "c/A")))
	c.expect("c/A", "first")
	c.expect("b", "second")
}

func (c filesCheck) deleting() {
	c.write("folder/inner/file", "")
	must(c.t, os.Symlink("../outside", c.in("link")))
	for path, want := range map[files.Path]files.Kind{"folder": files.KindFolder, "link": files.KindLink} {
		kind, err := c.files.Delete("", path)
		must(c.t, err)
		equal(c.t, kind, want)
		c.expectMissing(string(path))
	}
	c.expect("../outside/note.txt", "private")
}

func (c filesCheck) confinement() {
	c.write("mine", "")
	for link, target := range map[string]string{"out": "../outside", "abs": c.in("../outside"), "in": "data", "db": "data/agent.db", "later": "../outside/new"} {
		must(c.t, os.Symlink(target, c.in(link)))
	}
	for _, path := range []files.Path{"out/note.txt", "abs/note.txt", "out/new", "data", "data/agent.db", "data/new", "in/agent.db"} {
		refused(c.t, errorOf(c.files.Read("", path, 99)), refusal.Forbidden)
		refused(c.t, c.save(path, "changed"), refusal.Forbidden)
		refused(c.t, c.files.MakeFolder("", path), refusal.Forbidden)
		refused(c.t, errorOf(c.files.Rename("", path, "taken")), refusal.Forbidden)
		refused(c.t, errorOf(c.files.Rename("", "mine", path)), refusal.Forbidden)
		refused(c.t, errorOf(c.files.Delete("", path)), refusal.Forbidden)
	}
	for _, link := range []files.Path{"out", "in", "db", "later"} {
		refused(c.t, errorOf(c.files.Read("", link, 99)), refusal.Forbidden)
		refused(c.t, c.save(link, "changed"), refusal.Forbidden)
		_, _, err := c.files.Walk(c.t.Context(), "", files.Walk{From: link, Depth: 1})
		refused(c.t, err, refusal.Forbidden)
	}
	refused(c.t, errorOf(c.files.Read("", "../outside/note.txt", 99)), refusal.Invalid)
	refused(c.t, errorOf(c.files.Read(c.in("data"), "agent.db", 99)), refusal.Invalid)
	equal(c.t, c.walk(files.Walk{Depth: 9}), []files.Path{"abs", "db", "in", "later", "mine", "out"})
	c.expect("../outside/note.txt", "private")
	c.expect("data/agent.db", "private")
	c.expectMissing("../outside/new")
}

func (c filesCheck) gitFolder() {
	c.write(".git/config", "kept")
	c.write("plain/config", "")
	must(c.t, os.Symlink(".git", c.in("alias")))
	for _, path := range []files.Path{".git/config", ".git/hooks/pre-commit", ".GIT/config", "alias/config", "plain/.git"} {
		refused(c.t, c.save(path, "changed"), refusal.Forbidden)
		refused(c.t, errorOf(c.files.Rename("", "plain/config", path)), refusal.Forbidden)
		refused(c.t, errorOf(c.files.Delete("", path)), refusal.Forbidden)
	}
	refused(c.t, errorOf(c.files.Write(c.in(".git"), "config", nil)), refusal.Forbidden)
	c.expect(".git/config", "kept")
}

func (c filesCheck) unreadable() {
	c.write("folder/four", "1234")
	must(c.t, errorOf(c.files.Read("", "folder/four", 4)))
	refused(c.t, errorOf(c.files.Read("", "folder/four", 3)), refusal.TooLarge)
	refused(c.t, errorOf(c.files.Read("", "folder", 9)), refusal.Invalid)
	refused(c.t, errorOf(c.files.Read("", "missing", 9)), refusal.NotFound)
}
