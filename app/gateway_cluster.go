package app

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/ws/agentlink"
	"github.com/patchbay/patchbay/adapters/ws/terminallink"
	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/cluster"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/app/internal/session"
	"github.com/patchbay/patchbay/ports"
)

// ClusterNode is the gateway as one node of several, which Gateway is too if PostgresURL is set. It needs
// a *slog.Logger. Decorate ports.Leases, ports.CredentialStore, ports.Bus or net.Listener to swap one.
func ClusterNode(cfg GatewayConfig) fx.Option {
	return cfg.module(fx.Options(
		cfg.clusterAdapters(),
		fx.Provide(fx.Private, cfg.newNode, cfg.reachCluster,
			func(n *cluster.Node) allChat { return cluster.Chat{Node: n} },
			func(n *cluster.Node) allAgents { return cluster.Agents{Node: n} },
			func(n *cluster.Node) allTunnels { return cluster.Tunnels{Node: n} },
			func(n *cluster.Node) session.Peers { return cluster.Sessions{Node: n} },
		),
	))
}

func (cfg GatewayConfig) newNode(
	bus ports.Bus, leases ports.Leases, hub *delivery.Hub, router *delivery.Router, agents *presence.Service, usage *ports.Usage, log *slog.Logger,
) *cluster.Node {
	return cluster.New(cluster.Parts{
		Bus: bus, Leases: leases, Hub: hub, Router: router, Presence: agents, Usage: usage, Log: log,
		NewChat: func(journal ports.Journal, log *slog.Logger) *chat.Service {
			return chat.New(journal, hub, agents, cfg.chatTimeouts(), usage, log)
		},
	})
}

func (cfg GatewayConfig) reachCluster(u useCases, n *cluster.Node) (reach, error) {
	// No store makes the data folder here, and uploads wait in it.
	if cfg.Database != "" {
		if err := os.MkdirAll(filepath.Dir(cfg.Database), 0o700); err != nil {
			return reach{}, err
		}
	}
	agents := cluster.Agents{Node: n}
	return reach{
		Relay: agents,
		AgentLink: agentlink.UseCases{
			Directory: agents, Presence: u.Presence, Chat: cluster.Chat{Node: n}, Mirror: u.Mirror,
			Sessions: cluster.Sessions{Node: n}, Tunnels: u.Tunnels, Workspace: agents,
		},
		TerminalLink: terminallink.UseCases{Directory: u.Directory, Terminals: cluster.Terminals{Node: n}},
		Ready: readiness{
			"credentials": u.Directory.Ready,
			"journal":     func(context.Context) error { return n.LeasesReady() },
			"bus":         func(context.Context) error { return n.Bus.Ready() },
		},
		Run: func(lifecycle fx.Lifecycle) {
			local := cluster.Local{
				Directory: u.Directory, Mirror: u.Mirror, Relay: u.Relay, Sessions: u.Sessions,
				Terminals: u.Terminals, Tunnels: u.Tunnels, Workspace: u.Workspace, Absence: u.absence(),
			}
			runLoops(lifecycle, u.Sessions.Run)
			lifecycle.Append(fx.StartStopHook(func(ctx context.Context) error { return n.Start(ctx, local) }, n.Stop))
		},
	}, nil
}
