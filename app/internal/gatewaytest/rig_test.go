package gatewaytest

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/fx"
	"go.uber.org/goleak"

	"github.com/patchbay/patchbay/app"
)

const (
	gatewayToken = "the-gateway-token-of-the-tests"
	// patience bounds every wait. Only a failing test uses it up.
	patience = 45 * time.Second
)

func TestMain(m *testing.M) {
	// Many tests only wait for a timer, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "6")
	goleak.VerifyTestMain(m)
}

// gateway is the real fx app on a loopback port. Its data outlasts a restart; its port does not.
type gateway struct {
	t      *testing.T
	Config app.GatewayConfig
	Addr   string
	// ClientTLS, if set, makes every client use TLS.
	ClientTLS *tls.Config

	modules []fx.Option
	app     *fx.App

	mu  sync.Mutex
	log strings.Builder
}

// An option edits a gateway before its first start.
type option func(*gateway)

func withConfig(edit func(*app.GatewayConfig)) option {
	return func(g *gateway) { edit(&g.Config) }
}

func withFx(modules ...fx.Option) option {
	return func(g *gateway) { g.modules = append(g.modules, modules...) }
}

// withSmallSockets keeps the kernel from hiding megabytes of a stalled peer's backlog.
func withSmallSockets() option {
	return withFx(fx.Decorate(func(l net.Listener) net.Listener { return smallSockets{l} }))
}

const socketBytes = 128 << 10

type smallSockets struct{ net.Listener }

func (l smallSockets) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		_ = conn.(*net.TCPConn).SetWriteBuffer(socketBytes)
	}
	return conn, err
}

// startGateway runs a gateway until the test ends. No timeout fires unless an option shortens it.
func startGateway(t *testing.T, options ...option) *gateway {
	t.Helper()
	c := app.DefaultGatewayConfig()
	c.Token, c.Addr, c.Database = gatewayToken, "127.0.0.1:0", filepath.Join(t.TempDir(), "gateway.db")
	c.AgentHeartbeat, c.BrowserHeartbeat, c.WriteTimeout = time.Hour, time.Hour, time.Hour
	c.ChatPrepareTimeout, c.ChatDeliveryTimeout, c.ChatStartTimeout = time.Hour, time.Hour, time.Hour
	c.JSONTickPeriod = time.Hour
	g := &gateway{t: t, Config: c}
	for _, apply := range options {
		apply(g)
	}
	t.Cleanup(func() {
		if g.Stop(); t.Failed() {
			t.Logf("the gateway's log:\n%.4000s", g.Log())
		}
	})
	g.Start()
	return g
}

func (g *gateway) Start() {
	g.t.Helper()
	var listener net.Listener
	log := slog.New(slog.NewTextHandler(g, &slog.HandlerOptions{Level: slog.LevelDebug}))
	started := fx.New(fx.NopLogger, fx.Supply(log), app.Gateway(g.Config), fx.Options(g.modules...), fx.Populate(&listener))
	must(g.t, started.Start(g.t.Context()))
	g.app, g.Addr = started, listener.Addr().String()
}

func (g *gateway) Stop() {
	g.t.Helper()
	if g.app == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := g.app.Stop(ctx); err != nil {
		g.t.Errorf("stop the gateway: %v", err)
	}
	g.app = nil
}

func (g *gateway) Restart() {
	g.t.Helper()
	g.Stop()
	g.Start()
}

// URL takes the scheme http or ws, and makes it secure if the gateway is.
func (g *gateway) URL(scheme, path string) string {
	if g.ClientTLS != nil {
		scheme += "s"
	}
	return scheme + "://" + g.Addr + path
}

func (g *gateway) Write(line []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.log.Write(line)
}

// Log is all that the gateway has logged, at every level.
func (g *gateway) Log() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.log.String()
}

// eventually polls for what gives no signal.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); <-time.After(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.600s, want %.600s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Fatalf("got %.2000q, want %q in it", got, part)
	}
}

func lacks(t *testing.T, got, part string) {
	t.Helper()
	if strings.Contains(got, part) {
		t.Fatalf("got %.2000q, want no %q in it", got, part)
	}
}
