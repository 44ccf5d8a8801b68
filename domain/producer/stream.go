// Package producer is the agent's side of reliable ingress: it numbers a run's
// records, keeps them until the gateway has stored them, and falls back on a
// checkpoint where keeping them would cost too much. A seq names one record for
// good. Values are not safe for concurrent use.
package producer

import (
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/transcript"
)

const (
	// These bound both what waits to be sent and what waits for an ack.
	maxRecords = 2048
	maxBytes   = 1 << 20

	// A gateway acknowledges at once or closes the link. After this long, it
	// must be waiting for something that it had to turn down.
	ackPatience = 15 * time.Second
	// Gateways forget the cursor of a run that stays silent.
	heartbeatPeriod = time.Minute
	maxRejections   = 8

	// recoveredSeq is above anything that a run can have sent, so the numbering
	// need not be stored to end a run after a restart.
	recoveredSeq = 1 << 40
)

// Stream is one run's way to the gateway. Records get their number when they
// are first sent, so dropping unsent ones leaves no gap.
type Stream struct {
	waiting      [][]byte
	waitingBytes int
	debt         debt
	outcome      *transcript.Outcome

	flight []Record // numbered and not acknowledged
	sent   int      // how many of flight went out on this link
	next   uint64

	phase      phase
	lastNews   time.Time // of the last ack, or of a send that nothing preceded
	rejections int
}

// debt says whether a checkpoint is owed.
type debt int

const (
	owesNothing debt = iota
	owesCheckpoint
	owesEverything // deltas were dropped, so later ones are useless before the checkpoint
)

type phase int

const (
	flowing  phase = iota
	resuming       // waiting to hear where the gateway stands
	done
)

// New returns the stream of a run that starts now.
func New() *Stream { return &Stream{next: 1} }

// Recovered returns the stream of a run that an earlier process began. It
// sends only the terminal record.
func Recovered(outcome transcript.Outcome) *Stream {
	return &Stream{next: recoveredSeq, outcome: &outcome, debt: owesEverything}
}

// Add queues a delta.
func (s *Stream) Add(delta []byte) {
	if s.debt == owesEverything || s.phase == done {
		return
	}
	s.waiting, s.waitingBytes = append(s.waiting, delta), s.waitingBytes+len(delta)
	if len(s.waiting) > maxRecords || s.waitingBytes > maxBytes {
		s.dropWaiting()
	}
}

func (s *Stream) dropWaiting() { s.waiting, s.waitingBytes, s.debt = nil, 0, owesEverything }

// End queues the terminal record.
func (s *Stream) End(outcome transcript.Outcome) { s.outcome = &outcome }

// Done reports whether the gateway wants nothing more of the run.
func (s *Stream) Done() bool { return s.phase == done }

// Take returns the records to send now. project must return the run up to the
// last Add. Call it after every change, and every few seconds.
func (s *Stream) Take(now time.Time, project func() []byte) []Record {
	if s.phase == done {
		return nil
	}
	expectsAck := s.phase == resuming || s.sent > 0
	if expectsAck && now.Sub(s.lastNews) >= ackPatience {
		s.phase, s.sent = flowing, 0
	}
	if s.phase == resuming {
		return nil
	}
	if s.hasRoom() {
		s.number(now, project)
	}
	records := slices.Clone(s.flight[s.sent:])
	if s.sent == 0 && len(records) > 0 {
		s.lastNews = now
	}
	s.sent = len(s.flight)
	return records
}

func (s *Stream) hasRoom() bool {
	size := 0
	for _, record := range s.flight {
		size += len(record.Delta) + len(record.Projection)
	}
	return s.terminalSeq() == 0 && len(s.flight) < maxRecords && size < maxBytes
}

func (s *Stream) number(now time.Time, project func() []byte) {
	push := func(record Record) {
		record.Seq = s.next
		s.flight, s.next = append(s.flight, record), s.next+1
	}
	for _, delta := range s.waiting {
		push(Record{Delta: delta})
	}
	switch {
	case s.outcome != nil || s.debt != owesNothing:
		push(Record{Projection: project(), Outcome: s.outcome})
	case len(s.flight) == 0 && s.next > 1 && now.Sub(s.lastNews) >= heartbeatPeriod:
		push(Record{})
	}
	s.waiting, s.waitingBytes, s.debt = nil, 0, owesNothing
}

func (s *Stream) terminalSeq() uint64 {
	if n := len(s.flight); n > 0 && s.flight[n-1].Outcome != nil {
		return s.flight[n-1].Seq
	}
	return 0
}

// Reconnect starts over on a new link. If it returns true, the gateway must be
// sent the Resume, and the stream waits for the answer.
func (s *Stream) Reconnect(now time.Time) (Resume, bool) {
	if s.phase == done || s.next == 1 {
		return Resume{}, false
	}
	s.phase, s.sent, s.lastNews = resuming, 0, now
	resume := Resume{Next: s.next, Terminal: s.terminalSeq()}
	if len(s.flight) > 0 {
		resume.From, resume.Through = s.flight[0].Seq, s.next-1
	}
	return resume, true
}

// Acknowledge applies the gateway's answer. An ordinary one resends nothing.
func (s *Stream) Acknowledge(ack Ack, now time.Time) {
	if ack.Verdict == Rejected {
		s.rejections++
	}
	if s.phase == done || ack.TerminalCommitted || ack.Verdict == Refused || s.rejections > maxRejections {
		*s = Stream{phase: done}
		return
	}
	s.phase, s.lastNews = flowing, now
	stored := 0
	// Only TerminalCommitted releases the terminal record.
	for stored < len(s.flight) && s.flight[stored].Seq <= ack.Committed && s.flight[stored].Outcome == nil {
		stored++
	}
	s.forget(stored)
	if ack.Verdict == Continue {
		return
	}

	oldest := s.next - uint64(len(s.flight))
	projection := slices.IndexFunc(s.flight, func(r Record) bool { return r.Projection != nil })
	unbridgeable := ack.Committed+1 < oldest || ack.Verdict == Rejected
	switch {
	case unbridgeable && projection < 0:
		s.forget(len(s.flight))
		s.dropWaiting()
	case unbridgeable:
		s.forget(projection)
	case ack.Verdict == SendCheckpoint && projection < 0:
		s.debt = max(s.debt, owesCheckpoint)
	}
	if ack.Verdict == Replay {
		s.sent = 0
	}
}

func (s *Stream) forget(records int) {
	s.flight, s.sent = slices.Delete(s.flight, 0, records), max(0, s.sent-records)
}
