// Package terminals tracks one agent's terminal sessions and which viewers are
// attached to them. It never holds output. Values are not safe for concurrent use.
package terminals

import (
	"cmp"
	"maps"
	"slices"

	"github.com/patchbay/patchbay/domain/agents"
)

// Limits of the session cache of one agent. What exceeds them is relayed but not cached.
const (
	maxSessions     = 1024
	maxSessionBytes = 64 << 10
)

// Session is a terminal as its agent last described it.
type Session struct {
	ID        string
	Project   string
	SSH       bool
	CreatedAt uint64
	// Encoded is the agent's own description, passed on untouched.
	Encoded []byte
}

// Gate is the feature that s belongs to.
func (s Session) Gate() agents.Gates {
	if s.SSH {
		return agents.GateSSH
	}
	return agents.GateTerminal
}

// Sessions is the cache of one agent's sessions, by id.
type Sessions map[string]Session

// Gate is the feature that a session belongs to, or unknown if it is not cached.
func (c Sessions) Gate(id string, unknown agents.Gates) agents.Gates {
	if s, ok := c[id]; ok {
		return s.Gate()
	}
	return unknown
}

// Visible lists the sessions that gates allow, by project, age and id.
func (c Sessions) Visible(gates agents.Gates) []Session {
	visible := slices.DeleteFunc(slices.Collect(maps.Values(c)), func(s Session) bool { return !gates.Any(s.Gate()) })
	slices.SortFunc(visible, func(a, b Session) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return visible
}

func (c Sessions) store(s *Session) {
	if s == nil || s.ID == "" || len(s.Encoded) > maxSessionBytes {
		return
	}
	if _, known := c[s.ID]; known || len(c) < maxSessions {
		c[s.ID] = *s
	}
}

// dropProject forgets a project's sessions; an empty key means every project.
func (c Sessions) dropProject(project string) {
	maps.DeleteFunc(c, func(_ string, s Session) bool { return project == "" || s.Project == project })
}

// Event is an agent's notice about a session.
type Event struct {
	Kind      string
	SessionID string
	Project   string
	Session   *Session
}

// Note updates the cache from e and reports whether browsers may see e.
func (c Sessions) Note(e Event, gates agents.Gates) (visible bool) {
	if e.Session != nil {
		e.SessionID, e.Project = cmp.Or(e.SessionID, e.Session.ID), cmp.Or(e.Project, e.Session.Project)
	}
	gate := c.Gate(e.SessionID, agents.GateTerminal)
	switch {
	case e.Kind == "ssh_tabs_updated", e.Kind == "ssh_local_forward":
		gate = agents.GateSSH
	case e.Session != nil:
		gate = e.Session.Gate()
	}
	if e.Kind == "closed" {
		delete(c, e.SessionID)
	} else {
		c.store(e.Session)
	}
	return gates.Any(gate) && e.Kind != "output" && (e.SessionID != "" || e.Project != "")
}

// Reply is what an agent's answer to a terminal request says about sessions.
type Reply struct {
	Session  *Session
	Sessions []Session
}

// NoteReply updates the cache from the answer to action, and returns the ids
// of the listed sessions that gates hide from the browser.
func (c Sessions) NoteReply(action, project string, r Reply, gates agents.Gates) (hidden []string) {
	switch action {
	case "list":
		// The agent knows best: what it does not list is gone.
		c.dropProject(project)
		for _, s := range r.Sessions {
			if c.store(&s); !gates.Any(s.Gate()) {
				hidden = append(hidden, s.ID)
			}
		}
	case "close_project":
		c.dropProject(project)
	case "close":
		if r.Session != nil {
			delete(c, r.Session.ID)
		}
	case "create", "create_ssh", "answer_ssh_prompt", "attach", "snapshot", "input", "resize", "rename":
		c.store(r.Session)
	}
	return hidden
}
