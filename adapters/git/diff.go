package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/repos"
)

// diffOptions give the same form of patch whatever the user has configured.
var diffOptions = []string{
	"--no-ext-diff", "--no-textconv", "--no-color", "--find-renames", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/",
}

// comparison is the two sides of a diff, as git and as clients name them.
type comparison struct {
	args       []string
	base, head string
}

func (r *repository) Diff(ctx context.Context, request repos.Request) (repos.Diff, error) {
	if request.Action == "commit_diff" {
		request.Mode = repos.OfCommit
	}
	if err := r.checkReach(request); err != nil {
		return repos.Diff{}, err
	}
	sides, err := r.compare(ctx, request)
	if err != nil {
		return repos.Diff{}, err
	}
	counts, err := r.count(ctx, sides, request.Path)
	if err != nil {
		return repos.Diff{}, err
	}
	diff := repos.Diff{Base: sides.base, Head: sides.head, Mode: request.Mode, Files: []files.Path{}, Binary: []files.Path{}}
	args := slices.Concat([]string{"diff"}, diffOptions, sides.args, r.pathspecs(withOldNames(request.Path, counts)...))
	if diff.Patch, diff.Truncated, err = r.readUpTo(ctx, repos.MaxPatchBytes, args...); err != nil {
		return diff, err
	}
	if diff.Truncated {
		diff.Patch = diff.Patch[:strings.LastIndexByte(diff.Patch, '\n')+1]
	}
	if request.Mode == repos.WorkingTree {
		added, err := r.addUntracked(ctx, &diff, request.Path)
		if counts = append(counts, added...); err != nil {
			return diff, err
		}
	}
	diff.Stat, _, _ = summarise(counts)
	for _, c := range counts[:min(len(counts), repos.MaxEntries)] {
		if diff.Files = append(diff.Files, c.path); c.binary {
			diff.Binary = append(diff.Binary, c.path)
		}
	}
	diff.Truncated = diff.Truncated || len(counts) > repos.MaxEntries
	return diff, nil
}

// withOldNames selects a path together with what it was renamed from, or git would show a new file.
func withOldNames(path files.Path, counts []count) []files.Path {
	if path == "" {
		return nil
	}
	if len(counts) == 1 && counts[0].old != "" {
		return []files.Path{counts[0].path, counts[0].old}
	}
	return []files.Path{path}
}

func (r *repository) compare(ctx context.Context, request repos.Request) (comparison, error) {
	switch request.Mode {
	case repos.OfCommit:
		commit, err := r.commit(ctx, request.Commit)
		if err != nil {
			return comparison{}, err
		}
		parent := r.resolve(ctx, commit+"^1")
		tree, err := r.orNothing(ctx, parent)
		return comparison{[]string{tree, commit}, cmp.Or(parent, "ROOT"), commit}, err
	case repos.OfBranch:
		upstream, _ := r.line(ctx, "rev-parse", "--abbrev-ref", "@{upstream}") // it fails if there is none
		for _, base := range []string{upstream, "origin/main", "origin/master", "origin/develop", "main", "master", "develop"} {
			if sha := r.resolve(ctx, base); sha != "" {
				return comparison{[]string{sha + "...HEAD"}, base, "HEAD"}, nil
			}
		}
		return comparison{}, refusal.New(refusal.NotFound, "There is no upstream, and no main, master or develop with a commit, to compare this branch with.")
	}
	head, base := r.resolve(ctx, "HEAD"), "HEAD"
	if head == "" {
		base = "ROOT"
	}
	tree, err := r.orNothing(ctx, head)
	if request.Mode == repos.Staged {
		// A path in conflict has no staged content, and its notice is no patch.
		return comparison{[]string{"--cached", "--diff-filter=u", tree}, base, "INDEX"}, err
	}
	return comparison{[]string{tree}, base, "WORKTREE"}, err
}

func (r *repository) commit(ctx context.Context, name string) (string, error) {
	if sha := r.resolve(ctx, name); sha != "" {
		return sha, nil
	}
	return "", refusal.New(refusal.NotFound, "There is no commit %.80q.", name)
}

// orNothing returns commit, or the empty tree if that is "".
func (r *repository) orNothing(ctx context.Context, commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	return r.line(ctx, "hash-object", "-t", "tree", "--stdin")
}

// count is how much one file changed.
type count struct {
	path, old      files.Path
	added, removed int
	binary         bool
}

// count compares all files, so that renames are found, and returns those at or under a path.
func (r *repository) count(ctx context.Context, sides comparison, under files.Path) ([]count, error) {
	output, err := r.read(ctx, slices.Concat([]string{"diff", "--numstat", "-z"}, diffOptions, sides.args, r.pathspecs())...)
	return parseCounts(output, under), err
}

func parseCounts(output string, under files.Path) (counts []count) {
	for records := fields(output); len(records) > 0; records = records[1:] {
		words := strings.SplitN(records[0], "\t", 3)
		if len(words) != 3 {
			continue
		}
		c := count{path: files.Path(words[2]), binary: words[0] == "-"}
		c.added, _ = strconv.Atoi(words[0])
		c.removed, _ = strconv.Atoi(words[1])
		if c.path == "" && len(records) > 2 {
			c.old, c.path, records = files.Path(records[1]), files.Path(records[2]), records[2:]
		}
		if under.Holds(c.path) || c.old != "" && under.Holds(c.old) {
			counts = append(counts, c)
		}
	}
	return counts
}

func summarise(counts []count) (stat string, added, removed int) {
	if len(counts) == 0 {
		return "", 0, 0
	}
	var text strings.Builder
	for i, c := range counts {
		switch added, removed = added+c.added, removed+c.removed; {
		case i >= repos.MaxCommitFiles:
		case c.binary:
			fmt.Fprintf(&text, " %s | Bin\n", c.path)
		default:
			fmt.Fprintf(&text, " %s | +%d -%d\n", c.path, c.added, c.removed)
		}
	}
	fmt.Fprintf(&text, " %d files changed, %d insertions(+), %d deletions(-)\n", len(counts), added, removed)
	return text.String(), added, removed
}

// addUntracked shows untracked files as additions. Git could do that only
// with a process for each, or by writing to the index.
func (r *repository) addUntracked(ctx context.Context, diff *repos.Diff, under files.Path) (counts []count, err error) {
	entries, err := r.entriesUnder(ctx, under)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	patch := []byte(diff.Patch)
	for _, entry := range entries {
		if !entry.Untracked {
			continue
		}
		c, shown := count{path: entry.Path}, false
		if len(counts) < repos.MaxEntries && len(patch) < repos.MaxPatchBytes {
			addition, ok := additionOf(root, &c)
			if shown = ok && len(patch)+len(addition) <= repos.MaxPatchBytes; shown {
				patch = append(patch, addition...)
			}
		}
		counts, diff.Truncated = append(counts, c), diff.Truncated || !shown
	}
	diff.Patch = string(patch)
	return counts, nil
}
