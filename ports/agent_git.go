package ports

import (
	"context"

	"github.com/patchbay/patchbay/domain/repos"
)

// Git finds and makes repositories. It never prompts, and is safe for
// concurrent use. A workdir is a real path that the Workspace has passed.
type Git interface {
	// Open returns the repository around a folder, repos.ErrNotRepository or repos.ErrNoGit.
	Open(ctx context.Context, workdir string) (Repository, error)
	// Init makes a repository of a folder.
	Init(ctx context.Context, workdir string, request repos.Request) (repos.Outcome, error)
}

// Repository serves one request. It shows only the files that the agent may
// reach. Reading changes nothing on disk, and runs no fsmonitor, external diff
// or text conversion.
type Repository interface {
	Root() string
	Status(ctx context.Context) (repos.State, error)
	// Diff serves the actions diff and commit_diff.
	Diff(ctx context.Context, request repos.Request) (repos.Diff, error)
	Branches(ctx context.Context) (repos.Branches, error)
	Log(ctx context.Context, limit, skip int) (repos.Log, error)
	Details(ctx context.Context, commit string) (repos.Details, error)
	// Change serves the actions that write. It leaves the outcome's State to the caller.
	Change(ctx context.Context, request repos.Request) (repos.Outcome, error)
}
