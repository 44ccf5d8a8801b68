package uplink

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/internal/patient"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	maxOutboundBytes = 64 << 20
	// Beyond this a request is refused. Approvals have a budget of their own, so
	// slow requests cannot keep one out.
	maxRequests = 32
	// Beyond this the link stops reading until a command is stored.
	maxWaitingCommands = 64
	requestTimeout     = 2 * time.Minute
)

// connection is one socket, from its hello to its end.
type connection struct {
	*Link
	socket    *websocket.Conn
	heartbeat time.Duration
	maxBytes  int

	// The writer takes urgent before ordinary, and both before bulk.
	urgent, ordinary, bulk chan []byte
	commands               chan *pb.GatewayEnvelope
	requests, acts         chan struct{} // slots
	workers                sync.WaitGroup
}

func newConnection(l *Link, socket *websocket.Conn, heartbeat time.Duration, maxBytes int) *connection {
	return &connection{
		Link: l, socket: socket, heartbeat: heartbeat, maxBytes: maxBytes,
		urgent: make(chan []byte, 64), ordinary: make(chan []byte), bulk: make(chan []byte),
		commands: make(chan *pb.GatewayEnvelope, maxWaitingCommands),
		requests: make(chan struct{}, maxRequests), acts: make(chan struct{}, maxRequests),
	}
}

// serve returns why the connection ended, once all its goroutines have.
func (c *connection) serve(parent context.Context) error {
	ctx, end := context.WithCancelCause(parent)
	c.agent.Feed.Connect()
	c.agent.Tunnels.Check()
	for _, loop := range []func(context.Context) error{c.readLoop, c.writeLoop, c.reportLoop, c.commandLoop, c.terminalLoop} {
		c.workers.Go(func() { end(loop(ctx)) })
	}
	<-ctx.Done()
	end(nil)
	_ = c.socket.Close()
	c.workers.Wait()
	c.agent.Watch.Set(nil) // the next gateway says what it wants
	return context.Cause(ctx)
}

func (c *connection) readLoop(ctx context.Context) error {
	reader := patient.NewReader(c.socket, 3*c.heartbeat)
	for {
		frame, err := readFrame(reader)
		if err != nil {
			return err
		}
		if envelope := frame.GetEnvelope(); envelope != nil {
			c.route(ctx, envelope)
		}
	}
}

func (c *connection) route(ctx context.Context, envelope *pb.GatewayEnvelope) {
	switch arm := envelope.GetPayload().(type) {
	case *pb.GatewayEnvelope_Ping:
		pong := &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_Pong{Pong: &pb.PongResponse{Timestamp: arm.Ping.GetTimestamp()}}}
		c.reply(ctx, c.urgent, envelope, pong)
	case *pb.GatewayEnvelope_ChatIngressAck:
		if arm.ChatIngressAck.GetAction() == pb.ChatIngressAck_REJECTED {
			c.log.Warn("the gateway rejected a run's records", "run_id", arm.ChatIngressAck.GetRunId(), "reason", arm.ChatIngressAck.GetErrorCode())
		}
		if err := c.agent.Feed.Acknowledge(ctx, decodeAck(arm.ChatIngressAck)); err != nil {
			c.log.Error("cannot store an acknowledgement", "error", err)
		}
	case *pb.GatewayEnvelope_ChatCommand:
		select {
		case c.commands <- envelope:
		case <-ctx.Done():
		}
	case *pb.GatewayEnvelope_WorkspaceWatch:
		c.agent.Watch.Set(arm.WorkspaceWatch.GetWorkdirs())
	case *pb.GatewayEnvelope_TunnelState:
		c.keepSlugs(ctx, arm.TunnelState)
	case *pb.GatewayEnvelope_TunnelFrame:
		c.takeTunnelFrame(ctx, arm.TunnelFrame)
	case *pb.GatewayEnvelope_ChatQueue:
		c.spawn(ctx, c.acts, envelope)
	default:
		c.spawn(ctx, c.requests, envelope)
	}
}

func (c *connection) spawn(ctx context.Context, slots chan struct{}, request *pb.GatewayEnvelope) {
	select {
	case slots <- struct{}{}:
	default:
		c.reply(ctx, c.urgent, request, c.failure(refusal.New(refusal.Busy, "the agent is already serving %d requests: try again", maxRequests)))
		return
	}
	c.workers.Go(func() {
		defer func() { <-slots }()
		serving, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		answer, err := c.answer(serving, request)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			answer = c.failure(err)
		}
		c.reply(ctx, c.ordinary, request, answer)
	})
}

// reply fails only the one request whose answer cannot be sent.
func (c *connection) reply(ctx context.Context, lane chan<- []byte, request *pb.GatewayEnvelope, answer *pb.AgentEnvelope) {
	data, err := c.encode(request.GetRequestId(), answer)
	if err != nil {
		data, err = c.encode(request.GetRequestId(), c.failure(err))
	}
	if err == nil {
		enqueue(ctx, lane, data)
	}
}

func (c *connection) reportLoop(ctx context.Context) error {
	for pushes := 0; ctx.Err() == nil; {
		reports, err := c.agent.Feed.Next(ctx)
		if err != nil {
			return err
		}
		for _, report := range reports {
			for _, envelope := range c.envelopes(report) {
				id := envelope.GetChatControl().GetRequestId()
				if id == "" {
					pushes++
					id = "push-" + strconv.Itoa(pushes)
				}
				if data, err := c.encode(id, envelope); err != nil {
					c.log.Error("cannot send a report", "error", err)
				} else {
					enqueue(ctx, c.ordinary, data)
				}
			}
		}
	}
	return context.Cause(ctx)
}

func (c *connection) encode(requestID string, envelope *pb.AgentEnvelope) ([]byte, error) {
	envelope.RequestId, envelope.Timestamp = requestID, time.Now().Unix()
	data, err := proto.Marshal(&pb.AgentClientFrame{Payload: &pb.AgentClientFrame_Envelope{Envelope: envelope}})
	if len(data) > c.maxBytes {
		return nil, refusal.New(refusal.TooLarge, "the reply is over the gateway's limit of %d bytes: ask for less", c.maxBytes)
	}
	return data, err
}

func enqueue(ctx context.Context, lane chan<- []byte, data []byte) {
	select {
	case lane <- data:
	case <-ctx.Done():
	}
}

// waiting takes from the first lane that has something, or returns nil.
func waiting(lanes ...chan []byte) []byte {
	for _, lane := range lanes {
		select {
		case data := <-lane:
			return data
		default:
		}
	}
	return nil
}

func (c *connection) writeLoop(ctx context.Context) error {
	// The pongs prove the link alive however rarely the gateway speaks.
	ping := time.NewTicker(c.heartbeat)
	defer ping.Stop()
	for {
		kind, data := websocket.BinaryMessage, waiting(c.urgent, c.ordinary)
		if data == nil {
			select {
			case data = <-c.urgent:
			case data = <-c.ordinary:
			case data = <-c.bulk:
			case <-ping.C:
				kind = websocket.PingMessage
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if err := c.socket.WriteMessage(kind, data); err != nil {
			// The reader may be about to learn the gateway's reason, which says more.
			select {
			case <-ctx.Done():
			case <-time.After(100 * time.Millisecond):
			}
			return err
		}
	}
}
