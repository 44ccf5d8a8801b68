package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
)

// purpose is what a path is about to be used for.
type purpose int

const (
	reading purpose = iota
	writing
	// moving is about the name itself: a last link is not followed.
	moving
)

// place is a checked path. It is used through an os.Root, so that a link made
// after the check cannot lead out either.
type place struct {
	*os.Root
	name string // within Root
	real string
}

// locate checks a path for a purpose. The caller closes the place.
func (r *Roots) locate(workdir string, path files.Path, use purpose) (place, error) {
	folder, err := r.Workdir(workdir)
	if err != nil {
		return place{}, err
	}
	local := filepath.FromSlash(cmp.Or(string(path), "."))
	if !filepath.IsLocal(local) {
		return place{}, refusal.New(refusal.Invalid, "%.200q is not a name that this machine allows inside a workspace.", path)
	}
	named, last := filepath.Join(folder, local), ""
	if use == moving {
		named, last = filepath.Dir(named), filepath.Base(named)
	}
	resolved, err := resolve(named)
	resolved = filepath.Join(resolved, last)
	at := slices.IndexFunc(r.roots, func(root string) bool { return within(root, resolved) })
	switch {
	case err != nil || at < 0 || r.isPrivate(resolved):
		return place{}, refusal.New(refusal.Forbidden, "%.200q does not lead to a place in the agent's folders, outside Patchbay's data.", path)
	case use != reading && slices.ContainsFunc(strings.Split(filepath.ToSlash(resolved)+"/"+filepath.ToSlash(local), "/"), files.IsGitName):
		return place{}, refusal.New(refusal.Forbidden, "Nothing under .git can be changed from here. Use git for that.")
	case use == moving && slices.ContainsFunc(slices.Concat(r.private, r.roots), func(kept string) bool { return exists(kept) && within(resolved, kept) && !isLink(resolved) }):
		return place{}, refusal.New(refusal.Forbidden, "%.200q holds Patchbay's data or one of the agent's folders, so it must stay.", path)
	}
	name, _ := below(r.roots[at], resolved)
	root, err := os.OpenRoot(r.roots[at])
	return place{root, filepath.FromSlash(cmp.Or(string(name), ".")), resolved}, explain(path, err)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && kindOf(info) == files.KindLink
}

func kindOf(info fs.FileInfo) files.Kind {
	switch {
	case info.IsDir():
		return files.KindFolder
	case info.Mode()&fs.ModeSymlink != 0:
		return files.KindLink
	}
	return files.KindFile
}

var errExists = refusal.New(refusal.Conflict, "Target path already exists")

// explain turns what the system said about a path into a refusal.
func explain(path files.Path, err error) error {
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refusal.New(refusal.NotFound, "%.200q, or the folder for it, does not exist.", path)
	case errors.Is(err, fs.ErrExist):
		return errExists
	case errors.Is(err, fs.ErrPermission):
		return refusal.New(refusal.Forbidden, "The agent's user lacks the permission for %.200q.", path)
	case fromSystem:
		return refusal.New(refusal.Invalid, "%.200q: %v.", path, errno)
	}
	return err
}
