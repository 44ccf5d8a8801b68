package natsbus

import (
	"encoding/base64"
	"encoding/binary"
)

// The protocol, version 1. Names in subjects are in unpadded base64url.
//
//	patchbay.v1.here.NODE                  empty; NODE announces itself, once a beat
//	patchbay.v1.to.NODE.from.PEER          a frame
//	patchbay.v1.to.NODE.gone.PEER.NUMBER   the reply subject of NODE's frames on that line,
//	                                       where NATS says that nobody listens for PEER
//
// A frame is a kind (one byte), four big-endian 64-bit numbers, and a chunk of a message.
//
// Each pair of nodes shares a line number. A node takes the line down by raising the number. A
// frame with a higher number takes it down at the other end, an equal or higher one opens it, and
// a lower one is ignored.
const (
	subjectRoot  = "patchbay.v1."
	maxNameBytes = 256 // four names fit in a server's default control line
	headerBytes  = 1 + 4*8
)

var nameEncoding = base64.RawURLEncoding

type frameKind byte

const (
	kindOffer frameKind = iota + 1 // a beat from an end that is not open yet
	kindBeat
	kindChunk
	kindGoodbye
)

type frame struct {
	kind   frameKind
	number uint64
	// sent is the weight of the sender's earlier chunks on this line.
	sent uint64
	// consumed is the weight of the chunks that the sender's listener has dealt with.
	consumed uint64
	// rest is how many bytes of the message follow in later chunks.
	rest  uint64
	chunk []byte
}

// weight is what a chunk counts for. No chunk is free, so an empty one is missed too.
func weight(chunk []byte) uint64 { return headerBytes + uint64(len(chunk)) }

func (f frame) appendTo(out []byte) []byte {
	out = append(out, byte(f.kind))
	for _, n := range [...]uint64{f.number, f.sent, f.consumed, f.rest} {
		out = binary.BigEndian.AppendUint64(out, n)
	}
	return append(out, f.chunk...)
}

func parseFrame(data []byte) (f frame, ok bool) {
	if len(data) < headerBytes {
		return f, false
	}
	number := func(i int) uint64 { return binary.BigEndian.Uint64(data[1+8*i:]) }
	f = frame{frameKind(data[0]), number(0), number(1), number(2), number(3), data[headerBytes:]}
	return f, f.kind >= kindOffer && f.kind <= kindGoodbye
}
