package httpapi

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

type agentStatus struct {
	Online           bool      `json:"online"`
	AgentReady       bool      `json:"agent_ready"`
	ChatReady        bool      `json:"chat_runtime_ready"`
	Agent            agents.ID `json:"agent_id"`
	Version          string    `json:"agent_version"`
	SessionID        string    `json:"session_id,omitempty"`
	ConnectedSince   int64     `json:"connected_since"`
	LastHeartbeat    int64     `json:"last_heartbeat"`
	RuntimeState     string    `json:"runtime_state,omitempty"`
	RuntimeHeartbeat int64     `json:"runtime_last_heartbeat,omitempty"`
	WorkerID         string    `json:"runtime_worker_id,omitempty"`
	Visible          bool      `json:"runtime_visible,omitempty"`
	ActiveRuns       uint32    `json:"runtime_active_run_count,omitempty"`
}

func (s *server) status(c echo.Context) error {
	list := []agentStatus{}
	for _, a := range credentials.Visible(grantOf(c), s.Presence.Statuses(), func(a agents.Status) agents.ID { return a.Agent }) {
		list = append(list, agentStatus{
			Online: a.Online, AgentReady: a.Online, ChatReady: a.ChatReady, Agent: a.Agent, Version: a.Version, SessionID: a.SessionID,
			ConnectedSince: agents.UnixSeconds(a.ConnectedSince), LastHeartbeat: agents.UnixSeconds(a.LastHeartbeat),
			RuntimeState: a.Runtime.State, RuntimeHeartbeat: agents.UnixSeconds(a.RuntimeHeartbeat),
			WorkerID: a.Runtime.WorkerID, Visible: a.Runtime.Visible, ActiveRuns: a.Runtime.ActiveRuns,
		})
	}
	if fullAdmin.check(c) != nil {
		return c.JSON(http.StatusOK, echo.Map{"agents": list, "protocol_usage": echo.Map{}})
	}
	u := s.Usage
	return c.JSON(http.StatusOK, echo.Map{"agents": list, "protocol_usage": map[string]int64{
		"v2_browser_connections_active":            u.BrowsersActive.Load(),
		"v2_agent_active":                          u.AgentsActive.Load(),
		"v2_browser_connections_total":             u.BrowserConnects.Load(),
		"v2_browser_requests_total":                u.BrowserRequests.Load(),
		"v2_agent_connects_total":                  u.AgentConnects.Load(),
		"v2_agent_inbound_overflows_total":         u.AgentsSlowed.Load(),
		"v2_terminal_connects_total":               u.TerminalConnects.Load(),
		"websocket_writer_closes_total":            u.WriteFailures.Load(),
		"websocket_queue_byte_overflows_total":     u.QueueOverflows.Load(),
		"chat_ingress_gaps_total":                  u.IngressGaps.Load(),
		"chat_ingress_checkpoint_requests_total":   u.CheckpointRequests.Load(),
		"chat_ingress_checkpoints_committed_total": u.Checkpoints.Load(),
		"chat_ingress_replay_requests_total":       u.ReplayRequests.Load(),
		"chat_ingress_terminals_committed_total":   u.Terminals.Load(),
		"chat_ingress_fragment_rejects_total":      u.FragmentRejects.Load(),
	}})
}
