package producer

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/transcript"
)

var (
	start     = time.Unix(1000, 0)
	completed = transcript.Outcome{State: transcript.Completed}
)

// world is a stream, a gateway's cursor, and the link between them.
type world struct {
	t      *testing.T
	stream *Stream
	now    time.Time
	said   string
	named  map[uint64]Record

	records []Record
	acks    []Ack

	committed uint64
	shown     string
	ended     bool
}

func (w *world) send() {
	for _, record := range w.stream.Take(w.now, func() []byte { return []byte(w.said) }) {
		if earlier, ok := w.named[record.Seq]; ok && !reflect.DeepEqual(earlier, record) {
			w.t.Fatalf("seq %d names two records", record.Seq)
		}
		w.named[record.Seq], w.records = record, append(w.records, record)
	}
}

func (w *world) ack(verdict Verdict) {
	w.acks = append(w.acks, Ack{Committed: w.committed, TerminalCommitted: w.ended, Verdict: verdict})
}

func (w *world) receive() {
	if len(w.records) == 0 {
		return
	}
	record := w.records[0]
	w.records = w.records[1:]
	switch {
	case record.Seq <= w.committed:
	case record.Projection != nil:
		w.committed, w.shown, w.ended = record.Seq, string(record.Projection), record.Outcome != nil
	case record.Seq == w.committed+1:
		w.committed, w.shown = record.Seq, w.shown+string(record.Delta)
	default:
		w.ack(SendCheckpoint)
		return
	}
	if w.ack(Continue); !strings.HasPrefix(w.said, w.shown) {
		w.t.Fatalf("after seq %d the gateway shows what was not said", record.Seq)
	}
}

func (w *world) hear() {
	for _, ack := range w.acks {
		w.stream.Acknowledge(ack, w.now)
	}
	w.acks = nil
}

func (w *world) reconnect() {
	w.records, w.acks = nil, nil
	switch resume, ok := w.stream.Reconnect(w.now); {
	case !ok:
	case w.ended || w.committed+1 >= resume.Next:
		w.ack(Continue)
	case resume.From > 0 && resume.From <= w.committed+1:
		w.ack(Replay)
	default:
		w.ack(SendCheckpoint)
	}
}

func (w *world) say(text string) {
	w.said += text
	w.stream.Add([]byte(text))
}

// settle lets a sound link run dry. No time passes, so nothing may depend on a timeout.
func (w *world) settle() {
	for range 5 {
		w.hear()
		for w.send(); len(w.records) > 0; {
			w.receive()
		}
	}
	if w.shown != w.said {
		w.t.Fatalf("got %d bytes at the gateway, want %d", len(w.shown), len(w.said))
	}
}

func TestGatewayGetsTheWholeRunWhateverTheLinkDoes(t *testing.T) {
	flood := strings.Repeat("x", maxBytes/2)
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			w := &world{t: t, stream: New(), now: start, named: map[uint64]Record{}}
			w.say("go ")
			for i := range 80 {
				switch n := random.IntN(100); {
				case n < 30:
					w.say(fmt.Sprint(i, " "))
				case n < 34 && seed%10 == 0:
					w.say(flood)
				case n < 55:
					w.send()
				case n < 80:
					w.receive()
				case n < 90:
					w.hear()
				case n < 93:
					w.now = w.now.Add(heartbeatPeriod)
				case n < 98:
					w.reconnect()
				default: // a gateway without its journal
					w.committed, w.shown = 0, ""
					w.reconnect()
				}
			}
			w.settle()
			w.stream.End(completed)
			if w.settle(); !w.ended || !w.stream.Done() {
				t.Fatalf("got ended=%v and done=%v, want both", w.ended, w.stream.Done())
			}
		})
	}
}

func take(s *Stream, after time.Duration) (kinds string) {
	for _, record := range s.Take(start.Add(after), func() []byte { return []byte("[]") }) {
		switch {
		case record.Outcome != nil:
			kinds += "terminal "
		case record.Projection != nil:
			kinds += "checkpoint "
		case record.Delta != nil:
			kinds += "delta "
		default:
			kinds += "heartbeat "
		}
	}
	return strings.TrimSpace(kinds)
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got %.80q, want %q", got, want)
	}
}

func TestSilenceBringsAResendAndThenHeartbeats(t *testing.T) {
	s := New()
	s.Add([]byte("a"))
	expect(t, take(s, 0), "delta")
	expect(t, take(s, ackPatience-1), "")
	expect(t, take(s, ackPatience), "delta")
	s.Acknowledge(Ack{Committed: 1}, start.Add(ackPatience))
	expect(t, take(s, ackPatience+heartbeatPeriod-1), "")
	expect(t, take(s, ackPatience+heartbeatPeriod), "heartbeat")
}

func TestBacklogBecomesOneCheckpoint(t *testing.T) {
	s := New()
	for range maxRecords + 9 {
		s.Add([]byte("a"))
	}
	expect(t, take(s, 0), "checkpoint")
}

func TestRecoveredRunSendsOnlyItsEndUntilItIsRefused(t *testing.T) {
	s := Recovered(completed)
	expect(t, take(s, 0), "terminal")
	s.Acknowledge(Ack{Committed: recoveredSeq}, start)
	expect(t, take(s, ackPatience), "terminal")
	s.Acknowledge(Ack{Verdict: Refused}, start)
	expect(t, take(s, time.Hour), "")
}

// LiveAgent's gateway lets a projection bridge a gap only if nothing precedes it.
func TestDeltasBeyondAGapAreNotSentAgain(t *testing.T) {
	s := New()
	s.Add([]byte("a"))
	s.Add([]byte("b"))
	s.End(completed)
	expect(t, take(s, 0), "delta delta terminal")
	s.Acknowledge(Ack{Committed: 1}, start)
	s.Reconnect(start)
	s.Acknowledge(Ack{Verdict: SendCheckpoint}, start)
	expect(t, take(s, 0), "terminal")
}
