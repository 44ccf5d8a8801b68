package uplink

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/internal/patient"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/shells"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	terminalPingPeriod = 5 * time.Second
	terminalSilence    = 30 * time.Second
)

// terminalLoop keeps /ws/v2/terminal up for as long as the agent link is.
func (c *connection) terminalLoop(ctx context.Context) error {
	if c.agent.Terminals.Allowed() != nil {
		<-ctx.Done()
	}
	var delays backoff
	for warned := false; ctx.Err() == nil; {
		began := time.Now()
		socket, _, err := c.open(ctx, strings.TrimSuffix(c.config.URL, "agent")+"terminal")
		if err == nil {
			err = (&terminalLink{socket: socket, terminals: c.agent.Terminals}).serve(ctx)
		}
		select {
		case <-time.After(delays.next(time.Since(began), false)):
			// By now a gateway that went away has ended ctx, and is reported there.
			if !warned {
				c.log.Warn("no terminal link to the gateway; retrying", "reason", err)
			}
			warned = time.Since(began) < soundAfter
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// terminalLink is one socket of /ws/v2/terminal.
type terminalLink struct {
	socket    *websocket.Conn
	terminals Terminals
	writing   sync.Mutex
}

func (l *terminalLink) serve(parent context.Context) error {
	ctx, end := context.WithCancelCause(parent)
	defer end(nil)
	l.terminals.Connect()
	var workers sync.WaitGroup
	for _, loop := range []func(context.Context) error{l.readLoop, l.outputLoop, l.pingLoop} {
		workers.Go(func() { end(loop(ctx)) })
	}
	<-ctx.Done()
	_ = l.socket.Close()
	workers.Wait()
	return context.Cause(ctx)
}

func (l *terminalLink) readLoop(context.Context) error {
	reader := patient.NewReader(l.socket, terminalSilence)
	for {
		frame := &pb.TerminalServerFrame{}
		if err := readInto(reader, frame); err != nil {
			return err
		}
		if answer := l.take(frame.GetFrame()); answer != nil {
			if err := l.send(answer); err != nil {
				return err
			}
		}
	}
}

// take applies a viewer's frame, and returns the answer if it needs one.
func (l *terminalLink) take(frame *pb.TerminalStreamFrame) (answer *pb.TerminalStreamFrame) {
	ref := shells.Ref{ID: strings.TrimSpace(frame.GetSessionId()), Project: frame.GetProjectPathKey()}
	var err error
	switch kind := strings.TrimSpace(frame.GetKind()); {
	case frame == nil, kind == "detach":
		return nil
	case kind == "input":
		err = l.terminals.Input(ref, frame.GetData())
	case kind == "resize":
		err = l.terminals.Resize(ref, shells.Size{Cols: int(frame.GetCols()), Rows: int(frame.GetRows())})
	case kind == "attach":
		var snapshot shells.Output
		snapshot, err = l.terminals.Snapshot(ref, int(min(frame.GetMaxBytes(), shells.ScrollbackBytes)))
		answer = encodeOutput("snapshot", snapshot)
		answer.StreamId, answer.Session, answer.Truncated = frame.GetStreamId(), encodeSession(snapshot.Session), snapshot.Start > 0
		answer.Cols, answer.Rows = answer.Session.Cols, answer.Session.Rows
	default:
		err = refusal.New(refusal.Unsupported, "unsupported terminal stream frame")
	}
	if err != nil {
		return &pb.TerminalStreamFrame{Kind: "error", StreamId: frame.GetStreamId(), SessionId: ref.ID, ProjectPathKey: ref.Project, Error: validText(err.Error())}
	}
	return answer
}

func encodeOutput(kind string, output shells.Output) *pb.TerminalStreamFrame {
	return &pb.TerminalStreamFrame{
		Kind: kind, SessionId: output.Session.ID, ProjectPathKey: output.Session.Project,
		StartOffset: output.Start, EndOffset: output.End(), Data: output.Data,
	}
}

func (l *terminalLink) outputLoop(ctx context.Context) error {
	for {
		outputs, err := l.terminals.Next(ctx)
		if err != nil {
			return err
		}
		for _, output := range outputs {
			if err := l.send(encodeOutput("output", output)); err != nil {
				return err
			}
		}
	}
}

func (l *terminalLink) pingLoop(ctx context.Context) error {
	for {
		select {
		case <-time.After(terminalPingPeriod):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := l.socket.WriteControl(websocket.PingMessage, nil, time.Time{}); err != nil {
			return err
		}
	}
}

func (l *terminalLink) send(frame *pb.TerminalStreamFrame) error {
	data, err := proto.Marshal(&pb.TerminalClientFrame{Payload: &pb.TerminalClientFrame_Frame{Frame: frame}})
	if err != nil {
		return err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.socket.WriteMessage(websocket.BinaryMessage, data)
}
