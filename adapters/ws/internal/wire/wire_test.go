package wire_test

import (
	"bytes"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
)

func FuzzScanSplitsWhatProtobufAccepts(f *testing.F) {
	f.Add(wire.Append(wire.Append([]byte{0x10, 0x96, 0x01}, 1, "id"), 1000, ""))
	f.Add([]byte{0x0a, 0x05, 'a'})
	f.Fuzz(func(t *testing.T, message []byte) {
		var joined []byte
		err := wire.Scan(message, func(f wire.Field) {
			if joined = append(joined, f.Whole...); !bytes.HasSuffix(f.Whole, f.Value) {
				t.Fatalf("field %d: value %x is not the end of %x", f.Number, f.Value, f.Whole)
			}
		})
		if err != nil && proto.Unmarshal(message, new(emptypb.Empty)) == nil || err == nil && !bytes.Equal(joined, message) {
			t.Fatalf("%x: got %x, %v", message, joined, err)
		}
	})
}

// The examples of RFC 6455, section 5.7, and the sizes on either side of each form.
func TestHeadersUseTheShortestLength(t *testing.T) {
	for size, want := range map[int][]byte{
		125:   {0x82, 125},
		126:   {0x82, 0x7e, 0, 126},
		256:   {0x82, 0x7e, 1, 0},
		65535: {0x82, 0x7e, 0xff, 0xff},
		65536: {0x82, 0x7f, 0, 0, 0, 0, 0, 1, 0, 0},
	} {
		if got := wire.AppendHeader(nil, size); !bytes.Equal(got, want) {
			t.Errorf("%d bytes: got %x, want %x", size, got, want)
		}
	}
}
