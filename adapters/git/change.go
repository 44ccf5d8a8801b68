package git

import (
	"context"
	"strings"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/repos"
)

func (r *repository) Change(ctx context.Context, request repos.Request) (repos.Outcome, error) {
	if err := r.checkReach(request); err != nil {
		return repos.Outcome{}, err
	}
	switch request.Action {
	case "stage", "stage_all", "unstage", "unstage_all", "discard", "discard_all", "stash_push":
		return r.changeFiles(ctx, request)
	case "add_to_gitignore":
		return r.ignore(request.Path)
	case "commit":
		return r.record(ctx, request.Message)
	case "stash_pop":
		return r.write(ctx, "", "stash", "pop")
	case "switch_branch":
		return r.switchTo(ctx, request.Branch, request.Kind)
	case "create_branch":
		if request.StartPoint == "" {
			return r.write(ctx, "", "switch", "--create", request.Branch)
		}
		return r.write(ctx, "", "switch", "--no-track", "--create", request.Branch, request.StartPoint)
	case "delete_branch":
		if request.Force {
			return r.write(ctx, "", "branch", "--delete", "--force", "--", request.Branch)
		}
		return r.write(ctx, "", "branch", "--delete", "--", request.Branch)
	case "rename_branch":
		return r.write(ctx, "", "branch", "--move", "--", request.Branch, request.NewBranch)
	case "set_remote":
		if _, err := r.read(ctx, "config", "--get", "remote.origin.url"); err != nil {
			return r.write(ctx, "", "remote", "add", "--", "origin", request.RemoteURL)
		}
		return r.write(ctx, "", "remote", "set-url", "--", "origin", request.RemoteURL)
	case "fetch", "pull", "push":
		return r.exchange(ctx, request.Action)
	}
	return repos.Outcome{}, refusal.New(refusal.Unsupported, "this agent does not support the git action %.40q", request.Action)
}

func (r *repository) record(ctx context.Context, message string) (repos.Outcome, error) {
	staged, err := r.read(ctx, "diff", "--cached", "--name-only", "--no-renames", "-z")
	if err != nil {
		return repos.Outcome{}, err
	}
	// A merge may be concluded with no change, and brings paths from anywhere.
	if r.resolve(ctx, "MERGE_HEAD") == "" {
		if staged == "" {
			return repos.Outcome{}, refusal.New(refusal.Invalid, "Nothing is staged. Stage the changes that the commit should hold.")
		}
		if !r.allowsAll(fields(staged)) {
			return repos.Outcome{}, refusal.New(refusal.Forbidden,
				"Changes are staged outside the agent's folders, or in Patchbay's data, and cannot be shown here. Commit or unstage them with git itself.")
		}
	}
	if _, err := r.read(ctx, "var", "GIT_AUTHOR_IDENT"); err != nil {
		return repos.Outcome{}, refusal.New(refusal.Invalid,
			"git does not know who you are. On the agent's machine, set user.name and user.email with git config.")
	}
	return r.write(ctx, message+"\n", "commit", "--cleanup=whitespace", "--file=-")
}

func (r *repository) switchTo(ctx context.Context, branch, kind string) (repos.Outcome, error) {
	if kind == "remote" {
		_, local, _ := strings.Cut(branch, "/")
		if r.resolve(ctx, "refs/heads/"+local) == "" {
			return r.write(ctx, "", "switch", "--track", "refs/remotes/"+branch)
		}
		branch = local
	}
	return r.write(ctx, "", "switch", "--no-guess", "--", branch)
}

func (r *repository) exchange(ctx context.Context, action string) (repos.Outcome, error) {
	state, err := r.Status(ctx)
	switch remote := state.RemoteName; {
	case err != nil:
		return repos.Outcome{}, err
	case remote == "":
		return turnedDown("This repository has no remote. Set one first."), nil
	case action == "fetch":
		return r.write(ctx, "", "fetch", "--all", "--prune")
	case state.Head == repos.Detached:
		return turnedDown("No branch is checked out. Switch to one, or make one, first."), nil
	case action == "pull" && state.Upstream == "":
		return r.write(ctx, "", "pull", "--ff-only", "--no-rebase", "--set-upstream", "--", remote, "refs/heads/"+state.Head)
	case action == "pull":
		return r.write(ctx, "", "pull", "--ff-only", "--no-rebase", "--prune")
	case state.Upstream == "":
		return r.write(ctx, "", "push", "--set-upstream", "--", remote, "HEAD")
	}
	return r.write(ctx, "", "push")
}
