package app

import (
	"context"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/tunnelproxy"
	"github.com/patchbay/patchbay/adapters/ws/agentlink"
	"github.com/patchbay/patchbay/adapters/ws/browserlink"
	"github.com/patchbay/patchbay/adapters/ws/terminallink"
	"github.com/patchbay/patchbay/app/internal/directory"
	"github.com/patchbay/patchbay/app/internal/session"
	"github.com/patchbay/patchbay/app/internal/share"
	"github.com/patchbay/patchbay/app/internal/workspace"
	"github.com/patchbay/patchbay/domain/agents"
)

// These reach every agent. A lone gateway fills them with its own use cases, and a cluster with stand-ins that find the agent's node.
type (
	allChat interface {
		browserlink.Chat
		browserlink.Inbox
		session.Chat
	}
	allAgents interface {
		directory.Presence
		share.Agents
		workspace.Agents
		Status(agent agents.ID) agents.Status
	}
	allTunnels interface {
		tunnelproxy.Tunnels
		Stop()
	}
)

// reach is the rest of what differs between the two, which can be made only after the use cases.
type reach struct {
	Relay        browserlink.Relay
	AgentLink    agentlink.UseCases
	TerminalLink terminallink.UseCases
	Ready        readiness
	// Run adds the hooks that start and stop chat and its delivery.
	Run func(fx.Lifecycle)
}

type readiness = map[string]func(context.Context) error
