// Package scm serves git to clients: it checks the gate, bounds the time that
// a command takes, and runs one change at a time in each repository. A Service
// is safe for concurrent use.
package scm

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/repos"
	"github.com/patchbay/patchbay/ports"
)

const timeout = time.Minute

var (
	errSlow     = refusal.New(refusal.Busy, "git was stopped after %.0f seconds. Run it in a terminal to give it longer.", timeout.Seconds())
	errStopping = refusal.New(refusal.Busy, "The agent is stopping.")
)

// Service serves the repositories of one agent.
type Service struct {
	gates     agents.Gates
	git       ports.Git
	workspace ports.Workspace

	life    context.Context
	end     context.CancelCauseFunc
	workers sync.WaitGroup

	mu       sync.Mutex
	changing map[string]chan struct{} // by root; closed when the change is over
}

// New returns a Service.
func New(gates agents.Gates, git ports.Git, workspace ports.Workspace) *Service {
	life, end := context.WithCancelCause(context.Background())
	return &Service{gates: gates, git: git, workspace: workspace, life: life, end: end, changing: map[string]chan struct{}{}}
}

// Stop ends the changes that are running, and waits for them.
func (s *Service) Stop() {
	s.mu.Lock()
	s.end(errStopping)
	s.mu.Unlock()
	s.workers.Wait()
}

// Do runs an action and returns its result as JSON.
func (s *Service) Do(ctx context.Context, workdir, action, argsJSON string) ([]byte, error) {
	serve := s.read
	if repos.Writes(action) {
		if err := s.gates.Require(agents.GateGit); err != nil {
			return nil, err
		}
		serve = s.change
	}
	request, err := repos.ParseRequest(action, argsJSON)
	if err != nil {
		return nil, err
	}
	if workdir, err = s.workspace.Workdir(workdir); err != nil {
		return nil, err
	}
	result, err := serve(ctx, workdir, request)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

func (s *Service) read(ctx context.Context, workdir string, request repos.Request) (any, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errSlow)
	defer cancel()
	if request.Action == "status" {
		return s.state(ctx, workdir)
	}
	repository, err := s.git.Open(ctx, workdir)
	switch request.Action {
	case "branches":
		branches := repos.Branches{Branches: []repos.Branch{}, Worktrees: []repos.Worktree{}}
		if err == nil {
			branches, err = repository.Branches(ctx)
		}
		branches.State, err = explained(branches.State, workdir, err)
		return branches, err
	case "log":
		log := repos.Log{Commits: []repos.Commit{}}
		if err == nil {
			log, err = repository.Log(ctx, request.Limit, request.Skip)
		}
		log.State, err = explained(log.State, workdir, err)
		return log, err
	}
	if err != nil {
		return nil, err
	}
	if request.Action != "commit_details" {
		return repository.Diff(ctx, request)
	}
	details, err := repository.Details(ctx, request.Commit)
	if err != nil {
		return nil, err
	}
	state, err := repository.Status(ctx)
	state.Workdir, details.RemoteName, details.RemoteURL = workdir, state.RemoteName, state.RemoteURL
	return map[string]any{"state": state, "commit": details}, err
}

func (s *Service) state(ctx context.Context, workdir string) (state repos.State, err error) {
	repository, err := s.git.Open(ctx, workdir)
	if err == nil {
		state, err = repository.Status(ctx)
	}
	return explained(state, workdir, err)
}

// explained turns a refusal into a state that a panel can show.
func explained(state repos.State, workdir string, err error) (repos.State, error) {
	switch {
	case refusal.KindOf(err) == refusal.Internal:
		return state, err
	case errors.Is(err, repos.ErrNotRepository):
		state = repos.State{Status: repos.NotRepository, Entries: []repos.Entry{}}
	case err != nil:
		state = repos.State{Status: repos.Broken, Error: new(err.Error()), Entries: []repos.Entry{}}
	}
	state.Workdir = workdir
	return state, nil
}

// change goes on when its caller has left: a lost link must not stop a pull halfway.
func (s *Service) change(ctx context.Context, workdir string, request repos.Request) (any, error) {
	root, apply := workdir, func(ctx context.Context) (repos.Outcome, error) { return s.git.Init(ctx, workdir, request) }
	if request.Action != "init" {
		repository, err := s.git.Open(ctx, workdir)
		if err != nil {
			return nil, err
		}
		root, apply = repository.Root(), func(ctx context.Context) (repos.Outcome, error) { return repository.Change(ctx, request) }
	}
	var outcome repos.Outcome
	var failure error
	over, err := s.inTurn(ctx, root, func() {
		applying, cancel := context.WithTimeoutCause(s.life, timeout, errSlow)
		defer cancel()
		outcome, failure = apply(applying)
	})
	if err != nil {
		return nil, err
	}
	select {
	case <-over:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if failure == nil {
		outcome.State, failure = s.state(ctx, workdir)
	}
	return outcome, failure
}

// inTurn waits until a repository has no other change, and starts one.
func (s *Service) inTurn(ctx context.Context, root string, change func()) (over <-chan struct{}, err error) {
	s.mu.Lock()
	for s.changing[root] != nil {
		earlier := s.changing[root]
		s.mu.Unlock()
		select {
		case <-earlier:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, errStopping
	}
	mine := make(chan struct{})
	s.changing[root] = mine
	s.workers.Go(func() {
		change()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.changing, root)
		close(mine)
	})
	return mine, nil
}
