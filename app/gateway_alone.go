package app

import (
	"context"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/ws/agentlink"
	"github.com/patchbay/patchbay/adapters/ws/terminallink"
	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/app/internal/session"
	"github.com/patchbay/patchbay/app/internal/tunnel"
)

// alone is the composition of a gateway that has all its agents to itself.
func (cfg GatewayConfig) alone() fx.Option {
	return fx.Options(
		fx.Provide(cfg.openJournal, cfg.openCredentials),
		fx.Provide(fx.Private, chat.New, reachHere,
			func(c *chat.Service) allChat { return c },
			func(p *presence.Service) allAgents { return p },
			func(t *tunnel.Service) allTunnels { return t },
			func() session.Peers { return new(session.Alone) },
		),
	)
}

func reachHere(u useCases, c *chat.Service) reach {
	return reach{
		Relay: u.Relay,
		AgentLink: agentlink.UseCases{
			Directory: u.Directory, Presence: u.Presence, Chat: c, Mirror: u.Mirror, Sessions: u.Sessions, Tunnels: u.Tunnels, Workspace: u.Workspace,
		},
		TerminalLink: terminallink.UseCases{Directory: u.Directory, Terminals: u.Terminals},
		Ready:        readiness{"credentials": u.Directory.Ready, "journal": func(context.Context) error { return c.Ready() }},
		Run: func(lifecycle fx.Lifecycle) {
			u.Presence.Observe(u.Workspace.AgentChanged)
			u.Presence.Observe(c.AgentChanged)
			c.ServeAbsent(u.absence())
			lifecycle.Append(fx.StartHook(c.Load))
			lifecycle.Append(fx.StartHook(u.Sessions.Recover))
			// They stop in the opposite order, so that chat's last commits are still delivered.
			runLoops(lifecycle, u.Sessions.Run, c.Run)
		},
	}
}
