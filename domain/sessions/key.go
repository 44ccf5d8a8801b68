// Package sessions names conversations as clients of the JSON link do. A key is
// an agent and a name; the name is an alias that a client made up, or else a
// conversation's id. Names compare without case.
package sessions

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/patchbay/patchbay/domain/agents"
)

const (
	// MaxKeyBytes bounds a key as a client gives it.
	MaxKeyBytes = 512
	// Main is the name of the session that clients start in, and stands for the default agent as an agent id.
	Main = "main"
	// Global is the name of the one session of each agent whose key is written without the agent.
	Global = "global"

	agentPrefix = "agent:"
)

// Invalid says what is wrong with a client's request.
type Invalid string

func (e Invalid) Error() string { return string(e) }

// Invalidf formats an Invalid.
func Invalidf(format string, args ...any) error { return Invalid(fmt.Sprintf(format, args...)) }

// Key names a session. Its Name is in lower case. Only a node's subscription to bare "global" has no Agent.
type Key struct {
	Agent agents.ID
	Name  string
}

// KeyOf is the key of a name in any letter case.
func KeyOf(agent agents.ID, name string) Key {
	return Key{agent, strings.ToLower(strings.TrimSpace(name))}
}

// String is the canonical key.
func (k Key) String() string { return agentPrefix + string(k.Agent) + ":" + k.Name }

// Shown is the key as events and rows give it.
func (k Key) Shown() string {
	if k.Name == Global {
		return Global
	}
	return k.String()
}

// HasLineage reports whether the session can have a parent.
func (k Key) HasLineage() bool {
	return strings.HasPrefix(k.Name, "subagent:") || strings.HasPrefix(k.Name, "acp:")
}

// Roster is the agents that one client can name.
type Roster struct {
	// Default is empty while there is no agent.
	Default agents.ID
	// Agents has the default first.
	Agents []Member
}

// Member is an agent on a Roster.
type Member struct {
	ID   agents.ID `json:"id"`
	Name string    `json:"name,omitempty"`
}

// Agent finds an agent by its id. A blank id is the default agent, and so is "main" unless an agent has that id.
func (r Roster) Agent(id string) (agents.ID, error) {
	if id = strings.TrimSpace(id); id == "" || strings.EqualFold(id, Main) && r.find(id) == "" {
		if id = string(r.Default); id == "" {
			return "", Invalid("no agent has connected to this gateway yet")
		}
	}
	if found := r.find(id); found != "" {
		return found, nil
	}
	return "", Invalidf("unknown agent: %.256s", id)
}

// find prefers an id in the same letter case.
func (r Roster) find(id string) (found agents.ID) {
	for _, m := range r.Agents {
		if string(m.ID) == id {
			return m.ID
		} else if strings.EqualFold(string(m.ID), id) {
			found = cmp.Or(found, m.ID)
		}
	}
	return found
}

// Parse reads a key, and the agent id that may come with it.
func (r Roster) Parse(text, agentID string) (Key, error) {
	if text = strings.TrimSpace(text); len(text) > MaxKeyBytes {
		return Key{}, Invalidf("a session key must not exceed %d bytes", MaxKeyBytes)
	}
	owner, name := agentID, text
	if rest, ok := cutPrefixFold(text, agentPrefix); ok {
		owner, name = r.split(rest)
	}
	if strings.TrimSpace(name) == "" {
		return Key{}, Invalid("a session key is a name, or agent:<agent id>:<name>")
	}
	agent, err := r.Agent(owner)
	if err != nil {
		return Key{}, err
	}
	if strings.TrimSpace(agentID) != "" {
		if given, err := r.Agent(agentID); err != nil || given != agent {
			return Key{}, Invalidf("agentId %.256q is not the agent of the session key", agentID)
		}
	}
	return KeyOf(agent, name), nil
}

// split prefers the longest known id, since both an id and a name may hold colons.
func (r Roster) split(text string) (agent, name string) {
	agent, name, _ = strings.Cut(text, ":")
	for _, m := range r.Agents {
		if rest, ok := cutPrefixFold(text, string(m.ID)+":"); ok && len(m.ID) > len(agent) {
			agent, name = string(m.ID), rest
		}
	}
	return agent, name
}

func cutPrefixFold(text, prefix string) (rest string, found bool) {
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return text, false
	}
	return text[len(prefix):], true
}
