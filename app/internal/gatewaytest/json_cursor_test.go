package gatewaytest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const withCursors = `"caps":["cursors","session-scoped-events","tool-events"]`

// resumeAt signs in and subscribes to "c" from a cursor. It returns what came before the answer.
func (g *gateway) resumeAt(cursor string, reset bool) (s *script, missed []jsonFrame) {
	g.t.Helper()
	s = g.Script(asReader, withCursors)
	id := s.Send("sessions.messages.subscribe", `"key":"c","cursor":%q`, cursor)
	for {
		f := s.Await("")
		if f.ID == id {
			answer{f, g.t}.Has(`"key":"agent:desk:c","reset":%v`, reset)
			return s, missed
		}
		equal(g.t, "seq of a replayed frame", f.Seq, 0)
		missed = append(missed, f)
	}
}

func withoutText(frames []jsonFrame) string {
	return kindsOf(slices.DeleteFunc(slices.Clone(frames), func(f jsonFrame) bool {
		return slices.Contains([]string{"chat.delta", "agent.assistant", "chat.send_timing"}, f.Kind())
	}))
}

func TestResumingFromAnyFramesCursorGivesTheRestOnce(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	live := g.Script(asWriter, withCursors).Follow("c")
	r := live.Chat(desk, "c", "k")
	r.Stored(token("one "), token("two "), delta(toolCall), delta(toolResult), token("three"))
	r.End("completed", "one two three")
	frames := live.All(``)
	equal(t, "live frames", withoutText(frames),
		"session.message agent.lifecycle.start agent.tool.start agent.tool.result agent.lifecycle.end chat.final session.message")
	g.Restart()

	_, all := g.resumeAt("0", false)
	equal(t, "frames from the start", withoutText(all), withoutText(frames))
	for i, last := range frames {
		if last.Event == "chat.send_timing" {
			continue
		}
		_, missed := g.resumeAt(last.Cursor, false)
		equal(t, "frames after "+last.Kind(), withoutText(missed), withoutText(frames[i+1:]))
		equal(t, "text after "+last.Kind(), textOf(slices.Concat(frames[:i+1], missed)), "one two three")
	}
}

func TestLiveFramesFollowAReplayWithoutAGap(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	first := g.Script(asWriter, withCursors).Follow("c")
	r := first.Chat(desk, "c", "k")
	r.Stored(token("a"))
	cursor := first.Await(chatFrame).Cursor
	first.Drop()

	// The agent goes on while the client subscribes.
	const tokens = 300
	streamed := make(chan struct{})
	go func() {
		defer close(streamed)
		for range tokens {
			r.Stored(token("a"))
		}
	}()
	s, missed := g.resumeAt(cursor, false)
	<-streamed
	r.Stored(delta(toolCall))
	frames := s.All(``)
	equal(t, "text", textOf(append(missed, frames...)), strings.Repeat("a", tokens+1))
	equal(t, "frames without a seq", kindsOf(numbered(t, frames)), "agent.tool.start")
}

func TestCursorFromALostJournalResetsAndReplaysNothing(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	s := g.Script(asWriter, withCursors).Follow("c")
	s.Chat(desk, "c", "k").End("completed", "old")
	cursor := s.Await(finalFrame).Cursor
	g.Stop()
	must(t, os.Remove(filepath.Join(filepath.Dir(g.Config.Database), "gateway.journal.db")))
	g.Start()

	g.Script(asWriter).Chat(g.Archivist("desk"), "c", "new").End("completed", "new")
	_, missed := g.resumeAt(cursor, true)
	equal(t, "frames replayed", kindsOf(missed), "")
}
