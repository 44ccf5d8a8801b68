package agentlink

import (
	"strings"

	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/proto/pb"
)

func (s *session) tunnelsDesired(_ envelope, m *pb.TunnelDesiredState) {
	specs := make([]tunnels.Spec, len(m.Tunnels))
	for i, t := range m.Tunnels {
		specs[i] = tunnels.Spec{
			ID: strings.TrimSpace(t.Id), SlugHint: strings.TrimSpace(t.SlugHint), Name: strings.TrimSpace(t.Name),
			TargetURL: strings.TrimSpace(t.TargetUrl), Project: strings.TrimSpace(t.ProjectPathKey), ExpiresAt: t.ExpiresAt,
		}
	}
	s.Tunnels.Desire(s.agent, specs)
}

func (s *session) tunnelsProbed(_ envelope, m *pb.TunnelProbeReport) {
	local := map[string]*tunnels.Health{}
	for _, result := range m.Results {
		if h := result.Local; h != nil {
			local[strings.TrimSpace(result.TunnelId)] = &tunnels.Health{Status: h.Status, Error: h.Error, HTTPStatus: h.HttpStatus, RTTMilli: h.RttMs, CheckedAt: h.CheckedAt}
		}
	}
	s.Tunnels.Probed(s.agent, local)
}

func (s *session) tunnelFrame(_ envelope, m *pb.TunnelFrame) {
	if m.Kind <= 0 || m.Kind > pb.TunnelFrameKind(tunnels.Pong) {
		return
	}
	f := tunnels.Frame{
		StreamID: strings.TrimSpace(m.StreamId), Kind: tunnels.Kind(m.Kind), Status: int(m.Status), Body: m.Body, Error: m.Error,
		Text:        m.WsMessageType == pb.TunnelWsMessageType_TUNNEL_WS_MESSAGE_TYPE_TEXT,
		Subprotocol: m.WsSubprotocol, CloseCode: int(m.WsCloseCode), CloseReason: m.WsCloseReason,
	}
	for _, h := range m.Headers {
		f.Headers = append(f.Headers, tunnels.Header{Name: h.Name, Value: h.Value})
	}
	s.Tunnels.Frame(s.agent, f)
}

func tunnelFrameTo(f tunnels.Frame) *pb.TunnelFrame {
	// A visitor chooses these texts, and one that is not UTF-8 would make the agent drop its link.
	text := func(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
	m := &pb.TunnelFrame{
		StreamId: f.StreamID, Kind: pb.TunnelFrameKind(f.Kind), TargetUrl: f.TargetURL, Method: text(f.Method), Path: text(f.Path), Body: f.Body,
		Error: text(f.Error), WsSubprotocol: text(f.Subprotocol), WsCloseCode: uint32(f.CloseCode), WsCloseReason: text(f.CloseReason),
	}
	switch {
	case f.Kind != tunnels.SocketMessage:
	case f.Text:
		m.WsMessageType = pb.TunnelWsMessageType_TUNNEL_WS_MESSAGE_TYPE_TEXT
	default:
		m.WsMessageType = pb.TunnelWsMessageType_TUNNEL_WS_MESSAGE_TYPE_BINARY
	}
	for _, h := range f.Headers {
		m.Headers = append(m.Headers, &pb.TunnelHeader{Name: text(h.Name), Value: text(h.Value)})
	}
	return m
}
