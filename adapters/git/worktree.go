package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/repos"
)

var done = repos.Outcome{OK: true, Message: "Done."}

// changeFiles acts on the very paths that a status shows. A folder with
// exclusions would not do: some git commands remove it whole.
func (r *repository) changeFiles(ctx context.Context, request repos.Request) (repos.Outcome, error) {
	entries, err := r.entriesUnder(ctx, request.Path, cmp.Or(request.OldPath, request.Path))
	switch action := strings.TrimSuffix(request.Action, "_all"); {
	case err != nil:
		return repos.Outcome{}, err
	case len(entries) == 0 && request.Path != "":
		return turnedDown("%s has no changes.", request.Path), nil
	case action == "stage" && request.Path == "" && r.whole():
		return r.write(ctx, "", "add", "--all")
	case action == "stage":
		return r.onPaths(ctx, pathsOf(entries, func(e repos.Entry) bool { return e.Worktree != repos.Unchanged }, false), "add", "--all", "--force")
	case action == "unstage":
		return r.onPaths(ctx, pathsOf(entries, func(e repos.Entry) bool { return e.Staged }, true), "reset", "--quiet")
	case action == "discard":
		return r.discard(ctx, entries)
	case len(entries) == 0:
		return turnedDown("There are no changes to stash."), nil
	}
	stash := []string{"stash", "push", "--include-untracked"}
	if request.Message != "" {
		stash = append(stash, "--message="+request.Message)
	}
	if r.whole() {
		return r.write(ctx, "", stash...)
	}
	return r.onPaths(ctx, pathsOf(entries, func(repos.Entry) bool { return true }, false), stash...)
}

func pathsOf(entries []repos.Entry, chosen func(repos.Entry) bool, withOld bool) (paths []files.Path) {
	for _, entry := range entries {
		switch {
		case !chosen(entry):
		case withOld || entry.Worktree == "R":
			paths = append(paths, entry.Paths()...)
		default:
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

// onPaths does nothing without paths, where git would act on all.
func (r *repository) onPaths(ctx context.Context, paths []files.Path, args ...string) (repos.Outcome, error) {
	if len(paths) == 0 {
		return done, nil
	}
	var list strings.Builder
	for _, each := range paths {
		list.WriteString(literal(each) + "\x00")
	}
	return r.write(ctx, list.String(), append(args, "--pathspec-from-file=-", "--pathspec-file-nul")...)
}

func (r *repository) allowsAll(paths []string) bool {
	return !slices.ContainsFunc(paths, func(each string) bool { return !r.scope.Allows(files.Path(each)) })
}

// discard unstages first. Each path is then either changed or untracked, whatever it was before.
func (r *repository) discard(ctx context.Context, entries []repos.Entry) (repos.Outcome, error) {
	outcome, err := r.onPaths(ctx, pathsOf(entries, func(e repos.Entry) bool { return !e.Untracked }, true), "reset", "--quiet")
	if !outcome.OK {
		return outcome, err
	}
	chosen := map[files.Path]bool{}
	for _, each := range pathsOf(entries, func(repos.Entry) bool { return true }, true) {
		chosen[each] = true
	}
	state, err := r.status(ctx)
	if err != nil {
		return repos.Outcome{}, err
	}
	removed := r.remove(pathsOf(state.Entries, func(e repos.Entry) bool { return chosen[e.Path] && e.Untracked }, false))
	outcome, err = r.onPaths(ctx, pathsOf(state.Entries, func(e repos.Entry) bool { return chosen[e.Path] && !e.Untracked }, false), "restore", "--worktree")
	if outcome.OK && removed != nil {
		return turnedDown("Not everything was discarded: %v", removed), nil
	}
	return outcome, err
}

// remove deletes files, and the folders that this empties. A repository within the repository stays.
func (r *repository) remove(paths []files.Path) (first error) {
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, each := range paths {
		first = cmp.Or(first, root.Remove(string(each)))
		for parent := path.Dir(string(each)); parent != "." && r.prunable(files.Path(parent)) && root.Remove(parent) == nil; {
			parent = path.Dir(parent)
		}
	}
	return first
}

// prunable spares the folders that the agent and its client are working in.
func (r *repository) prunable(folder files.Path) bool {
	return r.scope.Allows(folder) && !slices.Contains(r.scope.Open, folder) && !sameFolder(r.root+"/"+string(folder), r.workdir)
}

func (r *repository) ignore(target files.Path) (repos.Outcome, error) {
	const name = ".gitignore"
	line, err := repos.IgnoreLine(target)
	if err != nil {
		return repos.Outcome{}, err
	}
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return repos.Outcome{}, err
	}
	defer root.Close()
	if info, err := root.Lstat(name); !r.scope.Allows(name) || err == nil && (!info.Mode().IsRegular() || info.Size() > files.MaxTextBytes) {
		return repos.Outcome{}, refusal.New(refusal.Forbidden, "The repository's .gitignore is outside the agent's folders, too large, or not a regular file.")
	}
	old, err := root.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return turnedDown("%v", err), nil
	}
	text, ending := string(old), "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	if slices.Contains(strings.Split(text, ending), line) {
		return done, nil
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		line = ending + line
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		_, err = file.WriteString(line + ending)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return turnedDown("%v", err), nil
	}
	return done, nil
}
