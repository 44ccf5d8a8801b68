package files

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// GatherFor is how long changes are collected into one notice.
	GatherFor = 250 * time.Millisecond
	// DraftPrefix begins the name of a file that is being saved. It is no news.
	DraftPrefix = ".patchbay-draft-"

	maxChangedPaths = 64
)

// Change is something that happened in a watched folder.
type Change struct {
	// Tree is set for the working tree, Git for what git would now say.
	Tree, Git bool
	Paths     []Path
	// Truncated means that there is more than Paths tells.
	Truncated bool
}

// Everything is the change after which a client must read all again.
var Everything = Change{Tree: true, Git: true, Truncated: true}

// Changed is the change of one path in the working tree.
func Changed(path Path) Change {
	if !utf8.ValidString(string(path)) {
		return Everything
	}
	return Change{Tree: true, Git: true, Paths: []Path{path}}
}

// Merge adds a later change.
func (c Change) Merge(later Change) Change {
	c.Tree, c.Git, c.Truncated = c.Tree || later.Tree, c.Git || later.Git, c.Truncated || later.Truncated
	for _, path := range later.Paths {
		switch {
		case slices.Contains(c.Paths, path):
		case len(c.Paths) == maxChangedPaths:
			c.Truncated = true
		default:
			c.Paths = append(slices.Clip(c.Paths), path)
		}
	}
	return c
}

// MattersToGit reports whether a path inside a git folder bears on status, branches or log.
func MattersToGit(path Path) bool {
	switch path {
	case "HEAD", "index", "packed-refs", "MERGE_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG":
		return true
	}
	return (Path("refs").Holds(path) || Path("reftable").Holds(path)) && !strings.HasSuffix(string(path), ".lock")
}

// Activity tells viewers of a change in the folder that they know as Workdir.
type Activity struct {
	Workdir  string
	Revision uint64
	Change
}
