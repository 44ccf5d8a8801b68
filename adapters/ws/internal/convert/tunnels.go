package convert

import (
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/proto/pb"
)

// TunnelStateTo writes an agent's tunnels.
func TunnelStateTo(state tunnels.State) *pb.TunnelStateSnapshot {
	out := &pb.TunnelStateSnapshot{Revision: state.Revision, AgentOnline: state.Online, Relay: healthTo(state.Relay)}
	for _, t := range state.Tunnels {
		status := &pb.TunnelStatus{
			Id: t.ID, Slug: t.Slug, Name: t.Name, TargetUrl: t.TargetURL, ProjectPathKey: t.Project,
			CreatedAt: t.CreatedAt, ExpiresAt: t.ExpiresAt, ActiveConnections: uint32(t.Streams), Local: healthTo(t.Local),
		}
		if t.Slug != "" {
			status.PublicPath = state.BasePath + "/t/" + t.Slug + "/"
		}
		out.Tunnels = append(out.Tunnels, status)
	}
	return out
}

func healthTo(h *tunnels.Health) *pb.TunnelHealth {
	if h == nil {
		return nil
	}
	return &pb.TunnelHealth{Status: h.Status, Error: h.Error, HttpStatus: h.HTTPStatus, RttMs: h.RTTMilli, CheckedAt: h.CheckedAt}
}
