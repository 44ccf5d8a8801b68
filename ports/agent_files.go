package ports

import (
	"context"

	"github.com/patchbay/patchbay/domain/files"
)

// Files reads and changes the files of a Workspace. A workdir is checked as
// Workdir checks it. No path, through any link, reaches beyond the roots or
// into Patchbay's data, and nothing under ".git" can be changed. What a user
// can put right is a refusal. It is safe for concurrent use.
type Files interface {
	// Roots returns the real paths of the folders that the agent was started with.
	Roots() []string
	// Walk returns up to files.MaxWalked entries, in no order, and whether there were more.
	Walk(ctx context.Context, workdir string, walk files.Walk) (found []files.Entry, more bool, err error)
	// Read refuses a file over maxBytes.
	Read(workdir string, path files.Path, maxBytes int) (files.File, error)
	// Write stores what edit makes of the present file, which is nil if there is
	// none. It makes missing parents, keeps the mode, and never leaves half a file.
	Write(workdir string, path files.Path, edit func(old *files.File) ([]byte, error)) (files.File, error)
	// MakeFolder needs the parent to exist, and the folder not to.
	MakeFolder(workdir string, path files.Path) error
	// Rename never overwrites.
	Rename(workdir string, from, to files.Path) (files.Kind, error)
	// Delete removes a folder with its content, and a link without its target.
	Delete(workdir string, path files.Path) (files.Kind, error)
}

// Watcher tells of changes in folders, at best effort. It is safe for concurrent use.
type Watcher interface {
	// Watch follows a folder, given by its real path, until ctx ends. It reports
	// files.Everything once it is in place, and whenever it may have missed
	// something. It is silent about ignored folders and Patchbay's data.
	Watch(ctx context.Context, folder string, changed func(files.Change)) error
}
