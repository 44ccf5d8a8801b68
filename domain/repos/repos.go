// Package repos describes git repositories as clients see them, and checks
// what clients ask of them. The JSON tags are the protocol's.
package repos

import (
	"regexp"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
)

// Limits of replies.
const (
	MaxEntries     = 5000
	MaxPatchBytes  = 512 << 10
	MaxNewBytes    = 128 << 10 // of an untracked file that a diff shows
	MaxCommitFiles = 200       // in a log; a commit's details have MaxEntries
)

// Why there is no repository to ask.
var (
	ErrNotRepository = refusal.New(refusal.NotFound, "This folder is not in a git repository.")
	ErrNoGit         = refusal.New(refusal.Unsupported, "git is not installed on the agent's machine, or not on the agent's PATH.")
)

// The values of State.Status.
const (
	Ready         = "ready"
	NotRepository = "not_repo"
	Broken        = "error"
)

// Detached is State.Head when no branch is checked out.
const Detached = "(detached)"

// State is a repository's status.
type State struct {
	Root       string  `json:"repoRoot"`
	Workdir    string  `json:"workdir"`
	Head       string  `json:"head"`
	Upstream   string  `json:"upstream"`
	RemoteName string  `json:"remoteName"`
	RemoteURL  string  `json:"remoteUrl"`
	Ahead      int     `json:"ahead"`
	Behind     int     `json:"behind"`
	Stashes    int     `json:"stashCount"`
	Dirty      Counts  `json:"dirtyCounts"`
	Entries    []Entry `json:"entries"`
	Truncated  bool    `json:"truncated,omitempty"`
	Status     string  `json:"status"`
	Error      *string `json:"error"`
}

// Counts cover all entries, also those that a reply leaves out.
type Counts struct {
	Staged     int `json:"staged"`
	Unstaged   int `json:"unstaged"`
	Untracked  int `json:"untracked"`
	Conflicted int `json:"conflicted"`
}

// Add counts an entry, and lists it.
func (s *State) Add(e Entry) {
	s.Entries = append(s.Entries, e)
	switch {
	case e.Conflicted:
		s.Dirty.Conflicted++
	case e.Untracked:
		s.Dirty.Untracked++
	case e.Worktree != Unchanged:
		s.Dirty.Unstaged++
	}
	if e.Staged {
		s.Dirty.Staged++
	}
}

// Unchanged is the status letter of a side that has no change.
const Unchanged = "."

// Entry is a path that differs from the last commit.
type Entry struct {
	Path       files.Path  `json:"path"`
	OldPath    *files.Path `json:"oldPath"`
	Index      string      `json:"indexStatus"`
	Worktree   string      `json:"worktreeStatus"`
	Kind       string      `json:"kind"`
	Staged     bool        `json:"staged"`
	Conflicted bool        `json:"conflicted"`
	Untracked  bool        `json:"untracked"`
}

// Paths returns the entry's path, and its old one if it was renamed.
func (e Entry) Paths() []files.Path {
	if e.OldPath == nil {
		return []files.Path{e.Path}
	}
	return []files.Path{e.Path, *e.OldPath}
}

// Diff is a patch and what it touches.
type Diff struct {
	Base      string       `json:"baseRef"`
	Head      string       `json:"headRef"`
	Mode      string       `json:"mode"`
	Files     []files.Path `json:"files"`
	Patch     string       `json:"patch"`
	Stat      string       `json:"stat"`
	Truncated bool         `json:"truncated"`
	Binary    []files.Path `json:"binaryFiles"`
}

// File is a path that a commit changed.
type File struct {
	Path    files.Path  `json:"path"`
	OldPath *files.Path `json:"oldPath"`
	Status  string      `json:"status"`
	Kind    string      `json:"kind"`
}

// Commit is a line of the log.
type Commit struct {
	SHA         string   `json:"sha"`
	ShortSHA    string   `json:"shortSha"`
	Parents     []string `json:"parents"`
	Refs        []string `json:"refs"`
	Subject     string   `json:"subject"`
	AuthorName  string   `json:"authorName"`
	AuthorEmail string   `json:"authorEmail"`
	AuthorDate  string   `json:"authorDate"`
	Files       []File   `json:"files"`
	FileCount   int      `json:"fileCount"`
	LocalOnly   bool     `json:"localOnly"`
}

// Details is all of a commit but its patch.
type Details struct {
	Commit
	Body         string `json:"body"`
	FilesChanged int    `json:"filesChanged"`
	Insertions   int    `json:"insertions"`
	Deletions    int    `json:"deletions"`
	Stat         string `json:"stat"`
	RemoteName   string `json:"remoteName"`
	RemoteURL    string `json:"remoteUrl"`
}

// Log is a page of history.
type Log struct {
	State     State    `json:"state"`
	Commits   []Commit `json:"commits"`
	BaseRef   string   `json:"historyBaseRef"`
	RemoteRef string   `json:"historyRemoteRef"`
	Ahead     int      `json:"historyAhead"`
	Behind    int      `json:"historyBehind"`
	MergeBase string   `json:"mergeBase"`
}

// Branches are a repository's branches and worktrees.
type Branches struct {
	State     State      `json:"state"`
	Branches  []Branch   `json:"branches"`
	Worktrees []Worktree `json:"worktrees"`
}

// Branch is of kind "local" or "remote". Only the current one has counts.
type Branch struct {
	Name     string `json:"name"`
	FullName string `json:"fullName"`
	Kind     string `json:"kind"`
	Current  bool   `json:"current"`
	Upstream string `json:"upstream"`
	Ahead    int    `json:"ahead"`
	Behind   int    `json:"behind"`
}

// Worktree is a checkout of the repository.
type Worktree struct {
	Path     string `json:"path"`
	Branch   string `json:"branch"`
	MainPath string `json:"mainWorktreePath"`
	Current  bool   `json:"isCurrent"`
}

// Outcome is how a change went. One that git turned down is no error.
type Outcome struct {
	OK      bool   `json:"ok"`
	State   State  `json:"state"`
	Stdout  string `json:"stdout"`
	Stderr  string `json:"stderr"`
	Message string `json:"message"`
}

// A token may stand alone as the user name of an http URL.
var credentials = regexp.MustCompile(`(?i)(https?://)[^/\s]+@|(://)[^/\s:]*:[^/\s]*@`)

// WithoutCredentials takes passwords and tokens out of the URLs in a text.
func WithoutCredentials(text string) string { return credentials.ReplaceAllString(text, "$1$2") }
