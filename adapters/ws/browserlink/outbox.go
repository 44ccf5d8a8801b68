package browserlink

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

// format names this link's encoding, which all its viewers share.
const format = "browser-v2"

var (
	errTooLarge = fmt.Errorf("the agent sent more than the %d MiB that a browser can be given at once", maxDataBytes>>20)
	errNoRoom   = errors.New("the reply was dropped because this link is too far behind; ask again")
)

// outbox is a viewer's ports.Outbox.
type outbox struct {
	*socket.Conn
	usage *ports.Usage
	// watchesInbox keeps the inbox from clients that do not know it.
	watchesInbox atomic.Bool
}

func (o *outbox) Send(m *ports.Message) error {
	switch body := m.Body.(type) {
	case ports.ChatEvents:
		return o.Queue(socket.Frame{Class: socket.Events, Head: m.Encoded(format, encode), Message: m})
	case ports.Snapshot:
		return o.sendSnapshot(body)
	case runs.CatchUp:
		build, size := catchUpFrame(m, body)
		return o.answer(m.RequestID, socket.Frame{Class: socket.Data, Build: build, BuildBytes: size})
	case runs.Entry:
		if !o.watchesInbox.Load() {
			return nil
		}
	case ports.ChatReset:
		o.usage.Resets.Add(1)
		// The viewer will ask for these again.
		o.Withdraw(func(queued *ports.Message) bool {
			return queued.Agent == m.Agent && queued.Body.(ports.ChatEvents).Conversation == body.Conversation
		})
		return o.QueueOrClose(socket.Frame{Class: socket.Control, Head: encode(m)})
	case ports.ChatAccepted, runs.Update:
		return o.QueueOrClose(socket.Frame{Class: socket.Control, Head: encode(m)})
	}
	return o.QueueOrClose(socket.Frame{Class: socket.Data, Head: m.Encoded(format, encode), Message: m})
}

func (o *outbox) sendSnapshot(snapshot ports.Snapshot) error {
	for _, m := range snapshot {
		if err := o.Queue(socket.Frame{Class: socket.Exempt, Head: m.Encoded(format, encode)}); err != nil {
			return err
		}
	}
	return nil
}

// answer queues a reply. One that does not fit fails alone, and visibly.
func (o *outbox) answer(id string, f socket.Frame) error {
	if len(f.Head)+len(f.Body) > maxDataBytes {
		o.usage.DroppedItems.Add(1)
		o.fail(id, errTooLarge)
		return ports.ErrFull
	}
	err := o.Deliver(f)
	if errors.Is(err, ports.ErrFull) {
		o.usage.DroppedItems.Add(1)
		o.fail(id, errNoRoom)
	}
	return err
}

func (o *outbox) reply(class socket.Class, to ports.Caller, frame *pb.WebServerFrame) {
	frame.RequestId, frame.AgentId = to.RequestID, string(to.Agent)
	_ = o.answer(to.RequestID, socket.Frame{Class: class, Head: framed(frame)})
}

// fail is the one place where errors go on the wire. It does nothing for nil.
func (o *outbox) fail(id string, err error) {
	if err != nil {
		frame := errorFrame(err)
		frame.RequestId = id
		_ = o.QueueOrClose(socket.Frame{Class: socket.Control, Head: framed(frame)})
	}
}

func errorFrame(err error) *pb.WebServerFrame {
	return &pb.WebServerFrame{Payload: &pb.WebServerFrame_LocalError{LocalError: &pb.ErrorResponse{Message: strings.ToValidUTF8(err.Error(), "?")}}}
}
