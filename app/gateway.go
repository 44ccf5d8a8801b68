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

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/gormstore"
	"github.com/patchbay/patchbay/adapters/ws"
	"github.com/patchbay/patchbay/adapters/ws/agentlink"
	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/directory"
	"github.com/patchbay/patchbay/app/internal/mirror"
	"github.com/patchbay/patchbay/app/internal/notify"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/app/internal/relay"
	"github.com/patchbay/patchbay/app/internal/session"
	"github.com/patchbay/patchbay/app/internal/share"
	"github.com/patchbay/patchbay/app/internal/terminal"
	"github.com/patchbay/patchbay/app/internal/tunnel"
	"github.com/patchbay/patchbay/app/internal/workspace"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

const writeQueueUnit = 16 << 10

// Gateway is the gateway. It needs a *slog.Logger. Decorate ports.Journal,
// ports.CredentialStore, ports.PushSender or net.Listener to swap one.
func Gateway(cfg GatewayConfig) fx.Option {
	cfg, err := cfg.fitHost()
	switch {
	case err != nil:
		return fx.Error(err)
	case cfg.PostgresURL != "":
		return ClusterNode(cfg)
	case cfg.NATSURL != "":
		return fx.Error(errors.New("--nats needs --database with a postgres:// URL, where the nodes share their data"))
	}
	return cfg.module(cfg.alone())
}

// module is all that a lone gateway and a cluster's node have in common.
func (cfg GatewayConfig) module(own fx.Option) fx.Option {
	return fx.Module("gateway", own,
		fx.Provide(cfg.listen, newPushSender),
		fx.Provide(fx.Private,
			func() *ports.Usage { return new(ports.Usage) },
			func(all allAgents) (directory.Presence, workspace.Agents) { return all, all },
			cfg.keys, cfg.chatTimeouts, cfg.linkConfig, cfg.tunnelConfig, cfg.front, cfg.newRelay, cfg.newShares,
			cfg.routerConfig, delivery.NewRouter, newSessions,
			delivery.NewHub, presence.New, mirror.New, workspace.New, terminal.New, directory.New, tunnel.New, newNotify,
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
	runs allChat, peers session.Peers, router *delivery.Router, known *directory.Service, agents allAgents, requests *relay.Service,
	store ports.CredentialStore, log *slog.Logger,
) *session.Service {
	return session.New(session.Parts{
		Chat: runs, Peers: peers, Router: router, Directory: known, Presence: agents, Store: store, Archive: agentlink.Archive{Ask: requests.Ask}, Log: log,
	})
}

func (cfg GatewayConfig) tunnelConfig(f front) tunnel.Config {
	return tunnel.Config{BasePath: f.proxy.BasePath, SendTimeout: cfg.RequestTimeout}
}

func (cfg GatewayConfig) newRelay(agents *presence.Service, all allAgents, m *mirror.Service, shares *share.Service) *relay.Service {
	return relay.New(agents, all, m, shares, cfg.RequestTimeout)
}

func (cfg GatewayConfig) newShares(agents allAgents, store ports.CredentialStore, log *slog.Logger) *share.Service {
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
	Agents    allAgents
	Chat      allChat
	Directory *directory.Service
	Hub       *delivery.Hub
	Mirror    *mirror.Service
	Notify    *notify.Service
	Presence  *presence.Service
	Relay     *relay.Service
	Sessions  *session.Service
	Shares    *share.Service
	Terminals *terminal.Service
	Tunnels   *tunnel.Service
	Workspace *workspace.Service
}

func (u useCases) absence() chat.Absence {
	return chat.Absence{Registered: u.Directory.Registered, Alert: u.Notify.Alert}
}

func runUseCases(lifecycle fx.Lifecycle, u useCases, r reach) {
	u.Presence.Observe(u.Mirror.AgentChanged)
	u.Presence.Observe(u.Tunnels.AgentChanged)
	u.Mirror.OnAccessChange(u.Terminals.ReviewAccess)
	runLoops(lifecycle, u.Notify.Run)
	r.Run(lifecycle)
	runLoops(lifecycle, u.Presence.Run, u.Tunnels.Run)
}

func runLoops(lifecycle fx.Lifecycle, loops ...func(context.Context)) {
	for _, loop := range loops {
		var stop func()
		lifecycle.Append(fx.StartStopHook(func() { stop = startLoop(loop) }, func() { stop() }))
	}
}
