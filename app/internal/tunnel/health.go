package tunnel

import (
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/tunnels"
)

type probe struct {
	id    string
	sent  time.Time
	timer *time.Timer
}

func (s *Service) startProbe(o *owner) {
	o.stopProbe()
	p := &probe{id: "ping-" + uuid.NewString(), sent: time.Now()}
	p.timer = time.AfterFunc(probeTimeout, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if o.probe == p {
			s.endProbe(o, tunnels.Health{Status: "failed", Error: "relay probe timed out"})
		}
	})
	o.probe = p
	_ = s.agents.Send(o.agent, frameMessage(tunnels.Frame{StreamID: p.id, Kind: tunnels.Ping}))
}

func (o *owner) stopProbe() {
	if o.probe != nil {
		o.probe.timer.Stop()
		o.probe = nil
	}
}

func (s *Service) endProbe(o *owner, result tunnels.Health) {
	o.stopProbe()
	result.CheckedAt = time.Now().Unix()
	o.relay = &result
	s.publish(o)
}

// Probed takes an agent's checks of its targets, by tunnel id.
func (s *Service) Probed(agent agents.ID, local map[string]*tunnels.Health) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, matched := s.owners[agent], false
	for i, t := range o.tunnels {
		// A refused tunnel's health is the gateway's reason.
		if health := local[t.ID]; health != nil && t.Slug != "" {
			o.tunnels[i].Local, matched = health, true
		}
	}
	if matched {
		s.publish(o)
	}
}
