package runs

import (
	"math"
	"slices"

	"github.com/patchbay/patchbay/domain/subscriptions"
)

type recordKind uint8

const (
	recordEmpty recordKind = iota
	recordHeartbeat
	recordDelta
	recordCheckpoint
	recordTerminal
)

// Record is one numbered item of a run. Its constructors do the costly checks,
// so that they happen before a conversation is locked. The zero value is an empty record.
type Record struct {
	kind       recordKind
	fault      *Fault
	delta      delta
	projection *projection
	ending     *Ending
}

// HeartbeatRecord is a sign of life.
func HeartbeatRecord() Record { return Record{kind: recordHeartbeat} }

func faulty(code, message string) Record {
	return Record{kind: recordDelta, fault: &Fault{code, message}}
}

// gapState is what has been asked for since the cursor last moved.
type gapState uint8

const (
	noGap gapState = iota
	replayAsked
	checkpointAsked
)

// cursor is how far a run's records have been taken. Its JSON form is stored in the journal.
type cursor struct {
	Through  uint64 `json:"through"`
	Terminal bool   `json:"terminal,omitempty"` // the record at Through is the terminal
	// Revision and Hash are those of the last projection.
	Revision uint64 `json:"revision,omitempty"`
	Hash     string `json:"hash,omitempty"`

	gap   gapState
	dirty bool
}

// growth is how much a run has added to the window since its start or last checkpoint.
type growth struct{ events, bytes int }

// grow asks for a checkpoint when three quarters of the window are used, and
// again after each further quarter, so a late viewer never gets a tail without a head.
func (r *run) grow(bytes int) {
	r.growth.events++
	r.growth.bytes += bytes
	if r.growth.events >= subscriptions.MaxWindowEvents*3/4 || r.growth.bytes >= subscriptions.MaxWindowBytes*3/4 {
		r.wantsContent = true
		r.growth = growth{min(r.growth.events, subscriptions.MaxWindowEvents/2), min(r.growth.bytes, subscriptions.MaxWindowBytes/2)}
	}
}

// Through is the last record of a run that has been taken.
func (c *Conversation) Through(runID string) uint64 {
	if r := c.find(runID); r != nil && r.cursor != nil {
		return r.cursor.Through
	}
	return 0
}

// openCursor gives r a cursor, and reports whether it had none.
func (r *run) openCursor() (isNew bool) {
	if isNew = r.cursor == nil; isNew {
		r.cursor = &cursor{dirty: true}
	}
	return isNew
}

// Batch is consecutive records of one run.
type Batch struct {
	Origin
	FirstSeq uint64
	Records  []Record
	// Fault is set if the batch was refused before its records were read.
	Fault *Fault
}

func (b Batch) has(kind recordKind) bool {
	return slices.ContainsFunc(b.Records, func(r Record) bool { return r.kind == kind })
}

func (b Batch) bytes() (n int) {
	for _, r := range b.Records {
		if n += len(r.delta.members); r.projection != nil {
			n += len(r.projection.members)
		}
	}
	return n
}

func (b Batch) malformed() *Fault {
	switch {
	case b.Fault != nil:
		return b.Fault
	case b.FirstSeq == 0 || len(b.Records) == 0:
		return &Fault{"invalid_batch", "a batch needs first_seq and at least one record"}
	case b.FirstSeq > math.MaxUint64-uint64(len(b.Records)):
		return &Fault{"sequence_overflow", "the batch's last seq is too large"}
	}
	return nil
}

func (b Batch) apply(c *Conversation) {
	if fault := b.malformed(); fault != nil {
		c.ack(b.Origin, Rejected, *fault)
		return
	}
	r := c.heardOf(b.RunID)
	if r == nil {
		c.ack(b.Origin, Rejected, tooManyRuns)
		return
	}
	if r != c.current && c.hold(r, b, b.has(recordDelta) || b.has(recordCheckpoint)) {
		return
	}
	action, fault := b.ingest(c, r)
	c.ack(b.Origin, action, fault)
}

func (b Batch) ingest(c *Conversation, r *run) (Action, Fault) {
	isNew, cur := r.openCursor(), r.cursor
	last := b.FirstSeq + uint64(len(b.Records)) - 1
	var skip int
	switch {
	case last <= cur.Through:
		if end := b.Records[len(b.Records)-1]; cur.Terminal && last == cur.Through && (end.kind != recordTerminal || end.projection.hash != cur.Hash) {
			return Rejected, Fault{"conflicting_terminal", "the run has another terminal record at this seq"}
		}
		return Continue, Fault{}
	case b.FirstSeq <= cur.Through+1 || cur.Terminal:
		skip = int(max(cur.Through+1, b.FirstSeq) - b.FirstSeq)
	default:
		// A projection holds everything before it, so it bridges the gap.
		if skip = slices.IndexFunc(b.Records, func(r Record) bool { return r.projection != nil }); skip < 0 {
			return cur.answerGap(isNew)
		}
		if b.Records[skip].projection.coversThrough < b.FirstSeq+uint64(skip)-1 {
			return Rejected, Fault{"checkpoint_does_not_cover_gap", "covers_through_seq leaves records out"}
		}
	}
	for i, record := range b.Records[skip:] {
		if fault := c.take(r, record, b.FirstSeq+uint64(skip+i)); fault != nil {
			return Rejected, *fault
		}
	}
	return Continue, Fault{}
}

func (cur *cursor) answerGap(isNew bool) (Action, Fault) {
	if isNew || cur.gap != noGap {
		return SendCheckpoint, checkpointRequired
	}
	cur.gap = replayAsked
	return Replay, sequenceGap
}

// take applies the record numbered seq. Records of a run that the gateway has
// given up on are taken too, or the agent would send them for ever.
func (c *Conversation) take(r *run, record Record, seq uint64) *Fault {
	cur := r.cursor
	switch {
	case cur.Terminal:
		return &Fault{"terminal_already_committed", "the run has ended"}
	case record.fault != nil:
		return record.fault
	case record.kind == recordEmpty:
		return &Fault{"invalid_record", "the record is empty"}
	}
	if p := record.projection; p != nil {
		if fault := p.follows(cur, seq); fault != nil {
			return fault
		}
		cur.Revision, cur.Hash = p.revision, p.hash
	}
	cur.Through, cur.Terminal, cur.gap, cur.dirty = seq, record.kind == recordTerminal, noGap, true
	switch record.kind {
	case recordDelta:
		if c.start(r) {
			c.publish(r, record.delta)
		} else if !r.Incomplete {
			r.Incomplete, r.dirty = true, true
		}
	case recordCheckpoint:
		c.out.Checkpoints++
		if r.State != lost && c.start(r) || c.current == nil {
			c.showContent(r, record.projection, false)
		}
	case recordTerminal:
		c.out.Terminals++
		c.takeTerminal(r, record)
	}
	return nil
}

func (c *Conversation) takeTerminal(r *run, record Record) {
	// A prompt that has yet to start steps aside for an answer that viewers are waiting for.
	before := c.current
	if before == nil || before == r || r.Key != "" || r.Started {
		c.start(r)
	}
	if c.current == nil || c.current == r {
		c.showContent(r, record.projection, true)
	}
	c.finish(r, *record.ending)
	c.move(r, finished) // whatever its error code, nothing follows a terminal
	if before != nil {
		c.enqueue(before)
	}
}
