// Package bounded decodes what a peer sent without letting it swell in memory. An empty element
// of a list takes two bytes on the wire and a hundred once decoded, so a limit in bytes is not enough.
package bounded

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// MaxFields bounds a message, at all depths together. The largest batch has under a tenth of it.
const MaxFields = 1 << 18

// ErrTooManyFields is short enough for a close frame.
var ErrTooManyFields = fmt.Errorf("a message must not have more than %d fields", MaxFields)

// Unmarshal is proto.Unmarshal within MaxFields.
func Unmarshal(message []byte, into proto.Message) error {
	const leastFieldBytes = 2
	if len(message) > MaxFields*leastFieldBytes && countFields(message, into.ProtoReflect().Descriptor()) > MaxFields {
		return ErrTooManyFields
	}
	return proto.Unmarshal(message, into)
}

// countFields recurses only as deep as the protocol's messages nest: none contains itself.
func countFields(message []byte, form protoreflect.MessageDescriptor) (n int) {
	for fields := form.Fields(); len(message) > 0 && n <= MaxFields; n++ {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			break // proto.Unmarshal reports it
		}
		if field := fields.ByNumber(number); kind == protowire.BytesType && field != nil && field.Message() != nil {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			n += countFields(value, field.Message())
		}
		message = message[size:]
	}
	return n
}
