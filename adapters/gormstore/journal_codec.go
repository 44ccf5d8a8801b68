package gormstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
)

// The journal's blobs, format 1. Numbers are unsigned varints; text and bytes
// follow their length. Every blob ends with the CRC-32C of the rest, little-endian.
//
//	log row: change…
//	change:  agent, conversation, erase (0 or 1), evicted_through, events, count, (name, value)…
//	events:  count, (seq, Unix milliseconds, payload)…
//	chunk:   events
//	record:  its bytes

var (
	errJournalDamaged = errors.New("the journal is damaged")
	castagnoli        = crc32.MakeTable(crc32.Castagnoli)
)

func sealed(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

func unsealed(blob []byte) ([]byte, error) {
	end := len(blob) - crc32.Size
	if end < 0 || crc32.Checksum(blob[:end], castagnoli) != binary.LittleEndian.Uint32(blob[end:]) {
		return nil, fmt.Errorf("%w: a row fails its checksum", errJournalDamaged)
	}
	return blob[:end], nil
}

func appendSized[T ~string | []byte](out []byte, value T) []byte {
	return append(binary.AppendUvarint(out, uint64(len(value))), value...)
}

func appendEvents(out []byte, events []journal.Event) []byte {
	out = binary.AppendUvarint(out, uint64(len(events)))
	for _, e := range events {
		out = binary.AppendUvarint(binary.AppendUvarint(out, uint64(e.Seq)), uint64(e.AtMilli))
		out = appendSized(out, e.Payload)
	}
	return out
}

func appendChanges(out []byte, changes []journal.Change) []byte {
	for i := range changes {
		c := &changes[i]
		var erase byte
		if c.Erase {
			erase = 1
		}
		out = append(appendSized(appendSized(out, c.Agent), c.Conversation), erase)
		out = appendEvents(binary.AppendUvarint(out, uint64(c.EvictedThrough)), c.Events)
		out = binary.AppendUvarint(out, uint64(len(c.Records)))
		for _, r := range c.Records {
			out = appendSized(appendSized(out, r.Name), r.Value)
		}
	}
	return out
}

// blobReader stops at its first error, and then yields zeros.
type blobReader struct {
	rest []byte
	err  error
}

func newBlobReader(blob []byte) *blobReader {
	rest, err := unsealed(blob)
	return &blobReader{rest, err}
}

func (r *blobReader) fail() {
	if r.err == nil {
		r.rest, r.err = nil, fmt.Errorf("%w: a row is cut short", errJournalDamaged)
	}
}

func (r *blobReader) number() int64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return int64(n)
}

// length reads a size or a count, neither of which can exceed the bytes that are left.
func (r *blobReader) length() int {
	n := r.number()
	if n < 0 || n > int64(len(r.rest)) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *blobReader) sized() []byte {
	n := r.length()
	value := r.rest[:n]
	r.rest = r.rest[n:]
	return value
}

// events copies the payloads, so that one retained event does not pin the rest of a row in memory.
func (r *blobReader) events() []journal.Event {
	const leastBytes = 3 // of one event
	count := r.length()
	if count == 0 {
		return nil
	}
	events := make([]journal.Event, 0, min(count, len(r.rest)/leastBytes))
	for ; count > 0 && r.err == nil; count-- {
		events = append(events, journal.Event{Seq: r.number(), AtMilli: r.number(), Payload: bytes.Clone(r.sized())})
	}
	return events
}

func readEvents(blob []byte) ([]journal.Event, error) {
	r := newBlobReader(blob)
	events := r.events()
	return events, r.err
}

func readChanges(blob []byte, visit func(journal.Change)) error {
	r := newBlobReader(blob)
	for len(r.rest) > 0 {
		c := journal.Change{Key: journal.Key{Agent: agents.ID(r.sized()), Conversation: string(r.sized())}}
		c.Erase, c.EvictedThrough, c.Events = r.number() == 1, r.number(), r.events()
		for range r.length() {
			c.Records = append(c.Records, journal.Record{Name: string(r.sized()), Value: r.sized()})
		}
		if r.err == nil {
			visit(c)
		}
	}
	return r.err
}
