// Package workspace keeps an agent inside the folders that it was started
// with, and out of Patchbay's data. A Roots is safe for concurrent use.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
)

// Roots is a ports.Workspace and a ports.Files on the local file system.
type Roots struct {
	roots   []string
	private []string
	// changing makes a check and its change one step, so that of two saves of one version only one wins.
	changing sync.Mutex
}

// Open checks the roots, of which the first is the default. private are the
// files and folders that stay out of reach inside them; they need not exist yet.
func Open(roots []string, private ...string) (*Roots, error) {
	if len(roots) == 0 {
		return nil, errors.New("the agent needs a folder to work in")
	}
	r := &Roots{}
	for _, path := range private {
		if path == "" {
			continue
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, fmt.Errorf("find %s: %w", path, err)
		}
		if resolved, err := resolve(absolute); err == nil {
			absolute = resolved
		}
		r.private = append(r.private, absolute)
	}
	for _, root := range roots {
		folder, err := realFolder(root)
		if err != nil {
			return nil, fmt.Errorf("cannot work in %s: %w", root, err)
		}
		if r.isPrivate(folder) {
			return nil, fmt.Errorf("cannot work in %s: it is part of the data folder; choose another folder or --data-dir", root)
		}
		r.roots = append(r.roots, folder)
	}
	return r, nil
}

// Roots implements ports.Files.
func (r *Roots) Roots() []string { return slices.Clone(r.roots) }

// Workdir implements ports.Workspace.
func (r *Roots) Workdir(path string) (string, error) {
	if path == "" {
		path = r.roots[0]
	}
	absolute := path
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		absolute = home + path[1:]
	}
	folder, err := realFolder(absolute)
	// One answer for every case, so that it tells nothing about the rest of the disk.
	if err != nil || !filepath.IsAbs(absolute) || r.isPrivate(folder) || !slices.ContainsFunc(r.roots, func(root string) bool { return within(root, folder) }) {
		return "", refusal.New(refusal.Invalid, "The agent cannot work in %.200q. Choose a folder that exists under %s, outside Patchbay's data.",
			path, strings.Join(r.roots, " or "))
	}
	return folder, nil
}

// Scope returns the part of a folder, given by its real path, that the agent may reach.
func (r *Roots) Scope(folder string) (scope files.Scope) {
	for _, root := range r.roots {
		if within(root, folder) {
			scope.Open = append(scope.Open, "")
		} else if path, ok := below(folder, root); ok {
			scope.Open = append(scope.Open, path)
		}
	}
	for _, private := range r.private {
		if path, ok := below(folder, private); ok {
			scope.Private = append(scope.Private, path)
		}
	}
	return scope
}

func (r *Roots) isPrivate(path string) bool {
	return slices.ContainsFunc(r.private, func(private string) bool { return within(private, path) })
}

func realFolder(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("there is no such folder")
	}
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", errors.New("it is not a folder")
	}
	return path, nil
}

var errBrokenLink = errors.New("a link leads nowhere")

// resolve follows the links in as much of an absolute path as exists.
func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil || path == filepath.Dir(path) {
		return resolved, err
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return "", errBrokenLink
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

func within(parent, path string) bool {
	_, ok := below(parent, path)
	return ok
}

// below returns path as seen from parent. It compares files as well as names, which may differ in case.
func below(parent, path string) (files.Path, bool) {
	wanted, missing := os.Stat(parent)
	for at := path; ; at = filepath.Dir(at) {
		same := at == parent
		if !same && missing == nil {
			info, err := os.Lstat(at)
			same = err == nil && os.SameFile(wanted, info)
		}
		if same {
			return files.Path(strings.TrimPrefix(filepath.ToSlash(path[len(at):]), "/")), true
		}
		if at == filepath.Dir(at) {
			return "", false
		}
	}
}
