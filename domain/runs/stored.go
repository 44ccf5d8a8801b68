package runs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/subscriptions"
)

// The names of a stream's records. They are part of the journal's format.
const (
	runRecord      = "run/"     // + run id: a run, as JSON
	cursorRecord   = "cursor/"  // + run id: its ingress cursor, as JSON
	receiptRecord  = "receipt/" // + idempotency key: a Receipt, as JSON, in the agent's own stream
	snapshotRecord = "snapshot" // a Snapshot as one line of JSON, then its entries
	workdirRecord  = "workdir"  // the last known folder, as text
)

func (c *Conversation) store(name string, value []byte) {
	c.out.Change.Records = append(c.out.Change.Records, journal.Record{Name: name, Value: value})
}

func (c *Conversation) storeRuns() {
	for _, r := range c.runs {
		if r.dirty {
			if r.Prompt != promptHeld && (!r.Unheard || r.State.ended()) {
				r.Command, r.Unheard = nil, false
			}
			r.dirty = false
			c.store(runRecord+r.ID, encode(r))
			c.list(r)
		}
		if r.cursor != nil && r.cursor.dirty {
			r.cursor.dirty = false
			c.store(cursorRecord+r.ID, encode(r.cursor))
		}
	}
}

// keepSnapshot replaces the snapshot, which is never modified afterwards.
func (c *Conversation) keepSnapshot(s *Snapshot) {
	switch {
	case s != nil:
		c.store(snapshotRecord, append(append(encode(s), '\n'), s.Entries...))
	case c.snapshot != nil:
		c.store(snapshotRecord, nil)
	}
	c.snapshot = s
}

// Restore rebuilds a conversation from its stream, and takes over the stream's events.
func Restore(key journal.Key, stream *journal.Stream, timeouts Timeouts) (*Conversation, error) {
	c := NewConversation(key, 0, timeouts)
	c.workdir = string(stream.Records[workdirRecord])
	if !c.holdsDrafts() {
		c.window = subscriptions.NewWindow(stream.EvictedThrough, stream.Events)
	}
	if n := len(stream.Events); n > 0 {
		c.touchedAt = time.UnixMilli(stream.Events[n-1].AtMilli)
	}
	for name := range stream.Records {
		if id, ok := strings.CutPrefix(name, runRecord); ok {
			if err := c.restoreRun(stream.Records[name], stream.Records[cursorRecord+id]); err != nil {
				return nil, fmt.Errorf("read run %s: %w", id, err)
			}
		}
	}
	slices.SortFunc(c.runs, func(a, b *run) int { return cmp.Or(cmp.Compare(a.ChangedAt, b.ChangedAt), cmp.Compare(a.ID, b.ID)) })
	if header, entries, ok := bytes.Cut(stream.Records[snapshotRecord], []byte("\n")); ok {
		c.snapshot = &Snapshot{Entries: string(entries)}
		if err := json.Unmarshal(header, c.snapshot); err != nil {
			return nil, fmt.Errorf("read the snapshot: %w", err)
		}
	}
	c.restoreGrowth()
	return c, nil
}

func (c *Conversation) restoreRun(stored, storedCursor []byte) error {
	r := new(run)
	if err := json.Unmarshal(stored, r); err != nil {
		return err
	}
	if storedCursor != nil {
		if err := json.Unmarshal(storedCursor, &r.cursor); err != nil {
			return err
		}
	}
	r.listed = c.entry(r)
	if c.runs = append(c.runs, r); r.State.current() {
		c.current = r
	}
	return nil
}

func (c *Conversation) restoreGrowth() {
	r := c.current
	if r == nil || !r.Started {
		return
	}
	covered := r.StartedSeq - 1
	if c.snapshot != nil {
		covered = c.snapshot.AsOfSeq
	}
	r.wantsContent = r.Incomplete || covered < c.window.EvictedThrough()
	for _, e := range c.window.After(covered) {
		r.grow(len(e.Payload))
	}
}
