// Package shells describes the terminal sessions that an agent runs, and keeps
// their recent output by offset. Values are not safe for concurrent use.
package shells

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
)

const maxTitleChars = 200

// Size is a terminal's size in characters.
type Size struct{ Cols, Rows int }

// Clamped brings a size into range. Zero means the default.
func (s Size) Clamped() Size {
	return Size{min(max(cmp.Or(s.Cols, 80), 20), 400), min(max(cmp.Or(s.Rows, 24), 6), 200)}
}

// Option is a shell that a session can run.
type Option struct{ ID, Label, Command string }

// Session is a terminal as clients see it.
type Session struct {
	ID, Project, Workdir, Shell, Title string
	PID                                int
	Size                               Size
	CreatedAt, UpdatedAt               time.Time
	// FinishedAt is zero while the shell runs.
	FinishedAt time.Time
	ExitCode   int
}

// Ref is how a client names a session.
type Ref struct{ ID, Project string }

// Check refuses a ref that names the session under another project.
func (s Session) Check(ref Ref) error {
	if files.ProjectKey(ref.Project) != s.Project {
		return refusal.New(refusal.Forbidden, "terminal session is outside the requested project")
	}
	return nil
}

// Spec is a request for a session. Only Project is required.
type Spec struct {
	Project, Workdir, Shell, Title string
	Size                           Size
}

// ParseTitle checks a title that a user typed.
func ParseTitle(title string) (string, error) {
	title = strings.Join(strings.Fields(title), " ")
	if title == "" || utf8.RuneCountInString(title) > maxTitleChars {
		return "", refusal.New(refusal.Invalid, "A terminal's title needs 1 to %d characters.", maxTitleChars)
	}
	return title, nil
}

// NextTitle is the first "Terminal n" that none of a project's sessions has.
func NextTitle(others []Session) string {
	for n := 1; ; n++ {
		title := fmt.Sprintf("Terminal %d", n)
		if !slices.ContainsFunc(others, func(s Session) bool { return s.Title == title }) {
			return title
		}
	}
}

// EventKind is a step in a session's life, as the wire calls it.
type EventKind string

// The steps.
const (
	Created EventKind = "created"
	Resized EventKind = "resized"
	Renamed EventKind = "renamed"
	Exited  EventKind = "exit"
	Closed  EventKind = "closed"
)

// Event is a step and the session after it.
type Event struct {
	Kind    EventKind
	Session Session
}

// Output is a session's bytes from an offset on. Offsets count from the session's first byte.
type Output struct {
	Session Session
	Start   uint64
	Data    []byte
}

// End is the offset of the next byte.
func (o Output) End() uint64 { return o.Start + uint64(len(o.Data)) }
