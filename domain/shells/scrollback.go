package shells

import "time"

const (
	// ScrollbackBytes is how much of a session's output is kept.
	ScrollbackBytes      = 1 << 20
	defaultSnapshotBytes = 256 << 10
)

// Scrollback is a ring of a session's latest output. It grows as it fills. The zero value is empty.
type Scrollback struct {
	ring []byte // the byte at offset n is at n % ScrollbackBytes
	end  uint64
}

// Append adds output, and forgets the oldest beyond the limit.
func (s *Scrollback) Append(data []byte) {
	fits := min(len(data), ScrollbackBytes-len(s.ring))
	s.ring, s.end = append(s.ring, data[:fits]...), s.end+uint64(fits)
	for data = data[fits:]; len(data) > 0; {
		n := copy(s.ring[s.end%ScrollbackBytes:], data)
		data, s.end = data[n:], s.end+uint64(n)
	}
}

// End is the offset of the next byte.
func (s *Scrollback) End() uint64 { return s.end }

// From copies up to maxBytes from an offset on, or from the oldest byte kept if that is later.
func (s *Scrollback) From(offset uint64, maxBytes int) (start uint64, data []byte) {
	start = min(max(offset, s.end-uint64(len(s.ring))), s.end)
	data = make([]byte, min(s.end-start, uint64(maxBytes)))
	n := copy(data, s.ring[start%ScrollbackBytes:])
	copy(data[n:], s.ring)
	return start, data
}

// Last copies the latest maxBytes. Zero means the default.
func (s *Scrollback) Last(maxBytes int) (start uint64, data []byte) {
	if maxBytes <= 0 {
		maxBytes = defaultSnapshotBytes
	}
	return s.From(s.end-min(s.end, uint64(maxBytes)), maxBytes)
}

// The protocol has no flow control. Output that a browser cannot draw in time
// would pile up ahead of the answer to Ctrl-C, so the program is made to wait.
const (
	bytesPerSecond = 1 << 20
	burst          = 125 * time.Millisecond
	// A small read counts as this much, which bounds the number of frames too.
	minReadBytes = 256
)

// Pace limits the rate of a session's output. The zero value is rested.
type Pace struct{ due time.Time }

// Spend counts a read, and returns how long to wait before the next.
func (p *Pace) Spend(bytes int, now time.Time) time.Duration {
	if rested := now.Add(-burst); p.due.Before(rested) {
		p.due = rested
	}
	p.due = p.due.Add(time.Duration(max(bytes, minReadBytes)) * time.Second / bytesPerSecond)
	return max(0, p.due.Sub(now))
}
