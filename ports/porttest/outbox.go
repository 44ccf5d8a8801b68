package porttest

import (
	"errors"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// Received is what a viewer got: an event, a reset, a receipt, or the end of its link.
type Received struct {
	Conversation string
	Seq          int64
	Reset        bool
	Accepted     bool
	Closed       ports.CloseReason
}

// Outbox checks a viewer's outbox. open returns one that lets maxEventBytes of
// chat events wait, and a function that reads its peer's next message. The peer reads nothing otherwise.
func Outbox(t *testing.T, open func(t *testing.T, maxEventBytes int) (out ports.Outbox, receive func() Received)) {
	const limit = 1 << 20
	payload := make([]byte, 32<<10)
	event := func(conversation string, seq int64) *ports.Message {
		return &ports.Message{Agent: "a", Body: ports.ChatEvents{Conversation: conversation, Events: []journal.Event{{Seq: seq, Payload: payload}}}}
	}
	// fill sends until the outbox refuses and keeps refusing, and returns how many events it took.
	fill := func(t *testing.T, out ports.Outbox, conversation func(seq int64) string) (sent int64) {
		for refusals := 0; refusals < 50; {
			switch err := out.Send(event(conversation(sent+1), sent+1)); {
			case errors.Is(err, ports.ErrFull):
				refusals++
				time.Sleep(time.Millisecond) // a socket's buffers may still be taking bytes
			case err != nil || sent > 10_000:
				t.Fatalf("after %d events: %v, want %v", sent, err, ports.ErrFull)
			default:
				sent, refusals = sent+1, 0
			}
		}
		return sent
	}

	t.Run("a receipt overtakes a backlog, which stays whole and in order", func(t *testing.T) {
		out, receive := open(t, limit)
		sent := fill(t, out, func(int64) string { return "c" })
		must(t, out.Send(&ports.Message{Agent: "a", RequestID: "r", Body: ports.ChatAccepted{Receipt: runs.Receipt{RunID: "R"}}}))
		accepted := false
		for seq := int64(1); seq <= sent; {
			if got := receive(); got.Accepted {
				accepted = true
			} else {
				equal(t, got, Received{Conversation: "c", Seq: seq})
				seq++
			}
		}
		equal(t, accepted, true)
		must(t, out.Send(event("c", sent+1)))
	})

	t.Run("a reset withdraws only its own conversation", func(t *testing.T) {
		out, receive := open(t, limit)
		conversation := func(seq int64) string { return []string{"kept", "reset"}[seq%2] }
		sent := fill(t, out, conversation)
		must(t, out.Send(&ports.Message{Agent: "a", Body: ports.ChatReset{Conversation: "reset"}}))
		must(t, out.Send(event("last", 1)))
		kept, wasReset := int64(0), false
		for got := receive(); got.Conversation != "last"; got = receive() {
			switch {
			case got.Reset:
				wasReset = true
			case got.Conversation == "kept":
				kept++
			case wasReset || got.Closed.Code != 0:
				t.Fatalf("got %+v after the reset", got)
			}
		}
		equal(t, []any{kept, wasReset}, []any{sent / 2, true})
	})

	t.Run("an expired message is skipped and a written one is reported", func(t *testing.T) {
		out, receive := open(t, limit)
		late, due, written := event("c", 1), event("c", 2), make(chan int, 2)
		late.Expires, late.Written = time.Now().Add(-time.Second), func() { written <- 1 }
		due.Expires, due.Written = time.Now().Add(time.Hour), func() { written <- 2 }
		must(t, errors.Join(out.Send(late), out.Send(due)))
		equal(t, receive().Seq, 2)
		equal(t, <-written, 2)
	})

	t.Run("closing sends what is queued and the first reason", func(t *testing.T) {
		out, receive := open(t, limit)
		must(t, out.Send(event("c", 1)))
		out.Close(ports.CloseReplaced)
		out.Close(ports.CloseShutdown)
		expectError(t, out.Send(event("c", 2)), ports.ErrClosed)
		equal(t, []Received{receive(), receive()}, []Received{{Conversation: "c", Seq: 1}, {Closed: ports.CloseReplaced}})
	})
}
