package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

const (
	// Long enough for a command that first downloads its engine.
	openTimeout = 2 * time.Minute
	// An engine that has not confirmed a cancel by then is killed.
	cancelGrace = 3 * time.Second
)

var errSlowStart = fmt.Errorf("did not open a session in %.0f minutes; check that the command speaks ACP", openTimeout.Minutes())

// session is one engine process with one ACP session in it.
type session struct {
	name    string
	process *process
	lines   *lines
	conn    *sdk.Connection
	id      sdk.SessionId
	can     sdk.AgentCapabilities
	state   state
	jobs    *jobs
	// strays belong to whoever has the session: its turn, or the Engine while it is parked.
	strays []*stray
	// briefed is the last briefing that the session took in, or nil if that is not known.
	briefed *string

	// turn is nil between prompts, and what the engine says then is dropped.
	turn       atomic.Pointer[turn]
	replay     atomic.Pointer[replay]
	lastUpdate atomic.Pointer[time.Time]
}

func newSession(name string, p *process, commands *jobs) *session {
	s := &session{name: name, process: p, jobs: commands}
	s.lines = newLines(p.stdout, func(update sdk.SessionUpdate) {
		s.lastUpdate.Store(new(time.Now()))
		s.state.update(update)
		if t := s.turn.Load(); t != nil {
			t.update(update)
		} else if r := s.replay.Load(); r != nil {
			r.update(update)
		}
	})
	// The SDK's log would quote what the engine sent, so it is silenced before
	// the first line can be read.
	ready := make(chan struct{})
	s.conn = sdk.NewConnection(s.serve, &p.stdin, readerFunc(func(into []byte) (int, error) {
		<-ready
		return s.lines.Read(into)
	}))
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	close(ready)
	go func() {
		// A descendant that escaped may hold the pipe open.
		<-p.exited
		_ = p.stdout.SetReadDeadline(time.Now().Add(exitGrace))
	}()
	return s
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(into []byte) (int, error) { return f(into) }

// serve answers the engine's requests. It offers no files, so engines use their own.
func (s *session) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if strings.HasPrefix(method, "terminal/") {
		return s.jobs.serve(ctx, method, params)
	}
	if method == sdk.ClientMethodElicitationCreate {
		return s.elicit(ctx, params)
	}
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	outcome := sdk.NewRequestPermissionOutcomeCancelled()
	if t := s.turn.Load(); t != nil {
		outcome = t.permit(ctx, request)
	}
	return sdk.RequestPermissionResponse{Outcome: outcome}, nil
}

// guard bounds requests that need no model, by killing an engine that sits on them.
func (s *session) guard(ctx context.Context, work func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, openTimeout, errSlowStart)
	defer cancel()
	// Killing also frees a write to an engine that does not read.
	spare := context.AfterFunc(ctx, s.process.kill)
	defer func() {
		if !spare() {
			err = context.Cause(ctx)
		}
	}()
	return work(ctx)
}

func (s *session) greet(ctx context.Context, version string) error {
	hello, err := sdk.SendRequest[sdk.InitializeResponse](s.conn, ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "patchbay", Version: version},
		ClientCapabilities: sdk.ClientCapabilities{Terminal: true, Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.ElicitationFormCapabilities{}}},
	})
	s.can = hello.AgentCapabilities
	return err
}

// open shakes hands, and reports whether the engine took up the question's session.
func (s *session) open(ctx context.Context, question ports.Question, version string) (resumed bool, err error) {
	err = s.guard(ctx, func(ctx context.Context) error {
		if err := s.greet(ctx, version); err != nil {
			return err
		}
		if resumed = question.Session != "" && s.resume(ctx, sdk.SessionId(question.Session), question.Workdir); resumed {
			return nil
		}
		return s.begin(ctx, question.Workdir)
	})
	return resumed, err
}

func (s *session) begin(ctx context.Context, workdir string) error {
	opened, err := sdk.SendRequest[sdk.NewSessionResponse](s.conn, ctx, sdk.AgentMethodSessionNew,
		sdk.NewSessionRequest{Cwd: workdir, McpServers: []sdk.McpServer{}})
	s.id, s.briefed = opened.SessionId, new("")
	s.state.opened(opened.Modes, opened.ConfigOptions, true)
	return err
}

func (s *session) resume(ctx context.Context, id sdk.SessionId, workdir string) bool {
	s.id = id
	if s.can.SessionCapabilities.Resume != nil {
		request := sdk.ResumeSessionRequest{SessionId: id, Cwd: workdir, McpServers: []sdk.McpServer{}}
		if resumed, err := sdk.SendRequest[sdk.ResumeSessionResponse](s.conn, ctx, sdk.AgentMethodSessionResume, request); err == nil {
			s.state.opened(resumed.Modes, resumed.ConfigOptions, false)
			return true
		}
	}
	return s.can.LoadSession && s.load(ctx, id, workdir) == nil
}

func (s *session) load(ctx context.Context, id sdk.SessionId, workdir string) error {
	request := sdk.LoadSessionRequest{SessionId: id, Cwd: workdir, McpServers: []sdk.McpServer{}}
	loaded, err := sdk.SendRequest[sdk.LoadSessionResponse](s.conn, ctx, sdk.AgentMethodSessionLoad, request)
	if err == nil {
		s.state.opened(loaded.Modes, loaded.ConfigOptions, false)
		s.awaitQuiet(ctx)
	}
	return err
}

// awaitQuiet lets a replay run out. Some engines answer session/load first and
// replay afterwards, which would otherwise look like the next answer.
func (s *session) awaitQuiet(ctx context.Context) {
	const quiet = 300 * time.Millisecond
	for wait := quiet; wait > 0; {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		if last := s.lastUpdate.Load(); last != nil {
			wait = quiet - time.Since(*last)
		} else {
			return
		}
	}
}

// prompt runs one turn. It returns no error for a cancel that the engine confirmed.
func (s *session) prompt(ctx context.Context, question ports.Question, audience ports.Audience) (cutShort bool, err error) {
	t := newTurn(ctx, audience)
	t.jobs = s.jobs
	s.turn.Store(t)
	defer t.close()
	defer s.turn.Store(nil)

	answered := make(chan struct{})
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		s.cancelWhenDone(ctx, answered)
	}()
	response, err := sdk.SendRequest[sdk.PromptResponse](s.conn, context.WithoutCancel(ctx), sdk.AgentMethodSessionPrompt,
		sdk.PromptRequest{SessionId: s.id, Prompt: promptBlocks(question, s.can.PromptCapabilities)})
	close(answered)
	<-watched
	if err != nil {
		return false, err
	}
	if usage := s.state.usage(valueOf(response.Usage)); usage != (transcript.Usage{}) {
		audience.Hear(transcript.Event{Usage: &usage})
	}
	if response.StopReason == sdk.StopReasonRefusal {
		return false, &sdk.RequestError{Message: "the model refused to go on"}
	}
	return response.StopReason == sdk.StopReasonMaxTokens || response.StopReason == sdk.StopReasonMaxTurnRequests, nil
}

func (s *session) cancelWhenDone(ctx context.Context, answered <-chan struct{}) {
	select {
	case <-answered:
	case <-ctx.Done():
		patience := time.AfterFunc(cancelGrace, s.process.kill)
		defer patience.Stop()
		_ = s.conn.SendNotification(context.WithoutCancel(ctx), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: s.id})
		<-answered
	}
}

// leftRunning returns the commands that a turn has left. before is what ran when it began.
func (s *session) leftRunning(before map[proc]int) []ports.Process {
	left := s.jobs.handOver()
	s.strays = slices.DeleteFunc(s.strays, func(each *stray) bool { return !each.alive() })
	for _, found := range newStrays(s.process.mark, before, s.strays) {
		s.strays, left = append(s.strays, found), append(left, found)
	}
	return left
}

// hosting reports whether closing the session would end a command that is listed as running.
func (s *session) hosting() bool { return slices.ContainsFunc(s.strays, (*stray).alive) }

func (s *session) alive() bool { return !s.disconnected() && !s.process.hasExited() }

func (s *session) disconnected() bool {
	select {
	case <-s.conn.Done():
		return true
	default:
		return false
	}
}

func (s *session) close(grace time.Duration) {
	s.process.stop(grace)
	s.jobs.close()
	<-s.conn.Done()
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
