package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/ports/porttest"
)

// wasiHost runs the module that `make wasi` built, on one data folder.
type wasiHost struct {
	t             *testing.T
	data, address string
}

func newWASIHost(t *testing.T) *wasiHost {
	if os.Getenv("WAZERO") == "" {
		t.Skip("`make test-wasi` runs this")
	}
	return &wasiHost{t, t.TempDir(), freeAddress(t)}
}

// freeAddress is below the ports that the system hands out, since wazero does not tell which one it got.
func freeAddress(t *testing.T) string {
	t.Helper()
	for port := 20000 + os.Getpid()%10000; port < 32000; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			listener.Close()
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

func (h *wasiHost) run(hostFlags ...string) *process {
	module := os.Getenv("WASM_MODULE")
	cache := filepath.Join(filepath.Dir(module), "wazero-cache")
	args := append([]string{"run", "-workers", fmt.Sprint(runtime.NumCPU()), "-cachedir", cache, "-mount", h.data + ":/data"}, hostFlags...)
	return launchProgram(h.t, os.Getenv("WAZERO"), h.t.TempDir(), nil, nil, append(args, module, "serve", "--token", token, "--data-dir", "/data", "--chat-prepare-timeout", patience.String())...)
}

func (h *wasiHost) serve() *process {
	h.t.Helper()
	p := h.run("-listen", h.address)
	// wazero first compiles the module, which can outlast the usual patience.
	for deadline := time.After(10 * time.Minute); !strings.Contains(p.text(), "gateway listening"); {
		select {
		case <-p.exited:
			h.t.Fatal("the gateway did not start")
		case <-deadline:
			h.t.Fatal("gave up waiting for the gateway")
		case <-time.After(20 * time.Millisecond):
		}
	}
	return p
}

func TestWASIServesANativeAgentsChatThroughAKill(t *testing.T) {
	h := newWASIHost(t)
	gateway, l := h.serve(), &lab{t: t, address: h.address}
	status, page := get(t, "http://"+h.address, "")
	script := regexp.MustCompile(`assets/[^"]+\.js`).FindString(page)
	stored, _ := os.ReadFile("../../web/dist/" + script)
	if _, served := get(t, "http://"+h.address+"/"+script, ""); status != http.StatusOK || len(stored) == 0 || served != string(stored) {
		t.Fatalf("the page has status %d, and %q %d bytes of %d", status, script, len(served), len(stored))
	}

	own := l.start("", "agents", "add", "attic").expect(0, `PATCHBAY_TOKEN=(\S+) .* --agent-id (\S+)`)
	launch(t, t.TempDir(), nil, "agent", "--gateway", "http://"+h.address, "--token", own[0], "--agent-id", own[1], "--engine", acptest.Command("Scripted", acptest.Loads))
	gateway.await("agent connected")
	l.start("", "ask", "count 300").expect(0, "^"+porttest.Counted(300)+"\n$")

	ask := l.start("", "ask", askMidway)
	ask.await("waiting for approval")
	gateway.kill()
	gateway = h.serve()
	gateway.await("agent connected")
	l.approve(own[1])
	ask.expect(0, answeredAcrossARestart)
	l.start("", "doctor", "--data-dir", h.data).expect(0, `ok +gateway[^$]*ok +credential[^$]*ok +WebSocket`)
}

func TestWASIAndNativeGatewaysTakeTurnsOnOneFolder(t *testing.T) {
	h := newWASIHost(t)
	native := func() *process {
		return launch(t, t.TempDir(), nil, "serve", "--token", token, "--data-dir", h.data, "--http-addr", h.address, "--journal-sync")
	}
	var v viewer
	for round, start := range []func() *process{h.serve, h.serve, native, h.serve} {
		gateway := start()
		gateway.await("gateway listening")
		a := connectAgent(t, h.address)
		if v.connect(t, h.address); v.tokens != uint64(round) {
			t.Fatalf("round %d: the viewer has %d tokens", round, v.tokens)
		}
		a.say("run", uint64(round+1))
		a.serveUntil(isAck)
		if round == 0 {
			native().expect(1, "^patchbay: .*another gateway is using it.*\n$")
			h.run("-listen", anyPort).expect(1, "^patchbay: .*another gateway is using it.*\n$")
			launch(t, t.TempDir(), nil, "backup", "--data-dir", h.data, "saved").expect(1, "a WASI gateway is running")
		}
		gateway.kill()
	}
	h.run().expect(1, "^patchbay: the host has opened no socket; .*-listen.*\n$")

	if err := os.WriteFile(filepath.Join(h.data, "gateway.journal.db"), []byte(strings.Repeat("rubbish ", 1000)), 0o600); err != nil {
		t.Fatal(err)
	}
	_ = os.Remove(filepath.Join(h.data, "gateway.journal.db-wal"))
	h.serve().await("the journal is damaged; it was set aside")
}
