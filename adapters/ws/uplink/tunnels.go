package uplink

import (
	"context"
	"errors"
	"strings"

	"github.com/patchbay/patchbay/domain/previews"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/proto/pb"
)

// Tunnels keeps the agent's tunnels and serves their visitors.
type Tunnels interface {
	Mutate(ctx context.Context, mutation previews.Mutation) (id string, err error)
	Published(ctx context.Context, slugs map[string]string) error
	Check()
	Take(link context.Context, frame tunnels.Frame, send func(context.Context, tunnels.Frame) error) (answer *tunnels.Frame)
}

func (c *connection) mutateTunnel(ctx context.Context, m *pb.TunnelMutation) (*pb.AgentEnvelope, error) {
	trim := strings.TrimSpace
	id, err := c.agent.Tunnels.Mutate(ctx, previews.Mutation{
		Action: trim(m.GetAction()), ID: trim(m.GetTunnelId()), Target: trim(m.GetTargetUrl()),
		Name: trim(m.GetName()), Project: m.GetProjectPathKey(), TTLSeconds: m.TtlSeconds,
	})
	result := &pb.TunnelMutationResult{TunnelId: id}
	if rejection, ok := errors.AsType[previews.Rejection](err); ok {
		result.ErrorCode, result.ErrorMessage, err = rejection.Code, rejection.Message, nil
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_TunnelMutationResult{TunnelMutationResult: result}}, err
}

func (c *connection) keepSlugs(ctx context.Context, state *pb.TunnelStateSnapshot) {
	slugs := map[string]string{}
	for _, t := range state.GetTunnels() {
		slugs[t.GetId()] = t.GetSlug()
	}
	if err := c.agent.Tunnels.Published(ctx, slugs); err != nil {
		c.log.Error("cannot keep the tunnels' addresses", "error", err)
	}
}

func (c *connection) takeTunnelFrame(ctx context.Context, m *pb.TunnelFrame) {
	if m.GetKind() <= 0 || m.GetKind() > pb.TunnelFrameKind(tunnels.Pong) {
		return
	}
	frame := tunnels.Frame{
		StreamID: m.GetStreamId(), Kind: tunnels.Kind(m.GetKind()), TargetURL: strings.TrimSpace(m.GetTargetUrl()), Method: m.GetMethod(),
		Path: m.GetPath(), Body: m.GetBody(), Text: m.GetWsMessageType() == pb.TunnelWsMessageType_TUNNEL_WS_MESSAGE_TYPE_TEXT,
		CloseCode: int(m.GetWsCloseCode()), CloseReason: m.GetWsCloseReason(),
	}
	for _, h := range m.GetHeaders() {
		frame.Headers = append(frame.Headers, tunnels.Header{Name: h.GetName(), Value: h.GetValue()})
	}
	send := func(ctx context.Context, frame tunnels.Frame) error { return c.sendTunnelFrame(ctx, c.bulk, frame) }
	if answer := c.agent.Tunnels.Take(ctx, frame, send); answer != nil {
		_ = c.sendTunnelFrame(ctx, c.urgent, *answer) // it fails only with the link
	}
}

func (c *connection) sendTunnelFrame(ctx context.Context, lane chan<- []byte, f tunnels.Frame) error {
	m := &pb.TunnelFrame{
		StreamId: f.StreamID, Kind: pb.TunnelFrameKind(f.Kind), Status: uint32(f.Status), Body: f.Body, Error: validText(f.Error),
		WsSubprotocol: validText(f.Subprotocol), WsCloseCode: uint32(f.CloseCode), WsCloseReason: validText(f.CloseReason),
	}
	if f.Kind == tunnels.SocketMessage {
		if m.WsMessageType = pb.TunnelWsMessageType_TUNNEL_WS_MESSAGE_TYPE_BINARY; f.Text {
			m.WsMessageType = pb.TunnelWsMessageType_TUNNEL_WS_MESSAGE_TYPE_TEXT
		}
	}
	for _, h := range f.Headers {
		m.Headers = append(m.Headers, &pb.TunnelHeader{Name: validText(h.Name), Value: validText(h.Value)})
	}
	data, err := c.encode("tunnel-frame", &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_TunnelFrame{TunnelFrame: m}})
	if err != nil {
		return err
	}
	enqueue(ctx, lane, data)
	return context.Cause(ctx)
}

func encodeTunnels(list previews.List) *pb.TunnelDesiredState {
	desired := &pb.TunnelDesiredState{}
	for _, t := range list {
		desired.Tunnels = append(desired.Tunnels,
			&pb.TunnelSpec{Id: t.ID, SlugHint: t.Slug, Name: t.Name, TargetUrl: t.Target, ExpiresAt: t.ExpiresAt, ProjectPathKey: t.Project})
	}
	return desired
}

func encodeProbes(health map[string]tunnels.Health) *pb.TunnelProbeReport {
	report := &pb.TunnelProbeReport{}
	for id, h := range health {
		report.Results = append(report.Results, &pb.TunnelProbeResult{TunnelId: id, Local: &pb.TunnelHealth{
			Status: h.Status, Error: validText(h.Error), HttpStatus: h.HTTPStatus, RttMs: h.RTTMilli, CheckedAt: h.CheckedAt,
		}})
	}
	return report
}
