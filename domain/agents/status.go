package agents

import "time"

const (
	linkFreshFor    = 90 * time.Second // three default heartbeats
	runtimeFreshFor = 15 * time.Second // three of an agent's slowest reports

	stateSuspended    = "suspended"
	stateIncompatible = "protocol_incompatible"
)

// Runtime is what an agent last said about its chat runtime.
type Runtime struct {
	State      string
	WorkerID   string
	Visible    bool
	ActiveRuns uint32
}

// Status is an agent's presence at one moment. The zero value is an agent
// that has never connected.
type Status struct {
	Agent     ID
	Name      string
	Version   string
	SessionID string
	Can       Capabilities

	Online           bool
	ConnectedSince   time.Time
	LastHeartbeat    time.Time
	Runtime          Runtime
	RuntimeHeartbeat time.Time
	ChatReady        bool
}

// Presence holds the facts from which a Status follows.
type Presence struct {
	Agent     ID
	Version   string
	SessionID string
	Can       Capabilities
	// Reliable says that the agent offered CHAT_INGRESS_V1.
	Reliable       bool
	ConnectedSince time.Time

	runtime   Runtime
	runtimeAt time.Time
}

// Report takes a runtime_status.
func (p *Presence) Report(r Runtime, now time.Time) {
	switch r.State {
	case "ready", "draining", "busy", stateSuspended:
	default:
		r.State = "ready"
	}
	p.runtime, p.runtimeAt = r, now
}

// Offline is the status after the link has ended.
func (p *Presence) Offline() Status {
	return Status{Agent: p.Agent, Version: p.Version, SessionID: p.SessionID, Can: p.Can}
}

// Online is the status of a link that last showed life at heard and last carried chat at chatted.
func (p *Presence) Online(heard, chatted, now time.Time) Status {
	s := p.Offline()
	s.Online, s.ConnectedSince, s.LastHeartbeat = true, p.ConnectedSince, heard
	s.Runtime, s.RuntimeHeartbeat = p.runtime, p.runtimeAt
	if !p.runtimeAt.IsZero() && chatted.After(p.runtimeAt) {
		s.RuntimeHeartbeat = chatted
	}
	if !p.Reliable {
		s.Runtime.State = stateIncompatible
	}
	s.ChatReady = p.Reliable && s.Runtime.State != stateSuspended &&
		now.Sub(heard) <= linkFreshFor && now.Sub(s.RuntimeHeartbeat) <= runtimeFreshFor
	return s
}

// NewsSince reports whether s differs from old in more than its heartbeat times.
func (s Status) NewsSince(old Status) bool {
	return s.Online != old.Online || s.SessionID != old.SessionID || s.Runtime != old.Runtime || s.ChatReady != old.ChatReady
}

// UnixSeconds is how a status time goes on the wire: 0 stands for never.
func UnixSeconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}
