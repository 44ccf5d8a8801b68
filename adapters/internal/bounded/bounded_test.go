package bounded

import (
	"errors"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/patchbay/patchbay/proto/pb"
)

func batchOf(records int) []byte {
	batch := &pb.ChatIngressBatch{RunId: "run", Records: slices.Repeat([]*pb.ChatIngressRecord{{}}, records)}
	message, _ := proto.Marshal(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatIngressBatch{ChatIngressBatch: batch}})
	return message
}

func TestAMessageOfTooManyFieldsIsNotDecoded(t *testing.T) {
	for records, want := range map[int]error{MaxFields - 2: nil, MaxFields - 1: ErrTooManyFields} {
		if err := Unmarshal(batchOf(records), new(pb.AgentEnvelope)); !errors.Is(err, want) {
			t.Errorf("%d records: got %v, want %v", records, err, want)
		}
	}
}

func TestNoMessageContainsItself(t *testing.T) {
	var walk func(path ...protoreflect.MessageDescriptor)
	walk = func(path ...protoreflect.MessageDescriptor) {
		fields := path[len(path)-1].Fields()
		for i := range fields.Len() {
			if inner := fields.Get(i).Message(); slices.Contains(path, inner) {
				t.Fatalf("%s does, so countFields needs a limit to its depth", inner.Name())
			} else if inner != nil {
				walk(append(path, inner)...)
			}
		}
	}
	walk(new(pb.AgentEnvelope).ProtoReflect().Descriptor())
	walk(new(pb.WebClientFrame).ProtoReflect().Descriptor())
}

func FuzzNoDecodedElementGoesUncounted(f *testing.F) {
	f.Add(batchOf(3))
	f.Fuzz(func(t *testing.T, message []byte) {
		e := new(pb.AgentEnvelope)
		counted := countFields(message, e.ProtoReflect().Descriptor())
		if proto.Unmarshal(message, e) == nil && counted < len(e.GetChatIngressBatch().GetRecords()) || counted > len(message)/2 {
			t.Errorf("counted %d fields in %v", counted, e)
		}
	})
}
