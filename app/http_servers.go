package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/tunnelproxy"
	"github.com/patchbay/patchbay/adapters/ws"
	"github.com/patchbay/patchbay/app/internal/delivery"
)

const (
	headerTimeout    = 10 * time.Second
	keepAliveTimeout = 2 * time.Minute
	// bodyTimeout is for a whole request. Uploads and tunnels renew it as bytes arrive, so it outlasts an upload's wait for its turn.
	bodyTimeout = 2 * time.Minute
	// drainTimeout is the time that HTTP requests in progress get when the gateway stops.
	drainTimeout = time.Second
	// A shorter token could be guessed, since a right guess is never throttled.
	safeTokenLength = 16
)

// localListener is filled in, when TLS is on, with a plain loopback port for the agent that Up runs.
type localListener struct{ net.Listener }

type httpParts struct {
	fx.In
	Front      front
	Handler    http.Handler
	Listener   net.Listener
	Links      *ws.Listener
	Router     *delivery.Router
	Tunnels    allTunnels
	Proxy      *tunnelproxy.Proxy
	TunnelPort tunnelPort
	Log        *slog.Logger
	Local      *localListener `optional:"true"`
	End        endRun         `optional:"true"`
}

func (cfg GatewayConfig) serveHTTP(lifecycle fx.Lifecycle, p httpParts) {
	s := &servers{log: p.Log, end: p.End}
	lifecycle.Append(fx.StartStopHook(func() (err error) {
		if p.Local != nil && p.Front.tls != nil {
			if p.Local.Listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
				return err
			}
			s.start(p.Local, p.Handler, nil)
		}
		if p.TunnelPort.Listener != nil {
			p.Log.Info("tunnels listening", "address", p.TunnelPort.Addr().String())
			s.start(p.TunnelPort, p.Front.proxy.Wrap(p.Proxy.OwnPort()), p.Front.tls)
		}
		p.Log.Info("gateway listening", "address", p.Listener.Addr().String())
		cfg.warn(p)
		s.start(p.Listener, p.Handler, p.Front.tls)
		return nil
	}, func(ctx context.Context) error {
		p.Tunnels.Stop()
		// Links outlast requests, so that an upload which is nearly done can finish.
		err := s.stop(ctx)
		p.Router.AnnounceShutdown()
		err = errors.Join(err, p.Links.Shutdown(ctx))
		p.Proxy.Wait()
		return err
	}))
}

func (cfg GatewayConfig) warn(p httpParts) {
	if address, ok := p.Listener.Addr().(*net.TCPAddr); ok && address.IP.IsLoopback() {
		return
	}
	if p.Front.tls == nil {
		p.Log.Warn("serving plain HTTP beyond this machine: tokens and chat can be read on the way, unless a TLS proxy or a VPN is in front")
	}
	if len(strings.TrimSpace(cfg.Token)) < safeTokenLength {
		p.Log.Warn("the token is short enough to guess; use a random one", "advised_length", safeTokenLength)
	}
}

// servers is the gateway's HTTP servers.
type servers struct {
	log *slog.Logger
	end endRun // may be nil

	all     []*http.Server
	serving sync.WaitGroup
	once    sync.Once
	failure error
}

func (s *servers) start(listener net.Listener, handler http.Handler, secure *tls.Config) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, IdleTimeout: keepAliveTimeout,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	s.all = append(s.all, server)
	s.serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.once.Do(func() { s.failure = fmt.Errorf("the gateway stopped listening: %w", err) })
			if s.end != nil {
				s.end()
			}
		}
	})
}

func (s *servers) stop(ctx context.Context) error {
	drain, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	for _, server := range s.all {
		s.serving.Go(func() {
			if server.Shutdown(drain) != nil {
				_ = server.Close()
			}
		})
	}
	s.serving.Wait()
	return s.failure
}
