// Package app puts Patchbay together: Gateway and Agent are fx modules, and
// Serve, Up and RunAgent run them. A program that embeds Patchbay can replace
// any port's adapter with fx.Decorate.
package app

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/adapters/ws/agentlink"
	"github.com/patchbay/patchbay/app/internal/session"
	"github.com/patchbay/patchbay/domain/routing"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/gormstore"
	"github.com/patchbay/patchbay/adapters/ws"
	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/directory"
	"github.com/patchbay/patchbay/app/internal/mirror"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/app/internal/relay"
	"github.com/patchbay/patchbay/app/internal/share"
	"github.com/patchbay/patchbay/app/internal/terminal"
	"github.com/patchbay/patchbay/app/internal/tunnel"
	"github.com/patchbay/patchbay/app/internal/workspace"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

const writeQueueUnit = 16 << 10

// Gateway is the gateway. It needs a *slog.Logger. Decorate ports.Journal,
// ports.CredentialStore, ports.Bus or net.Listener to swap one.
func Gateway(cfg GatewayConfig) fx.Option {
	cfg, err := cfg.fitHost()
	if err != nil {
		return fx.Error(err)
	}
	return fx.Module("gateway",
		fx.Provide(cfg.openJournal, cfg.openCredentials, cfg.listen, func() ports.Bus { return new(memory.Network).Bus("gateway") }),
		fx.Provide(fx.Private,
			func() *ports.Usage { return new(ports.Usage) },
			cfg.keys, cfg.chatTimeouts, cfg.linkConfig, cfg.tunnelConfig, cfg.front, cfg.newRelay, cfg.newShares,
			cfg.routerConfig, delivery.NewRouter, newSessions,
			delivery.NewHub, presence.New, mirror.New, workspace.New, terminal.New, directory.New, chat.New, tunnel.New,
			ws.NewListener, cfg.newTunnelProxy, cfg.newHandler,
		),
		// What checks settings comes first, so that a bad one is refused before any file is made.
		fx.Invoke(func(directory.Keys, front) {}, runUseCases, cfg.serveHTTP),
	)
}

func (cfg GatewayConfig) keys() (directory.Keys, error) {
	if strings.TrimSpace(cfg.Token) == "" {
		return directory.Keys{}, errors.New("the gateway needs a token: give --token or --token-file")
	}
	policy, err := credentials.ParseAgentPolicy(cfg.AgentTokens)
	keys := directory.Keys{Gateway: credentials.HashOf(cfg.Token), Policy: policy, DefaultAgent: cfg.DefaultAgent}
	if cfg.localToken != "" {
		keys.Local = credentials.HashOf(cfg.localToken)
		keys.LocalName, _ = os.Hostname()
	}
	return keys, err
}

func (cfg GatewayConfig) chatTimeouts() chat.Timeouts {
	return chat.Timeouts{
		Prepare:  cfg.ChatPrepareTimeout,
		Timeouts: runs.Timeouts{Delivery: cfg.ChatDeliveryTimeout, Startup: cfg.ChatStartTimeout + cfg.ChatRenderStartTimeout},
	}
}

func (cfg GatewayConfig) linkConfig() ws.Config {
	return ws.Config{
		MaxBrowsers: cfg.MaxBrowsers, MaxAgents: cfg.MaxAgents, MaxTerminals: cfg.MaxTerminals,
		MaxAgentMessageBytes: int64(cfg.MaxAgentMessageBytes), EventBacklogBytes: cfg.WriteQueueSize * writeQueueUnit,
		AgentHeartbeat: cfg.AgentHeartbeat, BrowserHeartbeat: cfg.BrowserHeartbeat, BrowserGrace: cfg.BrowserGrace,
		WriteTimeout: cfg.WriteTimeout,
	}
}

func (cfg GatewayConfig) routerConfig() delivery.RouterConfig {
	return delivery.RouterConfig{
		Config:     routing.Config{Throttle: cfg.JSONThrottle, ErrorGrace: cfg.JSONErrorGrace, MaxUnsentBytes: cfg.JSONMaxBufferedBytes},
		TickPeriod: cfg.JSONTickPeriod,
	}
}

func newSessions(
	runs *chat.Service, router *delivery.Router, known *directory.Service, agents *presence.Service, requests *relay.Service,
	store ports.CredentialStore, log *slog.Logger,
) *session.Service {
	return session.New(session.Parts{
		Chat: runs, Router: router, Directory: known, Presence: agents, Store: store, Archive: agentlink.Archive{Ask: requests.Ask}, Log: log,
	})
}

func (cfg GatewayConfig) tunnelConfig(f front) tunnel.Config {
	return tunnel.Config{BasePath: f.proxy.BasePath, SendTimeout: cfg.RequestTimeout}
}

func (cfg GatewayConfig) newRelay(agents *presence.Service, m *mirror.Service, shares *share.Service) *relay.Service {
	return relay.New(agents, m, shares, cfg.RequestTimeout)
}

func (cfg GatewayConfig) newShares(agents *presence.Service, store ports.CredentialStore, log *slog.Logger) *share.Service {
	return share.New(agents, store, cfg.RequestTimeout, log)
}

func (cfg GatewayConfig) openJournal(lifecycle fx.Lifecycle, log *slog.Logger) (ports.Journal, error) {
	journal, err := gormstore.OpenJournal(gormstore.JournalConfig{Path: cfg.journalPath(), Sync: cfg.SyncJournal, Log: log})
	if err != nil {
		return nil, err
	}
	lifecycle.Append(fx.StopHook(journal.Close))
	return journal, nil
}

func (cfg GatewayConfig) openCredentials(lifecycle fx.Lifecycle) (ports.CredentialStore, error) {
	store, err := gormstore.OpenCredentials(cfg.Database)
	if err != nil {
		return nil, err
	}
	lifecycle.Append(fx.StopHook(store.Close))
	return store, nil
}

type useCases struct {
	fx.In
	Chat      *chat.Service
	Directory *directory.Service
	Hub       *delivery.Hub
	Mirror    *mirror.Service
	Presence  *presence.Service
	Relay     *relay.Service
	Sessions  *session.Service
	Shares    *share.Service
	Terminals *terminal.Service
	Tunnels   *tunnel.Service
	Workspace *workspace.Service
}

func runUseCases(lifecycle fx.Lifecycle, u useCases) {
	u.Presence.Observe(u.Mirror.AgentChanged)
	u.Presence.Observe(u.Workspace.AgentChanged)
	u.Presence.Observe(u.Tunnels.AgentChanged)
	u.Presence.Observe(u.Chat.AgentChanged)
	u.Mirror.OnAccessChange(u.Terminals.ReviewAccess)

	lifecycle.Append(fx.StartHook(u.Chat.Load))
	lifecycle.Append(fx.StartHook(u.Sessions.Recover))
	// They stop in the opposite order, so that chat's last commits are still delivered.
	for _, loop := range []func(context.Context){u.Sessions.Run, u.Chat.Run, u.Presence.Run, u.Tunnels.Run} {
		var stop func()
		lifecycle.Append(fx.StartStopHook(func() { stop = startLoop(loop) }, func() { stop() }))
	}
}
