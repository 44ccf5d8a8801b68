// Package programs serves what a client asks about engines: what one offers,
// whether it works, the sessions that it keeps, and which commands there are.
// A Service is safe for concurrent use.
package programs

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/patchbay/patchbay/app/internal/agent/archive"
	"github.com/patchbay/patchbay/app/internal/agent/chat"
	"github.com/patchbay/patchbay/app/internal/agent/providers"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/questions"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// Both are within a gateway's patience, so that the engine's failure is what the user reads.
const (
	askTimeout  = 90 * time.Second
	listTimeout = 30 * time.Second
)

var (
	errSilent   = errors.New("the engine did not answer in time")
	errAnswered = errors.New("the model has begun to answer")
)

// Parts is what a Service works with.
type Parts struct {
	Engine    ports.Programs
	Settings  ports.SettingsStore
	History   ports.HistoryStore
	Workspace ports.Workspace
	Gates     agents.Gates
	Providers *providers.Service
	Archive   *archive.Service
	Chat      *chat.Service
}

// Service answers for the engines.
type Service struct {
	parts Parts

	defining sync.Mutex
	// listing is held while engines are asked for their sessions, so that many tabs start each once.
	listing sync.Mutex
	listed  listing
	// opening keeps two taps from making two conversations.
	opening sync.Mutex
}

// Load offers the commands that browsers have defined, if the terminal's gate is open.
func Load(ctx context.Context, parts Parts) (*Service, error) {
	s := &Service{parts: parts}
	if !parts.Gates.Any(agents.GateTerminal) {
		return s, nil
	}
	defined, err := Stored(ctx, parts.Settings)
	s.offer(defined)
	return s, err
}

// Describe returns a program's slash commands and modes.
func (s *Service) Describe(ctx context.Context, providerID, workdir string) (engines.Offer, error) {
	return s.describe(ctx, providerID, workdir, false)
}

func (s *Service) describe(ctx context.Context, providerID, workdir string, afresh bool) (engines.Offer, error) {
	workdir, err := s.parts.Workspace.Workdir(workdir)
	if err != nil {
		return engines.Offer{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, askTimeout, errSilent)
	defer cancel()
	offer, err := s.parts.Engine.Describe(ctx, providerID, workdir, afresh)
	return offer, upstream(err)
}

// Test has a program open a session, or a model begin an answer.
func (s *Service) Test(ctx context.Context, providerID, model, workdir string) error {
	choice, err := s.parts.Providers.Choose(transcript.Model{ProviderID: providerID, Name: model}, transcript.Model{})
	if err != nil {
		return err
	}
	if choice.Provider.Engine == settings.ACP {
		_, err = s.describe(ctx, providerID, workdir, true)
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer time.AfterFunc(askTimeout, func() { stop(errSilent) }).Stop()
	question := ports.Question{ConversationID: "test", Provider: choice.Provider, Model: choice.Model.Name, Text: "Reply with the word OK."}
	_, err = choice.Engine.Answer(ctx, question, firstWord(func() { stop(errAnswered) }))
	if cause := context.Cause(ctx); errors.Is(cause, errAnswered) {
		return nil
	} else if cause != nil {
		err = cause
	}
	return upstream(err)
}

// firstWord is an audience that has heard enough at once.
type firstWord func()

func (f firstWord) Hear(transcript.Event)                                        { f() }
func (firstWord) Approve(context.Context, transcript.Call) bool                  { return false }
func (firstWord) Ask(context.Context, questions.Form) ([]questions.Answer, bool) { return nil, false }

func upstream(err error) error {
	if err == nil {
		return nil
	}
	return refusal.New(refusal.Upstream, "%v", err)
}
