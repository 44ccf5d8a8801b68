package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/repos"
)

func (r *repository) Status(ctx context.Context) (repos.State, error) {
	state, err := r.status(ctx)
	if err != nil {
		return state, err
	}
	if len(state.Entries) > repos.MaxEntries {
		state.Entries, state.Truncated = state.Entries[:repos.MaxEntries], true
	}
	state.RemoteName, state.RemoteURL = r.remote(ctx, state.Upstream)
	return state, nil
}

// status has every entry, and lacks the remote.
func (r *repository) status(ctx context.Context) (repos.State, error) {
	args := []string{"status", "--porcelain=v2", "-z", "--branch", "--show-stash", "--ahead-behind", "--renames", "--untracked-files=all"}
	output, err := r.read(ctx, append(args, r.pathspecs()...)...)
	return r.parseStatus(output), err
}

func (r *repository) parseStatus(output string) repos.State {
	state := repos.State{Root: r.root, Status: repos.Ready, Entries: []repos.Entry{}}
	for records := fields(output); len(records) > 0; records = records[1:] {
		entry, ok := parseEntry(records[0])
		if !ok {
			parseHeader(&state, records[0])
			continue
		}
		if entry.Kind == "renamed" && len(records) > 1 {
			entry.OldPath, records = new(files.Path(records[1])), records[1:]
		}
		if r.scope.Allows(entry.Path) {
			state.Add(entry)
		}
	}
	return state
}

func parseHeader(state *repos.State, record string) {
	switch name, value, _ := strings.Cut(strings.TrimPrefix(record, "# "), " "); name {
	case "branch.head":
		state.Head = value
	case "branch.upstream":
		state.Upstream = value
	case "branch.ab":
		_, _ = fmt.Sscanf(value, "+%d -%d", &state.Ahead, &state.Behind)
	case "stash":
		state.Stashes, _ = strconv.Atoi(value)
	}
}

// By a record's first letter: its kind, and how many words come before its path.
var recordForms = map[string]struct {
	kind  string
	words int
}{"1": {"modified", 8}, "2": {"renamed", 9}, "u": {"conflict", 10}, "?": {"untracked", 1}}

func parseEntry(record string) (repos.Entry, bool) {
	letter, _, _ := strings.Cut(record, " ")
	form, known := recordForms[letter]
	words := strings.SplitN(record, " ", form.words+1)
	if !known || len(words) <= form.words {
		return repos.Entry{}, false
	}
	entry := repos.Entry{Path: files.Path(words[form.words]), Kind: form.kind, Index: "?", Worktree: "?", Untracked: letter == "?", Conflicted: letter == "u"}
	if !entry.Untracked && len(words[1]) == 2 {
		entry.Index, entry.Worktree = words[1][:1], words[1][1:]
		entry.Staged = entry.Index != repos.Unchanged && !entry.Conflicted
	}
	return entry, true
}

// remote returns the upstream's remote, else origin, else the first, else nothing.
func (r *repository) remote(ctx context.Context, upstream string) (name, url string) {
	settings, _ := r.read(ctx, "config", "-z", "--get-regexp", `^remote\..*\.url$`) // it fails if there are none
	for _, setting := range fields(settings) {
		key, value, _ := strings.Cut(setting, "\n")
		each := strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url")
		if strings.HasPrefix(upstream, each+"/") {
			return each, repos.WithoutCredentials(value)
		}
		if name == "" || each == "origin" {
			name, url = each, repos.WithoutCredentials(value)
		}
	}
	return name, url
}

func (r *repository) Branches(ctx context.Context) (repos.Branches, error) {
	state, err := r.Status(ctx)
	if err != nil {
		return repos.Branches{}, err
	}
	refs, err := r.read(ctx, "for-each-ref", "--count="+strconv.Itoa(repos.MaxEntries),
		"--format=%(refname) %(upstream:short) %(symref)", "refs/heads", "refs/remotes")
	all := repos.Branches{State: state, Branches: []repos.Branch{}, Worktrees: r.worktrees(ctx)}
	for line := range strings.Lines(refs) {
		words := strings.Split(strings.TrimRight(line, "\r\n"), " ")
		if len(words) != 3 || words[2] != "" { // origin/HEAD only points at another
			continue
		}
		name, local := strings.CutPrefix(words[0], "refs/heads/")
		branch := repos.Branch{Name: name, FullName: name, Kind: "local", Upstream: words[1], Current: local && name == state.Head}
		if !local {
			branch.FullName, branch.Kind = strings.TrimPrefix(name, "refs/remotes/"), "remote"
			_, branch.Name, _ = strings.Cut(branch.FullName, "/")
		}
		if branch.Current {
			branch.Ahead, branch.Behind = state.Ahead, state.Behind
		}
		all.Branches = append(all.Branches, branch)
	}
	return all, err
}

func (r *repository) worktrees(ctx context.Context) []repos.Worktree {
	listed, _ := r.read(ctx, "worktree", "list", "--porcelain") // the branches are of use without them
	trees := []repos.Worktree{}
	for line := range strings.Lines(listed) {
		switch name, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " "); {
		case name == "worktree":
			trees = append(trees, repos.Worktree{Path: filepath.FromSlash(value), Current: sameFolder(value, r.root)})
			trees[len(trees)-1].MainPath = trees[0].Path
		case name == "branch" && len(trees) > 0:
			trees[len(trees)-1].Branch = strings.TrimPrefix(value, "refs/heads/")
		}
	}
	return trees
}

// entriesUnder returns the entries at or under any of paths, by their old or new name.
func (r *repository) entriesUnder(ctx context.Context, paths ...files.Path) ([]repos.Entry, error) {
	state, err := r.status(ctx)
	return slices.DeleteFunc(state.Entries, func(entry repos.Entry) bool {
		return !slices.ContainsFunc(paths, func(path files.Path) bool { return slices.ContainsFunc(entry.Paths(), path.Holds) })
	}), err
}
