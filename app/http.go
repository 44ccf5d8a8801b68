package app

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/httpapi"
	"github.com/patchbay/patchbay/adapters/imageproxy"
	"github.com/patchbay/patchbay/adapters/metrics"
	"github.com/patchbay/patchbay/adapters/tunnelproxy"
	"github.com/patchbay/patchbay/adapters/ws"
	"github.com/patchbay/patchbay/adapters/ws/agentlink"
	"github.com/patchbay/patchbay/adapters/ws/browserlink"
	"github.com/patchbay/patchbay/adapters/ws/jsonlink"
	"github.com/patchbay/patchbay/adapters/ws/terminallink"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/web"
)

// front is the checked settings of the HTTP side.
type front struct {
	proxy httpapi.Proxy
	tls   *tls.Config // nil for plain HTTP
	ui    fs.FS
}

func (cfg GatewayConfig) front() (f front, err error) {
	if f.proxy.BasePath, err = httpapi.ParseBasePath(cfg.BasePath); err != nil {
		return f, err
	}
	if f.proxy.Trusted, err = httpapi.ParseTrustedProxies(cfg.TrustedProxies); err != nil {
		return f, err
	}
	if cfg.TLSCert != "" || cfg.TLSKey != "" {
		pair, err := tls.LoadX509KeyPair(cmp.Or(cfg.TLSCert, cfg.TLSKey), cmp.Or(cfg.TLSKey, cfg.TLSCert))
		if err != nil {
			return f, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		f.tls = &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	}
	if f.ui = web.Files(); cfg.WebDir != "" {
		f.ui = os.DirFS(cfg.WebDir)
		if _, err := os.Stat(filepath.Join(cfg.WebDir, "index.html")); err != nil {
			return f, fmt.Errorf("--web-dir: %w", err)
		}
	}
	return f, nil
}

func (cfg GatewayConfig) listen(lifecycle fx.Lifecycle) (net.Listener, error) {
	return listen(lifecycle, cfg.Addr, "--http-addr")
}

func listen(lifecycle fx.Lifecycle, address, flag string) (net.Listener, error) {
	listener, err := openSocket(address)
	if err != nil {
		return nil, explainSocket(err, flag)
	}
	// Its server closes it, unless the start fails first.
	lifecycle.Append(fx.StopHook(func() { _ = listener.Close() }))
	return listener, nil
}

// tunnelPort is the listener of TunnelAddr, if that is set.
type tunnelPort struct{ net.Listener }

func (cfg GatewayConfig) newTunnelProxy(lifecycle fx.Lifecycle, tunnels allTunnels) (_ *tunnelproxy.Proxy, port tunnelPort, err error) {
	origin := cfg.TunnelOrigin
	if cfg.TunnelAddr != "" {
		if port.Listener, err = listen(lifecycle, cfg.TunnelAddr, "--tunnel-addr"); err != nil {
			return nil, port, err
		}
		origin = cmp.Or(origin, fmt.Sprintf(":%d", port.Addr().(*net.TCPAddr).Port))
	} else if origin != "" && !strings.Contains(origin, "*") {
		return nil, port, errors.New("--tunnel-origin needs a wildcard host, or --tunnel-addr to listen on")
	}
	gateway, metrics := credentials.HashOf(cfg.Token), cfg.metricsToken()
	proxy, err := tunnelproxy.New(tunnelproxy.Config{
		Origin: origin, ResponseTimeout: cfg.RequestTimeout, WriteTimeout: cfg.WriteTimeout,
		IsOwnSecret: func(token string) bool {
			presented := credentials.HashOf(token)
			return gateway.Matches(presented) || metrics.Matches(presented)
		},
	}, tunnels)
	return proxy, port, err
}

func (cfg GatewayConfig) metricsToken() credentials.Hash {
	if strings.TrimSpace(cfg.MetricsToken) == "" {
		return ""
	}
	return credentials.HashOf(cfg.MetricsToken)
}

func (cfg GatewayConfig) newHandler(f front, links *ws.Listener, tunnels *tunnelproxy.Proxy, u useCases, r reach, usage *ports.Usage, log *slog.Logger) http.Handler {
	parts := httpapi.Parts{
		Directory: u.Directory, Presence: u.Agents, Relay: u.Relay, Shares: u.Shares, Pairing: u.Directory, Push: u.Notify, Ready: r.Ready,
		BrowserLink: browserlink.Handler(links, browserlink.UseCases{
			Directory: u.Directory, Hub: u.Hub, Presence: u.Agents, Relay: r.Relay, Chat: u.Chat, Inbox: u.Chat, Workspace: u.Workspace,
		}),
		AgentLink:    agentlink.Handler(links, r.AgentLink),
		TerminalLink: terminallink.Handler(links, r.TerminalLink),
		JSONLink: jsonlink.Handler(links,
			jsonlink.Config{Version: cfg.Version, TickPeriod: cfg.JSONTickPeriod, MaxUnsentBytes: cfg.JSONMaxBufferedBytes},
			jsonlink.UseCases{Directory: u.Directory, Sessions: u.Sessions}),
		Tunnels:      tunnels,
		Metrics:      metrics.Handler(metrics.Sources{Usage: usage, QueuedBytes: links.QueuedBytes, Activities: u.Chat.Activities}),
		MetricsToken: cfg.metricsToken(),
		UI:           f.ui, UIIsForeign: cfg.WebDir != "",
		Usage: usage, Log: log,
	}
	// The system's temporary folder may be memory, or missing from a container.
	if cfg.Database != "" {
		parts.SpoolDir = filepath.Dir(cfg.Database)
	}
	if cfg.ImageProxy {
		parts.ImageProxy = imageproxy.New(cfg.RequestTimeout)
	}
	return f.proxy.Wrap(tunnels.Hosts(httpapi.New(parts)))
}
