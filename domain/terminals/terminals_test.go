package terminals_test

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/terminals"
)

func frame(kind, stream, session string) terminals.Header {
	return terminals.Header{Kind: kind, StreamID: stream, SessionID: session}
}

func expectRecipients(t *testing.T, a *terminals.Attachments[string], h terminals.Header, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(a.Recipients(h))); !slices.Equal(got, want) {
		t.Errorf("%+v goes to %v, want %v", h, got, want)
	}
}

func TestFramesFollowAttachments(t *testing.T) {
	var a terminals.Attachments[string]
	for _, c := range []struct {
		viewer  string
		h       terminals.Header
		allowed bool
		want    error
	}{
		{"phone", frame("input", "p1", "shell"), true, terminals.ErrNotAttached},
		{"phone", frame("attach", "p1", "shell"), false, agents.ErrTerminalShut},
		{"phone", frame("attach", "p1", "shell"), true, nil},
		{"phone", frame("attach", "p2", "shell"), true, nil},
		{"desk", frame("attach", "d1", "shell"), true, nil},
		{"phone", frame("output", "p1", "shell"), true, terminals.ErrUnsupported},
		{"phone", frame("detach", "p1", ""), false, nil}, // its other view still shows the session
		{"phone", frame("resize", "p2", "shell"), true, nil},
	} {
		if got := a.FromViewer(c.viewer, c.h, c.allowed); !errors.Is(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	expectRecipients(t, &a, frame("output", "", "shell"), "desk", "phone")
	expectRecipients(t, &a, frame("output", "", "other"))
	expectRecipients(t, &a, frame("snapshot", "p1", "shell"))
	expectRecipients(t, &a, frame("error", "p2", "shell"), "phone")
	expectRecipients(t, &a, frame("input", "p2", "shell"))
	a.Leave("phone")
	expectRecipients(t, &a, frame("output", "", "shell"), "desk")
}

func TestRevokingEndsOnlyWhatIsNoLongerAllowed(t *testing.T) {
	var a terminals.Attachments[string]
	_ = a.FromViewer("phone", frame("attach", "p1", "ssh"), true)
	_ = a.FromViewer("phone", frame("attach", "p2", "local"), true)
	_ = a.FromViewer("script", frame("attach", "", "ssh"), true)
	ended := a.Revoke(func(session string) bool { return session == "local" })
	want := map[string][]terminals.Header{"phone": {frame("", "p1", "ssh")}, "script": {frame("", "", "ssh")}}
	if !maps.EqualFunc(ended, want, slices.Equal) {
		t.Errorf("got %v, want %v", ended, want)
	}
	expectRecipients(t, &a, frame("output", "", "ssh"))
	expectRecipients(t, &a, frame("snapshot", "p1", "ssh"))
	expectRecipients(t, &a, frame("output", "", "local"), "phone")
}

func TestAttachmentsAreBounded(t *testing.T) {
	var a terminals.Attachments[string]
	for i := range terminals.MaxAttachments {
		_ = a.FromViewer("v", frame("attach", strconv.Itoa(i), "shell"), true)
	}
	again, extra := a.FromViewer("v", frame("attach", "0", "shell"), true), a.FromViewer("v", frame("attach", "extra", "shell"), true)
	if again != nil || !errors.Is(extra, terminals.ErrTooMany) {
		t.Errorf("a repeat got %v, one more got %v", again, extra)
	}
}

func TestTheCacheTrustsTheAgentAndHidesWhatIsGated(t *testing.T) {
	cache := terminals.Sessions{}
	note := func(kind string, s terminals.Session) bool {
		return cache.Note(terminals.Event{Kind: kind, SessionID: s.ID, Session: &s}, agents.GateTerminal)
	}
	if !note("created", terminals.Session{ID: "gone", Project: "/a"}) || note("created", terminals.Session{ID: "far", Project: "/b", SSH: true}) {
		t.Error("events are not gated by their session's kind")
	}
	if cache.Note(terminals.Event{Kind: "exit", SessionID: "far"}, agents.GateTerminal) || note("output", terminals.Session{ID: "gone", Project: "/a"}) {
		t.Error("a cached SSH session's event, or output, was let through")
	}
	listed := terminals.Reply{Sessions: []terminals.Session{{ID: "new", Project: "/a", CreatedAt: 2}, {ID: "old", Project: "/a", CreatedAt: 1, SSH: true}}}
	if hidden := cache.NoteReply("list", "/a", listed, agents.GateTerminal); !slices.Equal(hidden, []string{"old"}) {
		t.Errorf("hidden: %v", hidden)
	}
	var ids []string
	for _, s := range cache.Visible(agents.GateTerminal | agents.GateSSH) {
		ids = append(ids, s.ID)
	}
	if want := []string{"old", "new", "far"}; !slices.Equal(ids, want) {
		t.Errorf("got %v, want %v", ids, want)
	}
}
