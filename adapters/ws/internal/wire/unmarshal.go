package wire

import (
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// maxFields bounds a decoded message, at all depths together. An empty element of a list takes
// two bytes on the wire and a hundred in memory, so a limit in bytes is not enough.
const maxFields = 1 << 18

var errTooManyFields = fmt.Errorf("a message must not have more than %d fields", maxFields)

// Unmarshal is proto.Unmarshal for what a peer sent.
func Unmarshal(message []byte, into proto.Message) error {
	const leastFieldBytes = 2
	if len(message) > maxFields*leastFieldBytes && countFields(message, into.ProtoReflect().Descriptor()) > maxFields {
		return errTooManyFields
	}
	return proto.Unmarshal(message, into)
}

// countFields recurses only as deep as the protocol's messages nest: none contains itself.
func countFields(message []byte, form protoreflect.MessageDescriptor) (n int) {
	fields := form.Fields()
	_ = Scan(message, func(f Field) { // proto.Unmarshal reports what is malformed
		if n++; n > maxFields {
			return
		}
		if field := fields.ByNumber(f.Number); field != nil && field.Message() != nil {
			n += countFields(f.Value, field.Message())
		}
	})
	return n
}
