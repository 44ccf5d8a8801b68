// Package git works on repositories through the git program, 2.31 or later.
// No shell is involved, and every path is passed as a literal.
package git

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/adapters/internal/ignore"
	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/repos"
	"github.com/patchbay/patchbay/ports"
)

// Program is a ports.Git.
type Program struct {
	// Token is kept out of the environment of git and its hooks.
	Token string
	// Scope returns the part of a repository that the agent may reach.
	Scope func(root string) files.Scope
	// Filters lets reads run clean filters, such as that of Git LFS. A filter is a
	// command, so leave this off wherever a client must not run commands.
	Filters bool
}

// repository is a ports.Repository.
type repository struct {
	program       string
	environ       []string
	root, workdir string
	scope         files.Scope
	// unfiltered are the options that switch the filters off.
	unfiltered []string
}

func (p Program) in(folder string) (*repository, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, repos.ErrNoGit
	}
	return &repository{program: program, environ: environment(p.Token, folder), root: folder, scope: p.Scope(folder)}, nil
}

// Open implements ports.Git. It looks for ".git" itself: git would also take a
// folder of plain files, which any client can write, for a bare repository.
func (p Program) Open(ctx context.Context, workdir string) (ports.Repository, error) {
	root := ignore.Repository(workdir)
	r, err := p.in(cmp.Or(root, workdir))
	if err != nil {
		return nil, err
	}
	if root == "" {
		return nil, repos.ErrNotRepository
	}
	r.workdir = workdir
	top, err := r.line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	if !sameFolder(top, root) {
		return nil, refusal.New(refusal.Invalid, "This repository keeps its working tree in another folder, which the agent does not support.")
	}
	if !p.Filters {
		names, _ := r.read(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`) // it fails if there are none
		for _, name := range fields(names) {
			r.unfiltered = append(r.unfiltered, "--config-env="+name+"="+emptyVariable)
		}
	}
	return r, ctx.Err()
}

func sameFolder(a, b string) bool {
	first, err := os.Stat(filepath.FromSlash(a))
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// Init implements ports.Git.
func (p Program) Init(ctx context.Context, workdir string, request repos.Request) (repos.Outcome, error) {
	r, err := p.in(workdir)
	if err != nil {
		return repos.Outcome{}, err
	}
	if ignore.Repository(workdir) == workdir {
		return turnedDown("This folder is a repository already."), nil
	}
	if slices.ContainsFunc(strings.Split(filepath.ToSlash(workdir), "/"), files.IsGitName) {
		return turnedDown("A repository cannot be made inside .git."), nil
	}
	outcome, err := r.write(ctx, "", "init", "--initial-branch="+cmp.Or(request.Branch, "main"))
	for _, setting := range [][2]string{{"user.name", request.UserName}, {"user.email", request.UserEmail}} {
		if outcome.OK && setting[1] != "" {
			outcome, err = r.write(ctx, "", "config", "--local", setting[0], setting[1])
		}
	}
	return outcome, err
}

func (r *repository) Root() string { return r.root }

// whole reports whether the agent may reach all of the repository.
func (r *repository) whole() bool {
	return slices.Contains(r.scope.Open, "") && len(r.scope.Private) == 0
}

// pathspecs ends a read's arguments: it selects the paths given, or else all, as far as the scope allows.
func (r *repository) pathspecs(paths ...files.Path) []string {
	if len(paths) == 0 {
		paths = r.scope.Open
	}
	specs := []string{"--"}
	for _, path := range paths {
		specs = append(specs, literal(path))
	}
	for _, private := range r.scope.Private {
		specs = append(specs, ":(exclude,literal)"+string(private))
	}
	return specs
}

func literal(path files.Path) string { return ":(literal)" + cmp.Or(string(path), ".") }

// checkReach refuses a request that names a path out of scope.
func (r *repository) checkReach(request repos.Request) error {
	for _, path := range []files.Path{request.Path, request.OldPath} {
		if path != "" && !r.scope.Allows(path) {
			return refusal.New(refusal.Forbidden, "%.200q is outside the agent's folders, or part of Patchbay's data.", path)
		}
	}
	return nil
}
