// Package wire reads and writes protobuf and WebSocket framing as bytes, for
// the paths where a payload must pass without being decoded and rebuilt.
package wire

import (
	"encoding/binary"
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Field numbers that all frames and envelopes share.
const (
	RequestID protowire.Number = 1 // of web frames and envelopes
	Timestamp protowire.Number = 2 // of envelopes
	Carried   protowire.Number = 2 // the envelope of an agent frame, the stream frame of a terminal frame
)

// ErrMalformed means that bytes are not a protobuf message.
var ErrMalformed = errors.New("malformed protobuf")

// Field is one occurrence of a field. Its slices point into the message.
type Field struct {
	Number protowire.Number
	// Value is nil unless the field is length-delimited.
	Value []byte
	// Whole includes the tag.
	Whole []byte
}

// Scan visits the top-level fields of a message in order.
func Scan(message []byte, visit func(Field)) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return ErrMalformed
		}
		f := Field{Number: number, Whole: message[:size]}
		if kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			f.Value, _ = protowire.ConsumeBytes(message[tag:])
		}
		visit(f)
		message = message[size:]
	}
	return nil
}

// Last returns the last value of a length-delimited field, or nil.
func Last(message []byte, number protowire.Number) (value []byte, err error) {
	err = Scan(message, func(f Field) {
		if f.Number == number {
			value = f.Value
		}
	})
	return value, err
}

// Number looks up a field by its name in the .proto file, and panics if there is none.
func Number(m proto.Message, name protoreflect.Name) protowire.Number {
	return m.ProtoReflect().Descriptor().Fields().ByName(name).Number()
}

// AppendPrefix appends the tag and length of a field whose value has size bytes.
func AppendPrefix(out []byte, number protowire.Number, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(out, number, protowire.BytesType), uint64(size))
}

// Append appends a length-delimited field.
func Append[T string | []byte](out []byte, number protowire.Number, value T) []byte {
	return append(AppendPrefix(out, number, len(value)), value...)
}

// Size is the size of a length-delimited field whose value has size bytes.
func Size(number protowire.Number, size int) int {
	return protowire.SizeTag(number) + protowire.SizeBytes(size)
}

// MaxHeaderBytes is the longest header that AppendHeader makes.
const MaxHeaderBytes = 10

// AppendHeader starts a binary WebSocket message of size bytes (RFC 6455,
// section 5.2). A server's frames are unmasked, so one copy serves every peer.
func AppendHeader(out []byte, size int) []byte { return AppendFragmentHeader(out, size, true, true) }

// AppendTextHeader is AppendHeader for a text message.
func AppendTextHeader(out []byte, size int) []byte {
	const finalText = 0x81
	return appendLength(out, finalText, size)
}

// AppendFragmentHeader starts one frame of a binary message (section 5.4).
func AppendFragmentHeader(out []byte, size int, first, last bool) []byte {
	const binaryOpcode, final = 0x02, 0x80
	var start byte
	if first {
		start |= binaryOpcode
	}
	if last {
		start |= final
	}
	return appendLength(out, start, size)
}

func appendLength(out []byte, start byte, size int) []byte {
	switch {
	case size < 126:
		return append(out, start, byte(size))
	case size <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(out, start, 126), uint16(size))
	}
	return binary.BigEndian.AppendUint64(append(out, start, 127), uint64(size))
}

// Message frames the concatenation of parts.
func Message(parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	out := AppendHeader(make([]byte, 0, MaxHeaderBytes+size), size)
	for _, part := range parts {
		out = append(out, part...)
	}
	return out
}

// Marshal encodes a message that the gateway built. Only text that is not
// UTF-8 could fail, and every text that reaches it has been checked.
func Marshal(m proto.Message) []byte {
	data, _ := proto.Marshal(m)
	return data
}
