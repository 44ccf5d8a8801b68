// Package relay passes a viewer's request to an agent, if the policy allows it,
// and brings back the reply. A Service is safe for concurrent use.
package relay

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/app/internal/mirror"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/app/internal/share"
	"github.com/patchbay/patchbay/domain/agents"
	policy "github.com/patchbay/patchbay/domain/relay"
	"github.com/patchbay/patchbay/ports"
)

// Service relays requests.
type Service struct {
	agents  *presence.Service
	all     share.Agents // those of other nodes too
	mirror  *mirror.Service
	shares  *share.Service
	timeout time.Duration
	count   atomic.Uint64
}

// New returns a relay that gives an agent timeout to answer.
func New(agents *presence.Service, all share.Agents, mirror *mirror.Service, shares *share.Service, timeout time.Duration) *Service {
	return &Service{agents: agents, all: all, mirror: mirror, shares: shares, timeout: timeout}
}

// Forward checks a request and sends its envelope. It does not wait, and calls answer once, which must not wait either.
func (s *Service) Forward(ctx context.Context, from ports.Caller, request policy.Request, envelope []byte, answer func(ports.Reply, error)) {
	open, session := s.mirror.Access(from.Agent, request.SessionID, agents.GateTerminal)
	if err := policy.Check(request, from.Grant.Scopes, open, session); err != nil {
		answer(ports.Reply{}, err)
		return
	}
	// The number is the request's own, so a late reply cannot answer a retry that reuses the viewer's id.
	id := "b" + strconv.FormatUint(s.count.Add(1), 10) + ":" + from.RequestID
	s.agents.Begin(ctx, from.Agent, id, ports.Request{Envelope: envelope}, s.timeout, func(reply ports.Reply, err error) {
		if reply.Terminal != nil {
			reply.HiddenSessions = s.mirror.TerminalReply(from.Agent, request.Action, request.Project, *reply.Terminal)
		}
		if reply.ShareToken == "" {
			answer(reply, err)
			return
		}
		go func() { // the store may be slow
			s.shares.Remember(ctx, reply.ShareToken, from.Agent)
			answer(reply, nil)
		}()
	})
}

// Ask sends a request of the gateway's own, to which no policy applies, and waits for the reply.
func (s *Service) Ask(ctx context.Context, agent agents.ID, envelope []byte) (ports.Reply, error) {
	return s.all.Call(ctx, agent, uuid.NewString(), ports.Request{Envelope: envelope}, s.timeout)
}
