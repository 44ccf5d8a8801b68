// Package engines describes what a coding agent has besides answers: slash
// commands, modes, and sessions that it keeps by itself.
package engines

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/transcript"
)

// Choice is a slash command, whose ID has no slash, or a mode.
type Choice struct{ ID, Name, Description string }

// Offer is what an engine reports in a folder.
type Offer struct {
	Commands, Modes []Choice
	// Mode is the one in which a new session begins.
	Mode string
}

// Has reports whether one of the choices has an id.
func Has(choices []Choice, id string) bool {
	return slices.ContainsFunc(choices, func(c Choice) bool { return c.ID == id })
}

// CommandIn returns the name of the slash command that a prompt would be, or "".
func CommandIn(prompt string) string {
	if !strings.HasPrefix(prompt, "/") {
		return ""
	}
	return strings.Fields(prompt)[0][1:]
}

// Definition is an ACP command line that a browser has given. Stores keep its JSON form.
type Definition struct {
	Name       string `json:"name"`
	Command    string `json:"command"`
	ProviderID string `json:"-"`
}

// Session is one that an engine lists.
type Session struct {
	ProviderID, ID, Title, Workdir string
	UpdatedAt                      time.Time // zero: the engine does not say
	// Ours marks one that this process began.
	Ours bool
}

// ErrNoSessions is the answer of an engine that cannot both list and load its sessions.
var ErrNoSessions = errors.New("the engine keeps no sessions")

// Listing is the sessions of all engines.
type Listing struct {
	Sessions []Session
	// Problems name the engines that failed.
	Problems []string
	// CanList is false if no engine keeps sessions.
	CanList bool
}

// An engine may save a session a little after it has answered.
const savingLag = 10 * time.Second

// WentOnAfter reports whether the session has changed since a conversation last had it.
func (s Session) WentOnAfter(had time.Time) bool { return s.UpdatedAt.After(had.Add(savingLag)) }

// Overlap counts the turns with which kept ends and replayed begins. A replayed
// prompt may have more before it, which is what the agent told the engine.
func Overlap(kept, replayed []transcript.Turn) int {
	same := func(k, r transcript.Turn) bool { return strings.HasSuffix(r.Prompt, k.Prompt) }
	n := min(len(kept), len(replayed))
	for n > 0 && !slices.EqualFunc(kept[len(kept)-n:], replayed[:n], same) {
		n--
	}
	return n
}
