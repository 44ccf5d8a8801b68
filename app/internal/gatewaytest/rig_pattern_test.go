package gatewaytest

import (
	"fmt"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/patchbay/patchbay/proto/pb"
)

// parse makes a message from its text format.
func parse[M proto.Message](t *testing.T, format string, args ...any) M {
	t.Helper()
	m := blank[M]()
	must(t, prototext.Unmarshal(fmt.Appendf(nil, format, args...), m))
	return m
}

func blank[M proto.Message]() M {
	var none M
	return none.ProtoReflect().New().Interface().(M)
}

// patternTypes is the protocol as proto2, in which "online:false" differs from saying nothing.
var patternTypes = sync.OnceValues(func() (*protoregistry.Files, error) {
	set := new(descriptorpb.FileDescriptorSet)
	protoregistry.GlobalFiles.RangeFilesByPackage(pb.File_patchbay_v2_link_proto.Package(), func(f protoreflect.FileDescriptor) bool {
		file := protodesc.ToFileDescriptorProto(f)
		file.Syntax = nil
		for _, message := range file.MessageType {
			for _, field := range message.Field {
				field.Proto3Optional = nil
			}
		}
		set.File = append(set.File, file)
		return true
	})
	return protodesc.NewFiles(set)
})

// compile makes a pattern. A list that it names must match in length and order.
func compile[M proto.Message](t *testing.T, pattern string) func(M) bool {
	t.Helper()
	files, err := patternTypes()
	must(t, err)
	descriptor, err := files.FindDescriptorByName(proto.MessageName(blank[M]()))
	must(t, err)
	want := dynamicpb.NewMessage(descriptor.(protoreflect.MessageDescriptor))
	must(t, prototext.Unmarshal([]byte(pattern), want))
	return func(got M) bool { return matches(got.ProtoReflect(), want) }
}

func matches(got, want protoreflect.Message) bool {
	ok := got.IsValid()
	want.Range(func(named protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		same := protoreflect.Value.Equal
		if named.Message() != nil {
			same = func(a, b protoreflect.Value) bool { return matches(a.Message(), b.Message()) }
		}
		actual := got.Get(got.Descriptor().Fields().ByNumber(named.Number()))
		if !named.IsList() {
			ok = ok && same(actual, value)
			return ok
		}
		ok = ok && actual.List().Len() == value.List().Len()
		for i := range value.List().Len() {
			ok = ok && same(actual.List().Get(i), value.List().Get(i))
		}
		return ok
	})
	return ok
}

// like fails the test unless got matches the pattern, and returns got.
func like[M proto.Message](t *testing.T, got M, format string, args ...any) M {
	t.Helper()
	if pattern := fmt.Sprintf(format, args...); !compile[M](t, pattern)(got) {
		t.Fatalf("got %.1000s, want %.1000s", fmt.Sprint(got), pattern)
	}
	return got
}

func TestPatternsTellFramesApart(t *testing.T) {
	frame := parse[*pb.WebServerFrame](t, `agent_list{agents{agent_id:"a" online:true} agents{agent_id:"b"}}`)
	for pattern, want := range map[string]bool{
		`agent_list{}`: true,
		`status{}`:     false,
		`request_id:"" agent_list{agents{online:true} agents{online:false}}`: true,
		`agent_list{agents{online:false} agents{}}`:                          false,
		`agent_list{agents{agent_id:"b"} agents{}}`:                          false,
		`agent_list{agents{}}`:                                               false,
	} {
		equal(t, pattern, compile[*pb.WebServerFrame](t, pattern)(frame), want)
	}
}
