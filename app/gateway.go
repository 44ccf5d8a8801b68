// Package app puts Patchbay together: Gateway and Agent are fx modules, and
// Serve, Up and RunAgent run them. A program that embeds Patchbay can replace
// any port's adapter with fx.Decorate.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/gormstore"
	"github.com/patchbay/patchbay/adapters/httpapi"
	"github.com/patchbay/patchbay/adapters/ws"
	"github.com/patchbay/patchbay/adapters/ws/agentlink"
	"github.com/patchbay/patchbay/adapters/ws/browserlink"
	"github.com/patchbay/patchbay/adapters/ws/terminallink"
	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/directory"
	"github.com/patchbay/patchbay/app/internal/mirror"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/app/internal/relay"
	"github.com/patchbay/patchbay/app/internal/terminal"
	"github.com/patchbay/patchbay/app/internal/workspace"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/web"
)

const (
	headerTimeout    = 10 * time.Second
	keepAliveTimeout = 2 * time.Minute
	// drainTimeout is the time that HTTP requests in progress get when the gateway stops.
	drainTimeout   = 2 * time.Second
	writeQueueUnit = 16 << 10
)

// Gateway is the gateway. It needs a *slog.Logger. Decorate ports.Journal,
// ports.CredentialStore or net.Listener to swap one.
func Gateway(cfg GatewayConfig) fx.Option {
	return fx.Module("gateway",
		fx.Provide(cfg.openJournal, cfg.openCredentials, cfg.listen),
		fx.Provide(fx.Private,
			func() *ports.Usage { return new(ports.Usage) },
			cfg.keys, cfg.chatTimeouts, cfg.linkConfig, cfg.newRelay,
			delivery.NewHub, presence.New, mirror.New, workspace.New, terminal.New, directory.New, chat.New,
			ws.NewListener, newHandler,
		),
		// The keys come first, so that a bad setting is refused before any file is made.
		fx.Invoke(func(directory.Keys) {}, runUseCases, serveHTTP),
	)
}

func (cfg GatewayConfig) keys() (directory.Keys, error) {
	if strings.TrimSpace(cfg.Token) == "" {
		return directory.Keys{}, errors.New("the gateway needs a token: give --token or --token-file")
	}
	policy, err := credentials.ParseAgentPolicy(cfg.AgentTokens)
	keys := directory.Keys{Gateway: credentials.HashOf(cfg.Token), Policy: policy}
	if cfg.localToken != "" {
		keys.Local = credentials.HashOf(cfg.localToken)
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

func (cfg GatewayConfig) newRelay(agents *presence.Service, m *mirror.Service) *relay.Service {
	return relay.New(agents, m, cfg.RequestTimeout)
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

func (cfg GatewayConfig) listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", cfg.Addr)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --http-addr", err)
	}
	return listener, nil
}

type useCases struct {
	fx.In
	Chat      *chat.Service
	Directory *directory.Service
	Hub       *delivery.Hub
	Mirror    *mirror.Service
	Presence  *presence.Service
	Relay     *relay.Service
	Terminals *terminal.Service
	Workspace *workspace.Service
}

func runUseCases(lifecycle fx.Lifecycle, u useCases) {
	u.Presence.Observe(u.Mirror.AgentChanged)
	u.Presence.Observe(u.Workspace.AgentChanged)
	u.Presence.Observe(u.Chat.AgentChanged)
	u.Mirror.OnAccessChange(u.Terminals.ReviewAccess)

	lifecycle.Append(fx.StartHook(u.Chat.Load))
	for _, loop := range []func(context.Context){u.Chat.Run, u.Presence.Run} {
		var stop func()
		lifecycle.Append(fx.StartStopHook(func() { stop = startLoop(loop) }, func() { stop() }))
	}
}

func newHandler(links *ws.Listener, u useCases, usage *ports.Usage, log *slog.Logger) http.Handler {
	return httpapi.New(httpapi.Parts{
		Directory: u.Directory, Presence: u.Presence, UI: web.Files(), Usage: usage, Log: log,
		BrowserLink: browserlink.Handler(links, browserlink.UseCases{
			Directory: u.Directory, Hub: u.Hub, Presence: u.Presence, Relay: u.Relay, Chat: u.Chat, Workspace: u.Workspace,
		}),
		AgentLink: agentlink.Handler(links, agentlink.UseCases{
			Directory: u.Directory, Presence: u.Presence, Chat: u.Chat, Mirror: u.Mirror, Workspace: u.Workspace,
		}),
		TerminalLink: terminallink.Handler(links, terminallink.UseCases{Directory: u.Directory, Terminals: u.Terminals}),
	})
}

type runControl struct {
	fx.In
	End endRun `optional:"true"`
}

func serveHTTP(lifecycle fx.Lifecycle, control runControl, handler http.Handler, listener net.Listener, links *ws.Listener, log *slog.Logger) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: keepAliveTimeout,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	var stop func()
	var failure error
	lifecycle.Append(fx.StartStopHook(func() {
		log.Info("gateway listening", "address", listener.Addr().String())
		stop = startLoop(func(context.Context) {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				failure = fmt.Errorf("the gateway stopped listening: %w", err)
				if control.End != nil {
					control.End()
				}
			}
		})
	}, func(ctx context.Context) error {
		drain, cancel := context.WithTimeout(ctx, drainTimeout)
		defer cancel()
		if server.Shutdown(drain) != nil {
			_ = server.Close()
		}
		stop()
		return errors.Join(failure, links.Shutdown(ctx))
	}))
}
