// Package subscriptions decides which viewer gets which event. Within an
// epoch a seq names one event for good. Values are not safe for concurrent use.
package subscriptions

import (
	"slices"

	"github.com/patchbay/patchbay/domain/journal"
)

// The size of a conversation's window.
const (
	MaxWindowEvents = 4096
	MaxWindowBytes  = 8 << 20
)

// keptWhateverTheSize spares a run's final content and the run_finished after it.
const keptWhateverTheSize = 2

// Window holds a conversation's newest events. Seq has no holes and never goes back.
type Window struct {
	events         []journal.Event
	bytes          int
	evictedThrough int64
}

// NewWindow takes over events, which must start at evictedThrough+1.
func NewWindow(evictedThrough int64, events []journal.Event) Window {
	w := Window{events: events, evictedThrough: evictedThrough}
	for _, e := range events {
		w.bytes += len(e.Payload)
	}
	return w
}

// LatestSeq is the seq of the last event ever appended.
func (w *Window) LatestSeq() int64 { return w.evictedThrough + int64(len(w.events)) }

// EvictedThrough is the highest seq that is gone.
func (w *Window) EvictedThrough() int64 { return w.evictedThrough }

// Bytes is the size of the retained payloads.
func (w *Window) Bytes() int { return w.bytes }

// Append adds the event whose seq is LatestSeq()+1, and evicts what no longer fits.
func (w *Window) Append(e journal.Event) {
	w.events = append(w.events, e)
	w.bytes += len(e.Payload)
	for len(w.events) > MaxWindowEvents || w.bytes > MaxWindowBytes && len(w.events) > keptWhateverTheSize {
		w.evictOldest()
	}
}

// Evict drops events from the start for as long as unwanted holds.
func (w *Window) Evict(unwanted func(journal.Event) bool) {
	for len(w.events) > 0 && unwanted(w.events[0]) {
		w.evictOldest()
	}
	if len(w.events) == 0 {
		w.events = nil
	}
}

func (w *Window) evictOldest() {
	w.bytes -= len(w.events[0].Payload)
	w.events[0] = journal.Event{}
	w.events = w.events[1:]
	w.evictedThrough++
}

// Cursor is where a viewer stopped. The zero value asks for all that is retained.
type Cursor struct {
	Epoch    string
	AfterSeq int64
	// Packed says that the viewer takes its replay merged and compressed.
	Packed bool
}

// Resolve returns the seq after which a viewer's replay starts, and whether
// that is a reset because its cursor cannot be honoured.
func (w *Window) Resolve(c Cursor, epoch string) (afterSeq int64, reset bool) {
	afterSeq = max(c.AfterSeq, 0)
	if c.Epoch != "" && c.Epoch != epoch || afterSeq > w.LatestSeq() || 0 < afterSeq && afterSeq < w.evictedThrough {
		return 0, true
	}
	return afterSeq, false
}

// After returns a copy of the retained events above seq.
func (w *Window) After(seq int64) []journal.Event {
	skip := min(max(seq-w.evictedThrough, 0), int64(len(w.events)))
	return slices.Clone(w.events[skip:])
}
