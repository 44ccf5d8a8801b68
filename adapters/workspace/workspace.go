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

	"github.com/patchbay/patchbay/domain/refusal"
)

// Roots is a ports.Workspace on the local file system.
type Roots struct {
	roots   []string
	dataDir string
}

// Open checks the roots, of which the first is the default. dataDir must exist.
func Open(roots []string, dataDir string) (*Roots, error) {
	if len(roots) == 0 {
		return nil, errors.New("the agent needs a folder to work in")
	}
	data, err := realFolder(dataDir)
	if err != nil {
		return nil, fmt.Errorf("data folder %s: %w", dataDir, err)
	}
	r := &Roots{dataDir: data}
	for _, root := range roots {
		folder, err := realFolder(root)
		if err != nil {
			return nil, fmt.Errorf("cannot work in %s: %w", root, err)
		}
		if within(data, folder) {
			return nil, fmt.Errorf("cannot work in %s: it is part of the data folder; choose another folder or --data-dir", root)
		}
		r.roots = append(r.roots, folder)
	}
	return r, nil
}

// Workdir implements ports.Workspace.
func (r *Roots) Workdir(path string) (string, error) {
	if path == "" {
		path = r.roots[0]
	}
	folder, err := realFolder(path)
	// One answer for every case, so that it tells nothing about the rest of the disk.
	if err != nil || !filepath.IsAbs(path) || within(r.dataDir, folder) ||
		!slices.ContainsFunc(r.roots, func(root string) bool { return within(root, folder) }) {
		return "", refusal.New(refusal.Invalid, "The agent cannot work in %.200q. Choose a folder that exists under %s, outside Patchbay's data.",
			path, strings.Join(r.roots, " or "))
	}
	return folder, nil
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

// within compares files rather than names, which may differ in case.
func within(parent, path string) bool {
	wanted, err := os.Stat(parent)
	if err != nil {
		return false
	}
	for ; ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(wanted, info) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}
