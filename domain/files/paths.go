// Package files holds the rules for a workspace's files: which paths a client
// may name, how a text keeps its form across an edit, and how listings and
// notices of change are ordered and bounded.
package files

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/patchbay/patchbay/domain/refusal"
)

const (
	maxPathBytes = 4096
	maxNameBytes = 255
)

// Path is clean, relative, written with "/" and free of "..". The empty Path is the folder itself.
type Path string

// ParsePath checks a path that a client sent. Spaces are part of a name.
func ParsePath(text string) (Path, error) {
	names := strings.Split(text, "/")
	switch {
	case len(text) > maxPathBytes || slices.ContainsFunc(names, func(name string) bool { return len(name) > maxNameBytes }):
		return "", refusal.New(refusal.Invalid, "A path can have at most %d bytes, and each name in it %d.", maxPathBytes, maxNameBytes)
	case strings.HasPrefix(text, "/"), slices.Contains(names, ".."), strings.Contains(text, "\x00"):
		return "", refusal.New(refusal.Invalid, "%.200q is not a path inside the workspace: it must be relative, without \"..\".", text)
	}
	if text = path.Clean(text); text == "." {
		return "", nil
	}
	return Path(text), nil
}

// ParseEntry is ParsePath for a request that cannot mean the folder itself.
func ParseEntry(text string) (Path, error) {
	parsed, err := ParsePath(text)
	if err == nil && parsed == "" {
		err = refusal.New(refusal.Invalid, "A path is required.")
	}
	return parsed, err
}

// Name is the last part of the path.
func (p Path) Name() string { return path.Base(string(p)) }

// Join adds a name.
func (p Path) Join(name string) Path { return Path(path.Join(string(p), name)) }

// Holds reports whether other is p or lies under it.
func (p Path) Holds(other Path) bool {
	return p == "" || p == other || strings.HasPrefix(string(other), string(p)+"/")
}

// IsGitName reports whether some file system takes name for ".git".
func IsGitName(name string) bool {
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) { // HFS+ ignores these
			return -1
		}
		return unicode.ToLower(r)
	}, name)
	name, _, _ = strings.Cut(name, ":") // an NTFS stream
	name = strings.TrimRight(name, ". ")
	return name == ".git" || name == "git~1"
}

// ProjectKey is the name by which clients know the project at an absolute path.
func ProjectKey(folder string) string {
	key := strings.TrimPrefix(strings.TrimSpace(folder), `\\?\`)
	if strings.HasPrefix(key, `\\`) || len(key) > 1 && key[0] != '/' && key[1] == ':' {
		key = strings.ToLower(strings.ReplaceAll(key, `\`, "/"))
	}
	if trimmed := strings.TrimRight(key, "/"); trimmed != "" && !strings.HasSuffix(trimmed, ":") {
		return trimmed
	}
	return key
}

// Scope is the part of a folder that an agent may reach.
type Scope struct{ Open, Private []Path }

// Allows reports whether a path is in the scope.
func (s Scope) Allows(p Path) bool {
	return slices.ContainsFunc(s.Open, func(open Path) bool { return open.Holds(p) }) &&
		!slices.ContainsFunc(s.Private, func(private Path) bool {
			return Path(strings.ToLower(string(private))).Holds(Path(strings.ToLower(string(p))))
		})
}
