package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/fx"
	"go.uber.org/goleak"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/adapters/openai/openaitest"
	"github.com/patchbay/patchbay/app"
)

const agentArgument = "agent-under-test"

func TestMain(m *testing.M) {
	acptest.Main()
	if len(os.Args) == 3 && os.Args[1] == agentArgument {
		var config app.AgentConfig
		_ = json.Unmarshal([]byte(os.Args[2]), &config)
		newAgent(config, io.Discard).Run()
		return
	}
	// No test may find, let alone run, an engine that is installed on this machine.
	_ = os.Setenv("PATH", "")
	// Under the race detector, a child would otherwise linger a second at exit.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	goleak.VerifyTestMain(m)
}

func newAgent(config app.AgentConfig, log io.Writer, options ...fx.Option) *fx.App {
	return fx.New(fx.NopLogger, fx.Supply(slog.New(slog.NewTextHandler(log, nil))), app.Agent(config), fx.Options(options...))
}

// machine is an agent's configuration and data, across restarts.
type machine struct {
	t      *testing.T
	config app.AgentConfig

	mu  sync.Mutex
	log strings.Builder
}

// setUp returns a gateway, and a machine with a scripted ACP engine for each mode.
func setUp(t *testing.T, modes ...acptest.Mode) (*gateway, *machine) {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	g := startGateway(t)
	m := &machine{t: t, config: app.AgentConfig{GatewayURL: g.url, Token: token, Roots: []string{root}, DataDir: filepath.Join(root, "data")}}
	for _, mode := range modes {
		m.config.Engines = append(m.config.Engines, acptest.Command(string(mode), mode))
	}
	return g, m
}

func (m *machine) Write(line []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log.Write(line)
}

func (m *machine) logged(text string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Contains(m.log.String(), text)
}

// start runs the agent in this process.
func (m *machine) start(options ...fx.Option) (stop func()) {
	m.t.Helper()
	agent := newAgent(m.config, m, options...)
	if err := agent.Start(m.t.Context()); err != nil {
		m.t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		if err := agent.Stop(context.Background()); err != nil {
			m.t.Error(err)
		}
	})
	m.t.Cleanup(stop)
	return stop
}

// spawn runs the agent in a process of its own, to be killed without warning.
func (m *machine) spawn() (kill func()) {
	m.t.Helper()
	config, _ := json.Marshal(m.config)
	self, _ := os.Executable()
	cmd := exec.Command(self, agentArgument, string(config))
	if err := cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	kill = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	m.t.Cleanup(kill)
	return kill
}

// restart ends an agent, and starts the next once the gateway has noticed.
func (m *machine) restart(g *gateway, end func()) (stop func()) {
	m.t.Helper()
	end()
	g.await("the link to end", func() bool { return g.socket == nil })
	g.with(func() { g.heard, g.deaf = nil, false })
	return m.start()
}

// addEndpoint configures a scripted model whose step "gate" waits for open to be called.
func (g *gateway) addEndpoint() (open func()) {
	g.t.Helper()
	gate := make(chan struct{}, 8)
	server := httptest.NewUnstartedServer(openaitest.Handler(func(string, string) error {
		select {
		case <-gate:
		case <-g.t.Context().Done():
		}
		return nil
	}))
	// Close waits for answers that hang, and runs before the agent stops.
	server.Config.BaseContext = func(net.Listener) context.Context { return g.t.Context() }
	server.Start()
	g.t.Cleanup(server.Close)
	g.update(`{"customProviders":[` + provider(server.URL) + `]}`)
	return func() { gate <- struct{}{} }
}

func provider(baseURL string) string {
	return `{"id":"local","name":"Local","type":"codex","baseUrl":"` + baseURL + `","models":[{"id":"scripted"}],"activeModels":["scripted"]}`
}

func (g *gateway) update(patch string) {
	g.t.Helper()
	if reply := g.request(`settings_update{settings_json:%q}`, patch); !reply.GetSettingsUpdateResp().GetAccepted() {
		g.t.Fatalf("got %v, want the update accepted", reply)
	}
}

// eventually polls for what gives no signal.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); <-time.After(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %.600s, want %.600s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t *testing.T, got, part string, want bool) {
	t.Helper()
	if strings.Contains(got, part) != want {
		t.Fatalf("%q in %.600q: got %v, want %v", part, got, !want, want)
	}
}
