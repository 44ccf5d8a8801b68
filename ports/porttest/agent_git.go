package porttest

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/repos"
	"github.com/patchbay/patchbay/ports"
)

// Git checks an adapter for one root, which holds the data folder, with a token
// to keep from hooks, and with filters off. It needs the git program.
func Git(t *testing.T, open func(t *testing.T, root, dataDir, token string) ports.Git) {
	setSecrets(t)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for name, check := range map[string]func(gitCheck){
		"a repository without commits":       gitCheck.unborn,
		"odd names, from new to discarded":   gitCheck.oddNames,
		"a rename":                           gitCheck.renamed,
		"a merge conflict":                   gitCheck.conflict,
		"branches and a remote":              gitCheck.remote,
		"the data folder stays out of it":    gitCheck.private,
		"a root within a larger repository":  gitCheck.partial,
		"a read runs no configured command":  gitCheck.inertReads,
		"a hook runs, without the secrets":   gitCheck.hooks,
		"large and binary files are bounded": gitCheck.bounded,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDisk(t)
			c := gitCheck{d, open(t, d.in(""), d.in("data"), sampleToken), func(root string) ports.Git { return open(t, root, d.in("data"), sampleToken) }}
			expectError(t, errorOf(c.git.Open(t.Context(), d.in(""))), repos.ErrNotRepository)
			outcome, err := c.git.Init(t.Context(), d.in(""), repos.Request{UserName: "Ada", UserEmail: "ada@example.com"})
			equal(t, []any{outcome.OK, err}, []any{true, nil})
			check(c)
		})
	}
}

type gitCheck struct {
	disk
	git    ports.Git
	rooted func(root string) ports.Git
}

// run is the user at their own shell. A merge that stops is no failure.
func (c gitCheck) run(args ...string) string {
	c.t.Helper()
	output, err := exec.CommandContext(c.t.Context(), "git", append([]string{"-C", c.in("")}, args...)...).CombinedOutput()
	if err != nil && args[0] != "merge" {
		c.t.Fatalf("git %v: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (c gitCheck) commit(path, content string) {
	c.write(path, content)
	c.run("add", "--", path)
	c.run("commit", "-m", "write "+path)
}

func (c gitCheck) repository() ports.Repository {
	c.t.Helper()
	repository, err := c.git.Open(c.t.Context(), c.in(""))
	must(c.t, err)
	return repository
}

func (c gitCheck) try(request repos.Request) (repos.Outcome, error) {
	return c.repository().Change(c.t.Context(), request)
}

func (c gitCheck) do(request repos.Request) {
	c.t.Helper()
	if outcome, err := c.try(request); err != nil || !outcome.OK {
		c.t.Fatalf("%+v: got %+v and %v, want it done", request, outcome, err)
	}
}

// status checks the entries, each as its two letters and its path.
func (c gitCheck) status(want ...string) repos.State {
	c.t.Helper()
	state, err := c.repository().Status(c.t.Context())
	must(c.t, err)
	var got []string
	for _, entry := range state.Entries {
		got = append(got, entry.Index+entry.Worktree+" "+string(entry.Path))
	}
	equal(c.t, got, want)
	return state
}

func (c gitCheck) diff(mode string, path files.Path) repos.Diff {
	c.t.Helper()
	diff, err := c.repository().Diff(c.t.Context(), repos.Request{Action: "diff", Mode: mode, Path: path, Commit: "HEAD"})
	must(c.t, err)
	return diff
}

func (c gitCheck) log() []repos.Commit {
	c.t.Helper()
	log, err := c.repository().Log(c.t.Context(), 9, 0)
	must(c.t, err)
	return log.Commits
}

func (c gitCheck) unborn() {
	c.write("a", "one\n")
	equal(c.t, c.status("?? a").Head, "main")
	equal(c.t, c.log(), []repos.Commit{})
	refused(c.t, errorOf(c.try(repos.Request{Action: "commit", Message: "nothing"})), refusal.Invalid)
	refused(c.t, errorOf(c.repository().Diff(c.t.Context(), repos.Request{Mode: repos.OfBranch})), refusal.NotFound)
	c.do(repos.Request{Action: "stage_all"})
	c.do(repos.Request{Action: "unstage_all"})
	c.status("?? a")
	c.do(repos.Request{Action: "stage", Path: "a"})
	diff := c.diff(repos.Staged, "")
	equal(c.t, diff.Base, "ROOT")
	holds(c.t, diff.Patch, "+one\n", true)

	c.do(repos.Request{Action: "commit", Message: "-first $(x)\n\n# kept"})
	details, err := c.repository().Details(c.t.Context(), c.log()[0].SHA)
	must(c.t, err)
	equal(c.t, []any{details.Subject, details.Body, details.AuthorName, details.Insertions}, []any{"-first $(x)", "# kept", "Ada", 1})
	equal(c.t, c.diff(repos.OfCommit, "").Patch, diff.Patch)
}

func (c gitCheck) oddNames() {
	c.write("bystander", "")
	for _, name := range []string{"with space", `it's "so"`, "naïve 文", "-rf", "*", ":(top)x", "line\nbreak"} {
		path := files.Path(name)
		c.write(name, "one\nwithout an ending")
		untracked := c.diff(repos.WorkingTree, path)
		equal(c.t, untracked.Files, []files.Path{path})
		c.do(repos.Request{Action: "stage", Path: path})
		c.status("A. "+name, "?? bystander")
		// The patch of an untracked file is git's own, but for the line with the hashes.
		head, rest, _ := strings.Cut(c.diff(repos.Staged, path).Patch, "index 0")
		equal(c.t, untracked.Patch, head+rest[strings.Index(rest, "\n")+1:])
		c.do(repos.Request{Action: "commit", Message: "add"})
		c.write(name, "two\n")
		c.do(repos.Request{Action: "discard", Path: path})
		c.expect(name, "one\nwithout an ending")
	}
	equal(c.t, c.log()[1].Files[0].Path, ":(top)x")
	c.write("[a] *.log", "")
	c.do(repos.Request{Action: "add_to_gitignore", Path: "[a] *.log"})
	c.status("?? .gitignore", "?? bystander")
}

func (c gitCheck) renamed() {
	c.commit("old", "content\n")
	c.run("mv", "old", "new")
	equal(c.t, *c.status("R. new").Entries[0].OldPath, "old")
	holds(c.t, c.diff(repos.Staged, "new").Patch, "rename from old", true)
	c.do(repos.Request{Action: "discard", Path: "new"})
	c.status()
	c.expect("old", "content\n")
}

func (c gitCheck) conflict() {
	c.commit("a", "base\n")
	c.do(repos.Request{Action: "create_branch", Branch: "other"})
	c.commit("a", "theirs\n")
	c.do(repos.Request{Action: "switch_branch", Branch: "main"})
	c.commit("a", "ours\n")
	c.run("merge", "other")
	equal(c.t, c.status("UU a").Dirty, repos.Counts{Conflicted: 1})
	holds(c.t, c.diff(repos.WorkingTree, "a").Patch, "+<<<<<<< HEAD", true)
	equal(c.t, c.diff(repos.Staged, "").Patch, "")
	outcome, err := c.try(repos.Request{Action: "commit", Message: "too early"})
	equal(c.t, []any{outcome.OK, err}, []any{false, nil})

	c.write("a", "ours\n")
	c.do(repos.Request{Action: "stage", Path: "a"})
	c.do(repos.Request{Action: "commit", Message: "merge"})
	equal(c.t, len(c.log()[0].Parents), 2)
}

func (c gitCheck) remote() {
	c.commit("a", "one\n")
	outcome, _ := c.try(repos.Request{Action: "push"})
	holds(c.t, outcome.Message, "no remote", true)
	c.run("init", "--bare", "../origin.git")
	c.do(repos.Request{Action: "set_remote", RemoteURL: c.in("../origin.git")})
	c.commit("a", "two\n")
	c.do(repos.Request{Action: "push"})
	c.run("reset", "--hard", "HEAD^")
	c.do(repos.Request{Action: "fetch"})
	state := c.status()
	equal(c.t, []any{state.Upstream, state.Behind}, []any{"origin/main", 1})
	outcome, err := c.try(repos.Request{Action: "push"})
	equal(c.t, []any{outcome.OK, err}, []any{false, nil})
	c.do(repos.Request{Action: "pull"})
	c.expect("a", "two\n")

	c.commit("a", "three\n")
	equal(c.t, []bool{c.log()[0].LocalOnly, c.log()[1].LocalOnly}, []bool{true, false})
	holds(c.t, c.diff(repos.OfBranch, "").Patch, "-two\n+three\n", true)
	c.run("push", "origin", "main:topic/é")
	c.do(repos.Request{Action: "switch_branch", Branch: "origin/topic/é", Kind: "remote"})
	c.do(repos.Request{Action: "rename_branch", Branch: "main", NewBranch: "gone"})
	c.do(repos.Request{Action: "delete_branch", Branch: "gone", Force: true})
	branches, err := c.repository().Branches(c.t.Context())
	must(c.t, err)
	equal(c.t, branches.Branches, []repos.Branch{
		{Name: "topic/é", FullName: "topic/é", Kind: "local", Current: true, Upstream: "origin/topic/é"},
		{Name: "main", FullName: "origin/main", Kind: "remote"}, {Name: "topic/é", FullName: "origin/topic/é", Kind: "remote"},
	})
	c.do(repos.Request{Action: "set_remote", RemoteURL: "https://ada:secret@example.com/r.git"})
	equal(c.t, c.status().RemoteURL, "https://example.com/r.git")
}

func (c gitCheck) private() {
	c.commit("a", "one\n")
	for _, action := range []string{"stash_push", "discard_all", "stage_all"} {
		c.write("folder/new", "")
		c.status("?? folder/new")
		c.do(repos.Request{Action: action})
		c.expect("data/agent.db", "private")
	}
	equal(c.t, c.run("ls-files"), "a\nfolder/new")
	refused(c.t, errorOf(c.try(repos.Request{Action: "stage", Path: "data/agent.db"})), refusal.Forbidden)
	holds(c.t, c.diff(repos.WorkingTree, "").Patch, "private", false)

	c.run("add", "data")
	refused(c.t, errorOf(c.try(repos.Request{Action: "commit", Message: "all"})), refusal.Forbidden)
	holds(c.t, c.diff(repos.Staged, "").Patch, "private", false)
	c.run("commit", "-m", "by mistake")
	holds(c.t, c.diff(repos.OfCommit, "").Patch, "private", false)
	equal(c.t, c.log()[0].FileCount, 1)
}

func (c gitCheck) partial() {
	c.commit("beyond", "one\n")
	c.write("beyond", "two\n")
	c.write("part/new", "")
	repository, err := c.rooted(c.in("part")).Open(c.t.Context(), c.in("part"))
	must(c.t, err)
	diff, err := repository.Diff(c.t.Context(), repos.Request{Mode: repos.WorkingTree})
	equal(c.t, []any{diff.Files, err}, []any{[]files.Path{"part/new"}, nil})
	refused(c.t, errorOf(repository.Diff(c.t.Context(), repos.Request{Mode: repos.WorkingTree, Path: "beyond"})), refusal.Forbidden)
	must(c.t, errorOf(repository.Change(c.t.Context(), repos.Request{Action: "discard_all"})))
	c.status(".M beyond")
	must(c.t, errorOf(os.Stat(c.in("part"))))
}

func (c gitCheck) script(path, body string) {
	c.write(path, "#!/bin/sh\n"+body+"\n")
	must(c.t, os.Chmod(c.in(path), 0o700))
}

func (c gitCheck) inertReads() {
	c.commit("a", "one\n")
	c.write("a", "two\n")
	c.write(".git/info/attributes", "* diff=own filter=own\n")
	c.script("../tool", ": >'"+c.in("../ran")+"'")
	for _, setting := range []string{"core.fsmonitor", "diff.external", "diff.own.textconv", "filter.own.clean"} {
		c.run("config", setting, c.in("../tool"))
	}
	index, err := os.ReadFile(c.in(".git/index"))
	must(c.t, err)
	c.status(".M a")
	holds(c.t, c.diff(repos.WorkingTree, "").Patch, "-one\n+two\n", true)
	must(c.t, errorOf(c.repository().Details(c.t.Context(), c.log()[0].SHA)))
	c.expectMissing("../ran")
	c.expect(".git/index", string(index))
	c.run("status")
	c.expect("../ran", "")
}

func (c gitCheck) hooks() {
	c.script(".git/hooks/pre-commit", "echo "+secretsProbe+"; exit 1")
	c.write("a", "")
	c.do(repos.Request{Action: "stage_all"})
	outcome, err := c.try(repos.Request{Action: "commit", Message: "refused"})
	equal(c.t, []any{outcome.OK, outcome.Message, err}, []any{false, "<yes>", nil})
}

func (c gitCheck) bounded() {
	c.commit("long", "")
	c.write("long", strings.Repeat("a line\n", repos.MaxPatchBytes/4))
	c.write("binary", "\x00")
	must(c.t, os.Symlink("../outside/note.txt", c.in("link")))
	long := c.diff(repos.WorkingTree, "long")
	equal(c.t, []bool{long.Truncated, len(long.Patch) <= repos.MaxPatchBytes, strings.HasSuffix(long.Patch, "+a line\n")}, []bool{true, true, true})
	equal(c.t, c.diff(repos.WorkingTree, "binary").Binary, []files.Path{"binary"})
	holds(c.t, c.diff(repos.WorkingTree, "link").Patch, "+../outside/note.txt", true)
}
