package terminals

import (
	"errors"
	"fmt"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/subscriptions"
)

// Limits of one viewer's link, far above the tabs that a page can show.
const (
	MaxAttachments = 256
	maxIDBytes     = 256
)

// Refusals of a viewer's frame. Stock clients match the text of ErrAgentOffline.
var (
	ErrAgentOffline = errors.New("desktop agent is offline")
	ErrNotAttached  = errors.New("terminal stream is not attached")
	ErrUnsupported  = errors.New("unsupported terminal stream frame")
	ErrTooMany      = fmt.Errorf("a link can hold at most %d terminal attachments", MaxAttachments)
	ErrIDTooLong    = fmt.Errorf("terminal session and stream ids must not exceed %d bytes", maxIDBytes)
)

// The kinds of frame that the gateway itself makes.
const (
	KindDetach = "detach"
	KindError  = "error"
)

// Header is the part of a terminal frame that decides where it goes.
type Header struct {
	Kind      string
	StreamID  string
	SessionID string
	Project   string
}

// Attachments records which viewers of one agent see which sessions. A viewer
// has a stream for each view, and gets a session's output once however many
// of its views show it. The zero value is ready for use.
type Attachments[Viewer comparable] struct {
	sessions subscriptions.Index[Viewer, string]
	streams  subscriptions.Index[Viewer, string]
	attaches map[Viewer]map[string]Header // by stream id
}

// FromViewer checks a viewer's frame, and records it if it attaches or
// detaches. allowed says whether the session's gate is open. On nil the frame
// goes to the agent.
func (a *Attachments[Viewer]) FromViewer(v Viewer, h Header, allowed bool) error {
	switch {
	case h.Kind == KindDetach:
		a.detach(v, h) // leaving needs no permission
		return nil
	case !allowed:
		return agents.ErrTerminalShut
	case h.Kind == "attach":
		return a.attach(v, h)
	case h.Kind != "input" && h.Kind != "resize":
		return ErrUnsupported
	case !a.sessions.Has(v, h.SessionID):
		return ErrNotAttached
	}
	return nil
}

func (a *Attachments[Viewer]) attach(v Viewer, h Header) error {
	if len(h.SessionID) > maxIDBytes || len(h.StreamID) > maxIDBytes {
		return ErrIDTooLong
	}
	if full(&a.sessions, v, h.SessionID) || full(&a.streams, v, h.StreamID) {
		return ErrTooMany
	}
	if h.SessionID != "" {
		a.sessions.Add(v, h.SessionID)
	}
	if h.StreamID != "" {
		a.streams.Add(v, h.StreamID)
		if a.attaches == nil {
			a.attaches = map[Viewer]map[string]Header{}
		}
		if a.attaches[v] == nil {
			a.attaches[v] = map[string]Header{}
		}
		a.attaches[v][h.StreamID] = Header{StreamID: h.StreamID, SessionID: h.SessionID}
	}
	return nil
}

func full[Viewer comparable](index *subscriptions.Index[Viewer, string], v Viewer, id string) bool {
	return len(index.Topics(v)) >= MaxAttachments && !index.Has(v, id)
}

func (a *Attachments[Viewer]) detach(v Viewer, h Header) {
	a.sessions.Remove(v, h.SessionID)
	a.streams.Remove(v, h.StreamID)
	if delete(a.attaches[v], h.StreamID); len(a.attaches[v]) == 0 {
		delete(a.attaches, v)
	}
}

// Recipients is the set of viewers that get an agent's frame. The caller must not modify it.
func (a *Attachments[Viewer]) Recipients(h Header) map[Viewer]struct{} {
	switch h.Kind {
	case "output":
		return a.sessions.Viewers(h.SessionID)
	case "snapshot", KindError:
		return a.streams.Viewers(h.StreamID)
	}
	return nil
}

// Leave ends all of a viewer's attachments.
func (a *Attachments[Viewer]) Leave(v Viewer) {
	a.sessions.RemoveViewer(v)
	a.streams.RemoveViewer(v)
	delete(a.attaches, v)
}

// Attached is the set of viewers that are attached to any session.
func (a *Attachments[Viewer]) Attached() map[Viewer]struct{} {
	attached := map[Viewer]struct{}{}
	for _, session := range a.sessions.Followed() {
		for v := range a.sessions.Viewers(session) {
			attached[v] = struct{}{}
		}
	}
	return attached
}

// Revoke ends every attachment to a session that is no longer allowed, and returns them by viewer.
func (a *Attachments[Viewer]) Revoke(allowed func(sessionID string) bool) map[Viewer][]Header {
	ended := map[Viewer][]Header{}
	for v, streams := range a.attaches {
		for _, h := range streams {
			if !allowed(h.SessionID) {
				a.detach(v, h)
				ended[v] = append(ended[v], h)
			}
		}
	}
	// What is left was attached without a stream, or has outlived it.
	for _, session := range a.sessions.Followed() {
		if allowed(session) {
			continue
		}
		for v := range a.sessions.Viewers(session) {
			a.sessions.Remove(v, session)
			ended[v] = append(ended[v], Header{SessionID: session})
		}
	}
	return ended
}
