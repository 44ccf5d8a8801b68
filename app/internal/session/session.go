// Package session serves the requests of the JSON link. It turns session keys into
// conversations, and leaves runs to chat and events to delivery. A Service is safe
// for concurrent use. Where the order of an answer among events matters, a method
// takes a function, which it calls at that point and which must not wait.
package session

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/directory"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
)

// Archive asks an agent about its conversations.
type Archive interface {
	// History returns a conversation's newest messages, or sessions.ErrUnknown, or a sessions.Refusal that may mean the same.
	History(ctx context.Context, agent agents.ID, conversation string, limit int) (summary sessions.Summary, messagesJSON string, err error)
	Conversations(ctx context.Context, agent agents.ID) ([]sessions.Summary, error)
	// Withdraw takes a prompt out of the agent's queue, and reports whether it was there.
	Withdraw(ctx context.Context, agent agents.ID, conversation, runID string) (bool, error)
}

// Chat is what sessions need of package chat, which describes the methods.
type Chat interface {
	Submit(ctx context.Context, from ports.Caller, command *runs.Command) error
	Cancel(agent agents.ID, conversation, onlyRun string) (runID string, err error)
	Find(agent agents.ID, key string) (runs.Receipt, bool)
	Locate(agent agents.ID, runID string) (note runs.Note, conversation string, known bool)
	Notes(agent agents.ID, conversation string) []runs.Note
	Conversation(agent agents.ID, name string) string
	Backlog(key journal.Key, then func(runs.Backlog)) error
	After(agent agents.ID, then func())
}

// Peers is what the gateways that share the sessions must agree on.
type Peers interface {
	// Take is that of Turns.
	Take(ctx context.Context, key sessions.Key) (release func(), err error)
	// Reach returns why Chat's lookups cannot ask the gateway that has an agent, if they cannot. They then find nothing.
	Reach(ctx context.Context, agent agents.ID) error
	// Patched has the others Reload a session.
	Patched(key sessions.Key)
}

// Parts is what a Service stands on.
type Parts struct {
	Chat      Chat
	Peers     Peers
	Router    *delivery.Router
	Directory *directory.Service
	Presence  interface{ Online(agent agents.ID) bool }
	Store     ports.SessionStore
	Archive   Archive
	Log       *slog.Logger
}

// Service is the sessions of all agents.
type Service struct {
	Parts
	// editing is held from reading a stored session to writing it back.
	editing sync.Mutex

	mu      sync.Mutex
	updated chan struct{} // closed and replaced when a first prompt is bound or fails
}

// New returns a service that is ready once Run is running.
func New(parts Parts) *Service {
	return &Service{Parts: parts, updated: make(chan struct{})}
}

// Run delivers events until ctx ends.
func (s *Service) Run(ctx context.Context) { s.Router.Run(ctx, storage{s}) }

// Join adds a client, and calls welcome ahead of its first event.
func (s *Service) Join(c *routing.Client, welcome func()) {
	s.Router.Wait(func(d *routing.Dispatcher, _ time.Time) {
		welcome()
		d.Join(c)
	})
	s.Router.Settle()
}

// Leave forgets a client. Its runs go on.
func (s *Service) Leave(c *routing.Client) {
	s.Router.Do(func(d *routing.Dispatcher, _ time.Time) { d.Leave(c) })
}

// Roster lists the agents that a grant reaches.
func (s *Service) Roster(ctx context.Context, grant credentials.Grant) (sessions.Roster, error) {
	return s.Directory.Roster(ctx, grant)
}

// Watch turns a client's subscription to the events of all sessions on or off.
func (s *Service) Watch(c *routing.Client, on bool) {
	s.Router.Wait(func(d *routing.Dispatcher, _ time.Time) { d.Watch(c, on) })
}

// followed is the key under which a client follows a session. For a node, bare "global" stays bare.
func (s *Service) followed(ctx context.Context, c *routing.Client, address sessions.Address) (sessions.Session, error) {
	if bare := sessions.KeyOf("", address.Key); c.Role == routing.Node && bare.Name == sessions.Global && address.AgentID == "" {
		return sessions.Session{Key: bare}, nil
	}
	return s.find(ctx, c, address)
}

// Follow subscribes a client to a session. With a cursor, the client first gets what it has missed.
func (s *Service) Follow(ctx context.Context, c *routing.Client, address sessions.Address, from *routing.Cursor, answer func(routing.Subscription)) error {
	for {
		session, err := s.followed(ctx, c, address)
		if err != nil {
			return err
		}
		result, bound := make(chan error, 1), false
		err = s.Chat.Backlog(journal.Key{Agent: session.Agent, Conversation: session.Conversation}, func(backlog runs.Backlog) {
			s.Router.Do(func(d *routing.Dispatcher, now time.Time) {
				// A binding since the lookup may have been followed by events, which this backlog lacks.
				if session.Conversation == "" && session.PendingKey != "" {
					if latest, _ := s.stored(ctx, session.Key); latest.Conversation != "" {
						bound = true
						result <- nil
						return
					}
				}
				cursor, reset, err := d.Resume(c, session.Key, backlog, from, now)
				if err == nil {
					answer(routing.Subscription{Key: session.Key, Cursor: cursor, Reset: reset})
				}
				result <- err
			})
		})
		if err != nil {
			return err
		}
		if err := <-result; !bound {
			return err
		}
	}
}

// Unfollow ends what Follow began.
func (s *Service) Unfollow(ctx context.Context, c *routing.Client, address sessions.Address) (sessions.Key, error) {
	session, err := s.followed(ctx, c, address)
	if err == nil {
		s.Router.Wait(func(d *routing.Dispatcher, _ time.Time) { d.Unfollow(c, session.Key) })
	}
	return session.Key, err
}
