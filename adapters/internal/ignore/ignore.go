// Package ignore applies .gitignore files, with or without git installed.
// Rules never change once made, so they can be shared.
package ignore

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

const maxFileBytes = 256 << 10

// Rules are the patterns that hold for the entries of one folder.
type Rules struct {
	folder   []string
	patterns []gitignore.Pattern
}

// For returns the rules in a folder, with those that it inherits from its repository.
func For(folder string) Rules {
	parent := filepath.Dir(folder)
	if top := Repository(folder); top != "" && top != folder {
		return For(parent).Enter(folder)
	}
	return Rules{}.Enter(folder)
}

// Repository returns the nearest folder, from folder up, that has a ".git", or "".
func Repository(folder string) string {
	for !hasGit(folder) {
		if folder == filepath.Dir(folder) {
			return ""
		}
		folder = filepath.Dir(folder)
	}
	return folder
}

func hasGit(folder string) bool {
	_, err := os.Lstat(filepath.Join(folder, ".git"))
	return err == nil
}

// Enter returns the rules in a subfolder, given by its whole path.
func (r Rules) Enter(folder string) Rules {
	r.folder = strings.Split(strings.TrimRight(filepath.ToSlash(folder), "/"), "/")
	if hasGit(folder) {
		r.patterns = nil
		r.read(filepath.Join(folder, ".git", "info", "exclude"))
	}
	r.read(filepath.Join(folder, ".gitignore"))
	return r
}

func (r *Rules) read(path string) {
	// As in git, a link is not followed. A pipe would never open.
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	r.patterns = slices.Clip(r.patterns)
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			r.patterns = append(r.patterns, gitignore.ParsePattern(line, r.folder))
		}
	}
}

// Ignores reports whether an entry of the folder is ignored.
func (r Rules) Ignores(name string, isFolder bool) bool {
	return len(r.patterns) > 0 && gitignore.NewMatcher(r.patterns).Match(append(slices.Clip(r.folder), name), isFolder)
}
