// Package acp answers prompts through coding agents that speak the Agent
// Client Protocol. Each conversation gets a process, which is kept for a while
// between turns. No engine outlives a failed turn, the Engine or the agent, and
// none of its commands outlives the agent. An Engine is safe for concurrent use.
package acp

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/child"
	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/ports"
)

// An idle engine can hold hundreds of megabytes, and starts again in seconds.
const (
	maxIdle        = 4
	defaultIdleFor = 10 * time.Minute
)

// Config is what an Engine needs.
type Config struct {
	// Commands are engines beyond those found on PATH, each as NAME=COMMAND ARGS….
	Commands []string
	// Token is kept out of every engine's environment.
	Token   string
	Version string
	// IdleFor is how long a process waits for its next turn. Zero means 10 minutes.
	IdleFor time.Duration
}

// Engine is a ports.Programs.
type Engine struct {
	config   Config
	given    []command
	stopping sync.WaitGroup
	visits   chan struct{} // slots

	mu      sync.Mutex
	idle    []*parked // oldest first
	defined []engines.Definition
	offers  map[place]engines.Offer
	// begun has the sessions that this process opened, and unlisted the providers that cannot list theirs.
	begun    map[sessionKey]bool
	unlisted map[string]bool
}

type parked struct {
	conversationID string
	session        *session
	expiry         *time.Timer
}

// New checks the commands. It starts none.
func New(config Config) (*Engine, error) {
	given, err := parseCommands(config.Commands)
	if err != nil {
		return nil, err
	}
	return &Engine{
		config: config, given: given, visits: make(chan struct{}, maxVisits),
		offers: map[place]engines.Offer{}, begun: map[sessionKey]bool{}, unlisted: map[string]bool{},
	}, nil
}

// Close ends the idle processes. Call it when no Answer is running.
func (e *Engine) Close() {
	e.evict(func(*parked) bool { return true })
	e.stopping.Wait()
}

// Installed implements ports.ChatEngine.
func (e *Engine) Installed() (providers []settings.Provider) {
	for _, c := range e.commands() {
		providers = append(providers, c.provider())
	}
	return providers
}

// Models implements ports.ChatEngine.
func (e *Engine) Models(context.Context, settings.Provider) ([]byte, error) {
	return fmt.Appendf(nil, `{"data":[{"id":%q}]}`, defaultModel), nil
}

// Answer implements ports.ChatEngine.
func (e *Engine) Answer(ctx context.Context, question ports.Question, audience ports.Audience) (ports.Ending, error) {
	s, remembers := e.unpark(question), true
	if s == nil {
		var err error
		if s, remembers, err = e.open(ctx, question); err != nil {
			return ports.Ending{}, err
		}
	}
	if remembers {
		question.Earlier = nil
	}
	if offer := s.state.offer(); question.Mode != "" && !engines.Has(offer.Modes, question.Mode) {
		s.close(exitGrace)
		// The conversation takes the mode that there is, so that it is not stuck.
		return ports.Ending{Mode: new(s.state.current())}, fmt.Errorf("%s has no mode %.80q: pick another, and send the message again", s.name, question.Mode)
	}
	if err := s.enter(ctx, question.Mode); err != nil {
		return ports.Ending{}, s.fail(ctx, err)
	}
	untold := s.trim(ctx, &question)
	before := marked(s.process.mark, nil)
	cutShort, err := s.prompt(ctx, question, audience)
	e.remember(question, s)
	if err != nil {
		return ports.Ending{Mode: new(s.state.current())}, s.fail(ctx, err)
	}
	// An engine may forget a cancelled prompt, and with it the turns that it retold.
	if ctx.Err() != nil && len(question.Earlier) > 0 {
		s.close(0)
		return ports.Ending{}, context.Cause(ctx)
	}
	ending := ports.Ending{Session: string(s.id), Mode: new(s.state.current()), CutShort: cutShort, Left: s.leftRunning(before)}
	if untold {
		ending.Session = ""
	}
	if ctx.Err() != nil {
		s.briefed = nil
	}
	e.park(question.ConversationID, s)
	return ending, context.Cause(ctx)
}

// start starts a provider's program, which has no session yet.
func (e *Engine) start(provider settings.Provider, workdir string) (*session, error) {
	commands := e.commands()
	at := slices.IndexFunc(commands, func(c command) bool { return c.id() == provider.ID })
	if at < 0 {
		return nil, fmt.Errorf("%.80s is no longer installed on the agent's machine", cmp.Or(provider.Name, provider.ID))
	}
	environ := slices.Clip(child.WithoutSecrets(os.Environ(), e.config.Token))
	p, err := startProcess(commands[at].argv, workdir, environ)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", commands[at].name, err)
	}
	return newSession(commands[at].name, p, &jobs{workdir: workdir, environ: environ}), nil
}

// open starts a process, and reports whether it took up the question's session.
func (e *Engine) open(ctx context.Context, question ports.Question) (*session, bool, error) {
	s, err := e.start(question.Provider, question.Workdir)
	if err != nil {
		return nil, false, err
	}
	resumed, err := s.open(ctx, question, e.config.Version)
	if err == nil {
		if !resumed {
			e.claim(question.Provider.ID, s)
		}
		return s, resumed, nil
	}
	if err = s.fail(ctx, err); question.Session != "" && ctx.Err() == nil {
		// A session that takes the engine down must not end the conversation.
		question.Session = ""
		return e.open(ctx, question)
	}
	return nil, false, err
}

// unpark returns the conversation's waiting session if the question continues it.
func (e *Engine) unpark(question ports.Question) *session {
	e.mu.Lock()
	var found *session
	e.idle = slices.DeleteFunc(e.idle, func(p *parked) bool {
		if p.conversationID != question.ConversationID || string(p.session.id) != question.Session || !p.session.alive() {
			return false
		}
		p.expiry.Stop()
		found = p.session
		return true
	})
	e.mu.Unlock()
	e.evict(func(p *parked) bool { return p.conversationID == question.ConversationID })
	return found
}

func (e *Engine) park(conversationID string, s *session) {
	e.mu.Lock()
	entry := &parked{conversationID: conversationID, session: s}
	idleFor := cmp.Or(e.config.IdleFor, defaultIdleFor)
	entry.expiry = time.AfterFunc(idleFor, func() {
		e.evict(func(p *parked) bool {
			if p == entry && p.session.hosting() {
				p.expiry.Reset(idleFor)
				return false
			}
			return p == entry
		})
	})
	e.idle = append(e.idle, entry)
	// Those that host a command are counted apart, so that other chats do not end a dev server.
	var surplus []*parked
	kept := map[bool]int{}
	for _, p := range slices.Backward(e.idle) {
		hosting := p.session.hosting()
		if kept[hosting]++; kept[hosting] > maxIdle {
			surplus = append(surplus, p)
		}
	}
	e.mu.Unlock()
	e.evict(func(p *parked) bool { return slices.Contains(surplus, p) })
}

func (e *Engine) evict(chosen func(*parked) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = slices.DeleteFunc(e.idle, func(p *parked) bool {
		if !chosen(p) {
			return false
		}
		p.expiry.Stop()
		e.stopping.Go(func() { p.session.close(exitGrace) })
		return true
	})
}
