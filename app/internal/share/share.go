// Package share finds the agent behind a public share link. The gateway stores
// no shares, only which agent a token belongs to. A Service is safe for concurrent use.
package share

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
)

const (
	// headStart is how long an agent is asked alone, before the next is asked too.
	headStart = time.Second
	// A search for an unknown token lasts as long as the slowest agent. So searches
	// get only half of the visits that may be in flight, and known shares keep the rest.
	maxSearches = 8
)

// Agents is who can be asked.
type Agents interface {
	Statuses() []agents.Status
	Call(ctx context.Context, agent agents.ID, id string, body any, timeout time.Duration) (ports.Reply, error)
}

// Service resolves share tokens.
type Service struct {
	agents  Agents
	store   ports.CredentialStore
	timeout time.Duration
	log     *slog.Logger

	searches atomic.Int32
}

// New returns a service that gives agents timeout to answer.
func New(agents Agents, store ports.CredentialStore, timeout time.Duration, log *slog.Logger) *Service {
	return &Service{agents: agents, store: store, timeout: timeout, log: log}
}

func secret(token string) credentials.Hash { return credentials.HashOf("share:" + token) }

// Remember notes whose token this is, so that no other agent is shown it or can answer for it.
func (s *Service) Remember(ctx context.Context, token string, agent agents.ID) {
	if _, err := s.store.Claim(context.WithoutCancel(ctx), secret(token), agent); err != nil {
		s.log.Error("cannot store a share's owner", "agent_id", agent, "error", err)
	}
}

// Resolve sends the envelope that asks for token to its owner or, if that is not
// known, to the online agents. It returns the share, or else the last reply.
func (s *Service) Resolve(ctx context.Context, token string, envelope []byte) (ports.Reply, error) {
	owner, err := s.store.Owner(ctx, secret(token))
	if err != nil {
		return ports.Reply{}, err
	}
	if owner != "" {
		return s.ask(ctx, owner, envelope).result()
	}
	defer s.searches.Add(-1)
	if s.searches.Add(1) > maxSearches {
		return ports.Reply{}, agents.ErrSearchesBusy
	}
	var online []agents.ID
	for _, status := range s.agents.Statuses() {
		if status.Online {
			online = append(online, status.Agent)
		}
	}
	found := s.search(ctx, online, envelope)
	if found.reply.IsShare {
		s.Remember(ctx, token, found.agent)
	}
	return found.result()
}

type answer struct {
	agent agents.ID
	reply ports.Reply
	err   error
}

func (a answer) result() (ports.Reply, error) { return a.reply, a.err }

func (s *Service) ask(ctx context.Context, agent agents.ID, envelope []byte) answer {
	reply, err := s.agents.Call(ctx, agent, uuid.NewString(), ports.Request{Envelope: envelope}, s.timeout)
	return answer{agent, reply, err}
}

// search asks in turn, so that few agents see the token, and moves on from one that is slow.
func (s *Service) search(ctx context.Context, unasked []agents.ID, envelope []byte) answer {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()

	best, answers := answer{err: agents.ErrOffline}, make(chan answer, len(unasked))
	for pending := 0; pending > 0 || len(unasked) > 0 && ctx.Err() == nil; {
		var next <-chan time.Time
		if len(unasked) > 0 && ctx.Err() == nil {
			agent := unasked[0]
			unasked, next = unasked[1:], time.After(headStart)
			pending++
			asking.Go(func() { answers <- s.ask(ctx, agent, envelope) })
		}
		select {
		case <-next:
		case a := <-answers:
			if pending--; a.reply.IsShare {
				return a
			}
			if errors.Is(a.err, context.DeadlineExceeded) {
				a.err = agents.ErrTimeout
			}
			if a.err == nil || best.err != nil {
				best = a
			}
		}
	}
	return best
}
