package git

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/repos"
)

// A commit is commitMark, then commitFields fields, then a status and a path or two for each file.
const (
	commitMark   = "commit"
	commitFormat = commitMark + "%x00%H%x00%h%x00%P%x00%D%x00%s%x00%an%x00%ae%x00%aI"
	commitFields = 8
)

var fileKinds = map[string]string{"A": "added", "D": "deleted", "R": "renamed", "C": "copied", "T": "type_changed"}

func (r *repository) Log(ctx context.Context, limit, skip int) (repos.Log, error) {
	state, err := r.Status(ctx)
	log := repos.Log{State: state, Commits: []repos.Commit{}, Ahead: state.Ahead, Behind: state.Behind}
	head := r.resolve(ctx, "HEAD")
	if err != nil || head == "" {
		return log, cmp.Or(err, ctx.Err())
	}
	args := []string{"--topo-order", "--max-count=" + strconv.Itoa(limit), "--skip=" + strconv.Itoa(skip), head}
	if upstream := r.resolve(ctx, "@{upstream}"); upstream != "" {
		args, log.BaseRef, log.RemoteRef = append(args, upstream), state.Upstream, state.Upstream
		log.MergeBase, _ = r.line(ctx, "merge-base", head, upstream) // it fails if they share nothing
	}
	if log.Commits, err = r.commits(ctx, repos.MaxCommitFiles, args...); err != nil {
		return log, err
	}
	unpushed, err := r.read(ctx, "rev-list", "--topo-order", "--max-count="+strconv.Itoa(limit+skip), head, "--not", "--remotes", "--")
	for i, commit := range log.Commits {
		log.Commits[i].LocalOnly = strings.Contains(unpushed, commit.SHA)
	}
	return log, err
}

func (r *repository) commits(ctx context.Context, maxFiles int, selection ...string) ([]repos.Commit, error) {
	args := []string{"log", "-z", "--name-status", "--diff-merges=first-parent", "--decorate=full", "--format=" + commitFormat}
	output, err := r.read(ctx, slices.Concat(args, diffOptions, selection, []string{"--"})...)
	return r.parseCommits(output, maxFiles), err
}

func (r *repository) parseCommits(output string, maxFiles int) []repos.Commit {
	commits := []repos.Commit{}
	for rest := fields(output); len(rest) > commitFields && rest[0] == commitMark; {
		f := rest[1:]
		commit := repos.Commit{
			SHA: f[0], ShortSHA: f[1], Parents: append([]string{}, strings.Fields(f[2])...), Refs: []string{},
			Subject: f[4], AuthorName: f[5], AuthorEmail: f[6], AuthorDate: f[7], Files: []repos.File{},
		}
		if f[3] != "" {
			commit.Refs = strings.Split(f[3], ", ")
		}
		for rest = f[commitFields:]; len(rest) > 1 && rest[0] != commitMark; {
			var file repos.File
			if file, rest = parseFile(rest); !r.scope.Allows(file.Path) {
				continue
			}
			if commit.FileCount++; commit.FileCount <= maxFiles {
				commit.Files = append(commit.Files, file)
			}
		}
		commits = append(commits, commit)
	}
	return commits
}

func parseFile(records []string) (file repos.File, rest []string) {
	letter := strings.Trim(records[0], "\n0123456789")
	file = repos.File{Path: files.Path(records[1]), Status: letter, Kind: cmp.Or(fileKinds[letter], "modified")}
	if (letter == "R" || letter == "C") && len(records) > 2 {
		file.OldPath, file.Path = new(file.Path), files.Path(records[2])
		return file, records[3:]
	}
	return file, records[2:]
}

func (r *repository) Details(ctx context.Context, name string) (details repos.Details, err error) {
	sides, err := r.compare(ctx, repos.Request{Mode: repos.OfCommit, Commit: name})
	if err != nil {
		return details, err
	}
	commits, err := r.commits(ctx, repos.MaxEntries, "--max-count=1", sides.head)
	if len(commits) == 0 {
		return details, cmp.Or(err, refusal.New(refusal.NotFound, "There is no commit %.80q.", name))
	}
	counts, countErr := r.count(ctx, sides, "")
	body, _, bodyErr := r.readUpTo(ctx, maxMessageBytes, "log", "--max-count=1", "--format=%b", sides.head, "--")
	details = repos.Details{Commit: commits[0], Body: strings.TrimSpace(body), FilesChanged: len(counts)}
	details.Stat, details.Insertions, details.Deletions = summarise(counts)
	return details, cmp.Or(countErr, bodyErr)
}
