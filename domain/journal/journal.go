// Package journal defines what the gateway stores of chat: for each
// conversation, a run of consecutive events and some named records.
package journal

import (
	"maps"
	"slices"

	"github.com/patchbay/patchbay/domain/agents"
)

// Key names a stream. An empty Conversation holds what belongs to the agent as a whole.
type Key struct {
	Agent        agents.ID
	Conversation string
}

// Event is one entry of a conversation. Its Payload is shared and never modified.
type Event struct {
	Seq     int64
	AtMilli int64
	Payload []byte
}

// Record is a named piece of state. An empty Value deletes it.
type Record struct {
	Name  string
	Value []byte
}

// Change is one step of one stream.
type Change struct {
	Key
	// Erase forgets the whole stream before the rest applies.
	Erase   bool
	Events  []Event
	Records []Record
	// EvictedThrough drops the events up to this seq. It never lowers the stream's own.
	EvictedThrough int64
}

// Empty reports whether storing c would do nothing.
func (c *Change) Empty() bool {
	return !c.Erase && len(c.Events) == 0 && len(c.Records) == 0 && c.EvictedThrough == 0
}

// Bytes is the size of what c carries.
func (c *Change) Bytes() (n int) {
	for _, e := range c.Events {
		n += len(e.Payload)
	}
	for _, r := range c.Records {
		n += len(r.Name) + len(r.Value)
	}
	return n
}

// Stream is the sum of a key's changes. Its events start at EvictedThrough+1.
type Stream struct {
	EvictedThrough int64
	Events         []Event
	Records        map[string][]byte
}

// Apply adds one change.
func (s *Stream) Apply(c Change) {
	if c.Erase {
		*s = Stream{}
	}
	s.EvictedThrough = max(s.EvictedThrough, c.EvictedThrough)
	s.Events = After(append(s.Events, c.Events...), s.EvictedThrough)
	for _, r := range c.Records {
		switch {
		case len(r.Value) == 0:
			delete(s.Records, r.Name)
		case s.Records == nil:
			s.Records = map[string][]byte{r.Name: r.Value}
		default:
			s.Records[r.Name] = r.Value
		}
	}
}

// Empty reports whether s holds nothing, not even a last seq.
func (s *Stream) Empty() bool {
	return s.EvictedThrough == 0 && len(s.Events) == 0 && len(s.Records) == 0
}

// Clone returns a copy that later changes to s leave alone.
func (s *Stream) Clone() *Stream {
	return &Stream{s.EvictedThrough, slices.Clone(s.Events), maps.Clone(s.Records)}
}

// After returns the tail of events whose seq is above seq.
func After(events []Event, seq int64) []Event {
	for len(events) > 0 && events[0].Seq <= seq {
		events = events[1:]
	}
	return events
}

// Contents is a whole journal.
type Contents struct {
	// Epoch changes only when stored events may have been lost.
	Epoch string
	// SeqFloor is above every seq of earlier epochs. New conversations start after it.
	SeqFloor int64
	Streams  map[Key]*Stream
}

// Apply adds one change to the stream that it names.
func (c *Contents) Apply(change Change) {
	stream := c.Streams[change.Key]
	if stream == nil {
		stream = new(Stream)
		c.Streams[change.Key] = stream
	}
	if stream.Apply(change); stream.Empty() {
		delete(c.Streams, change.Key)
	}
}
