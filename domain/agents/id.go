// Package agents describes an agent as the gateway sees it: its id, its
// status, and the features that it lets browsers use.
package agents

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// ID names an agent. It is trimmed, not empty and at most MaxIDBytes long.
type ID string

// MaxIDBytes is several times the 42 bytes of the ids that agents make.
const MaxIDBytes = 256

// Stock clients match these texts.
var (
	ErrIDRequired = errors.New("agent_id is required")
	ErrOffline    = errors.New("agent offline")
	ErrTimeout    = errors.New("request timed out")
	// ErrLeft is ErrOffline for an agent that had been sent the request.
	ErrLeft = fmt.Errorf("%w", ErrOffline)
)

// ErrBacklog means that an agent's link has no room for a request.
var ErrBacklog = errors.New("the agent is not keeping up; try again shortly")

// ErrSearchesBusy means that the agents are already being asked for as many unknown shares as they may be.
var ErrSearchesBusy = errors.New("too many shares are being looked for; try again shortly")

var canonical = regexp.MustCompile(`^agent-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)

// ParseID cleans an id that came from outside.
func ParseID(text string) (ID, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return "", ErrIDRequired
	case len(text) > MaxIDBytes:
		return "", fmt.Errorf("agent_id must not exceed %d bytes", MaxIDBytes)
	}
	return ID(text), nil
}

// Canonical reports whether id is "agent-" and a lower-case UUID v4.
func (id ID) Canonical() bool { return canonical.MatchString(string(id)) }
