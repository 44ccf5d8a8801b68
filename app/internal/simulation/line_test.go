//go:build !race

package simulation

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/producer"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

const agentID agents.ID = "laptop"

// line is one link of the agent. It stands in for the WebSocket adapters at both ends.
type line struct {
	*world
	outbox     *memory.Outbox
	link       *ports.AgentLink
	disconnect func() // nil once the link has ended
	up, down   []any  // frames on their way
}

type (
	ping string
	pong string
)

// tap shows the model each acknowledgement at the moment that it is sent.
type tap struct {
	*memory.Outbox
	model *model
}

func (t tap) Send(m *ports.Message) error {
	err := t.Outbox.Send(m)
	if ack, ok := m.Body.(runs.Ack); ok && err == nil {
		t.model.acknowledged(ack)
	}
	return err
}

// dial opens a new link. If the old one is alive, the gateway may still read some of it.
func (w *world) dial() {
	l, old := &line{world: w, outbox: memory.NewOutbox(0)}, w.line
	l.link = &ports.AgentLink{Presence: agents.Presence{Agent: agentID, Reliable: true}, Outbox: tap{l.outbox, w.model}, Heard: time.Now, Chatted: time.Now}
	connected := make(chan func(), 1)
	go func() { connected <- w.gateway.presence.Connect(l.link) }()
	if synctest.Wait(); old != nil && old.disconnect != nil {
		old.gather()
		for _, frame := range old.up[:w.random.IntN(len(old.up)+1)] {
			old.toGateway(frame)
		}
		old.cut()
	}
	l.disconnect, w.line = <-connected, l
	w.agent.feed.Connect()
}

func (l *line) cut() {
	if l.disconnect != nil {
		l.outbox.Close(ports.CloseSilent)
		l.disconnect()
		l.disconnect, l.up, l.down = nil, nil, nil
	}
}

func (l *line) ended() bool {
	if l.outbox.Reason() != (ports.CloseReason{}) {
		l.cut()
	}
	return l.disconnect == nil
}

// gather puts on the line what both ends have to send.
func (l *line) gather() {
	for m, err := l.outbox.Receive(l.polling); err == nil; m, err = l.outbox.Receive(l.polling) {
		if m.Body == (ports.Ping{}) {
			l.down = append(l.down, ping(m.RequestID))
		} else {
			l.down = append(l.down, m.Body)
		}
	}
	reports, _ := l.agent.feed.Next(l.polling)
	for _, r := range reports {
		switch {
		case r.Status != nil:
			l.up = append(l.up, *r.Status)
		case r.Control != nil:
			l.up = append(l.up, *r.Control)
		case r.Batch != nil:
			l.up = append(l.up, l.split(*r.Batch)...)
		}
		for _, resume := range r.Resume {
			l.up = append(l.up, resume)
		}
	}
}

// split cuts a batch at random, and before each projection, as the agent's link does.
func (l *line) split(whole producer.Batch) (frames []any) {
	for rest := whole.Records; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Projection == nil && l.random.IntN(3) > 0 {
			n++
		}
		whole.Records, rest = rest[:n], rest[n:]
		frames = append(frames, whole)
	}
	return frames
}

func (l *line) carryUp() bool   { return l.carry(&l.up, l.toGateway) }
func (l *line) carryDown() bool { return l.carry(&l.down, l.toAgent) }

func (l *line) carry(frames *[]any, arrive func(any)) bool {
	if l.ended() {
		return false
	}
	if len(*frames) == 0 {
		l.gather()
	}
	if len(*frames) == 0 {
		return false
	}
	frame := (*frames)[0]
	*frames = (*frames)[1:]
	arrive(frame)
	return true
}

// meddle picks a frame on its way in either direction.
func (l *line) meddle(change func(frames []any, at int) []any) {
	if l.ended() {
		return
	}
	l.gather()
	if frames := pick(l.world, []*[]any{&l.up, &l.up, &l.down}); len(*frames) > 0 {
		at := l.random.IntN(len(*frames))
		l.note("  that is", (*frames)[at])
		*frames = change(*frames, at)
	}
}

func (l *line) drop() {
	l.meddle(func(frames []any, at int) []any { return slices.Delete(frames, at, at+1) })
}

func (l *line) repeat() {
	l.meddle(func(frames []any, at int) []any {
		if keepsItsPlace(frames[at]) {
			return slices.Insert(frames, at, frames[at])
		}
		return append(frames, frames[at])
	})
}

func (l *line) delay() {
	l.meddle(func(frames []any, at int) []any {
		if frame := frames[at]; !keepsItsPlace(frame) {
			return append(slices.Delete(frames, at, at+1), frame)
		}
		return frames
	})
}

// keepsItsPlace holds for the frames that have no number, and so rely on a link's order.
func keepsItsPlace(frame any) bool {
	switch frame.(type) {
	case producer.Control, producer.Status:
		return true
	}
	return false
}

func (l *line) toGateway(frame any) {
	l.note("  up", frame)
	switch g := l.gateway; f := frame.(type) {
	case pong:
		g.presence.Answer(l.link, string(f), ports.Reply{Pong: true})
	case producer.Control:
		g.Signal(agentID, f.RunID, f.ConversationID, runs.Control{RunID: f.RunID, Kind: string(f.Step), ErrorCode: f.Code, Reliable: true})
	case producer.Resume:
		g.Resume(agentID, runs.Resume{Origin: runs.Origin{RunID: f.RunID, Conversation: f.ConversationID}, ReplayFrom: f.From, ReplayThrough: f.Through, NextSeq: f.Next})
	case producer.Batch:
		batch := runs.Batch{Origin: runs.Origin{RunID: f.RunID, Conversation: f.ConversationID}, FirstSeq: f.Records[0].Seq}
		for _, r := range f.Records {
			batch.Records = append(batch.Records, record(r))
		}
		g.Batch(agentID, batch)
	case producer.Status:
		report := runs.Report{Active: map[string]bool{}, Finished: map[string]runs.Ending{}}
		for _, r := range f.Active {
			report.Active[r.RunID] = true
		}
		for _, r := range f.Finished {
			report.Finished[r.RunID] = runs.Ending{Status: string(r.Outcome.State), ErrorCode: r.Outcome.Code}
		}
		g.Report(agentID, report)
		g.presence.Report(l.link, agents.Runtime{})
	}
}

func record(r producer.Record) runs.Record {
	switch {
	case r.Delta != nil:
		return runs.DeltaRecord(r.Delta, "")
	case r.Projection == nil:
		return runs.HeartbeatRecord()
	}
	sum, unpacked := sha256.Sum256(r.Projection), func(plain []byte) ([]byte, error) { return plain, nil }
	p := runs.PackedProjection{
		CoversThrough: r.Seq - 1, Revision: r.Seq, Compressed: r.Projection, PlainBytes: uint64(len(r.Projection)),
		SHA256: hex.EncodeToString(sum[:]), Complete: r.Outcome != nil,
	}
	if r.Outcome == nil {
		return runs.CheckpointRecord(p, unpacked)
	}
	return runs.TerminalRecord(p, runs.Ending{Status: string(r.Outcome.State), ErrorCode: r.Outcome.Code}, unpacked)
}

func (l *line) toAgent(frame any) {
	l.note("  down", frame)
	switch f := frame.(type) {
	case ping:
		l.up = append(l.up, pong(f))
	case runs.Order:
		l.agent.obey(f)
	case runs.Ack:
		ack := producer.Ack{RunID: f.RunID, Committed: f.Through, TerminalCommitted: f.TerminalCommitted}
		switch {
		case f.Action == runs.Rejected:
			// Only a run that was reported whole, and then again from history, may be turned down.
			l.check(f.TerminalCommitted, "a good record was rejected: %+v", f)
		case f.Action == runs.Replay:
			ack.Verdict = producer.Replay
		case f.Action == runs.SendCheckpoint, f.Code == "checkpoint_required":
			ack.Verdict = producer.SendCheckpoint
		}
		_ = l.agent.feed.Acknowledge(l.polling, ack)
	}
}

func describe(detail any) string {
	switch d := detail.(type) {
	case string:
		return d
	case producer.Batch:
		last := d.Records[len(d.Records)-1]
		return fmt.Sprintf("batch %s %d-%d projection:%t %v", d.RunID, d.Records[0].Seq, last.Seq, last.Projection != nil, last.Outcome)
	case runs.Order:
		return fmt.Sprintf("order %s cancel:%t", d.RunID, d.Command == nil)
	case producer.Status:
		return fmt.Sprintf("status: %d active, %d finished", len(d.Active), len(d.Finished))
	}
	return fmt.Sprintf("%T %+[1]v", detail)
}
