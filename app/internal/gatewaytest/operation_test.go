package gatewaytest

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"go.uber.org/fx"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/ports"
)

var errDisk = errors.New("the disk is on fire")

type faultyJournal struct {
	ports.Journal
	failing *atomic.Bool
}

func (j faultyJournal) Commit(ctx context.Context, changes []journal.Change) error {
	if j.failing.Load() {
		return errDisk
	}
	return j.Journal.Commit(ctx, changes)
}

type unreadableCredentials struct{ ports.CredentialStore }

func (unreadableCredentials) Find(context.Context, agents.ID) (credentials.Registration, error) {
	return credentials.Registration{}, errDisk
}

func (unreadableCredentials) List(context.Context) ([]credentials.Registration, error) {
	return nil, errDisk
}

func TestReadinessFollowsTheJournal(t *testing.T) {
	t.Parallel()
	failing := new(atomic.Bool)
	g := startGateway(t, withFx(fx.Decorate(func(j ports.Journal) ports.Journal { return faultyJournal{j, failing} })))
	g.Get("/readyz").Has(`{"ok":true,"parts":{"journal":true,"credentials":true}}`)
	desk, v := g.Agent("desk"), g.Viewer()

	failing.Store(true)
	contains(t, v.Ask("desk", submitCommand, "c", "k").GetLocalError().GetMessage(), "journal unavailable")
	desk.None(v, `chat_command{}`)
	unready := g.Get("/readyz").Is(http.StatusServiceUnavailable).Body
	likeJSON(t, unready, `{"ok":false,"parts":{"journal":false,"credentials":true}}`)
	lacks(t, unready, errDisk.Error())
	g.Get("/healthz").Has(`{"ok":true}`)
	g.AwaitMetric(`patchbay_commit_failures_total 1`)

	failing.Store(false)
	eventually(t, "readiness", func() bool { return g.Get("/readyz").Status == http.StatusOK })
}

func TestStorageFaultNeverLooksLikeAWrongToken(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withFx(fx.Decorate(func(s ports.CredentialStore) ports.CredentialStore { return unreadableCredentials{s} })))
	desk := g.DialAgent("desk", gatewayToken, "")
	equal(t, "close reason", desk.AwaitClose(websocket.CloseTryAgainLater), "gateway storage unavailable")
	desk.none(`hello{}`)
	g.Viewer().Refused("agent directory unavailable", "", `agent_list{}`)
	g.API(http.MethodGet, "/api/agents", "").Fails(http.StatusInternalServerError, "list agents failed")
	likeJSON(t, g.Get("/readyz").Is(http.StatusServiceUnavailable).Body, `{"parts":{"credentials":false}}`)
	contains(t, g.Log(), errDisk.Error())
}

func TestMetricsTokenOpensMetricsAndNothingElse(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.MetricsToken = "scraper" }))
	g.Get("/metrics").Is(http.StatusUnauthorized)
	g.Get("/api/status", "Authorization", "Bearer scraper").Is(http.StatusUnauthorized)
	g.DialViewer(`protocol_version:2 token:"scraper"`).refused("unauthorized")
	contains(t, g.Get("/metrics", "Authorization", "Bearer scraper").Is(http.StatusOK).Body, "\npatchbay_failed_sign_ins_total 3\n")

	startGateway(t).Get("/metrics", "Authorization", "Bearer ").Is(http.StatusUnauthorized)
}

func TestMetricsCountLinksRunsQueuesAndCommits(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withSmallSockets())
	desk, v := g.Agent("desk"), g.Viewer()
	g.TerminalViewer("desk").Drop()
	desk.Run("1", "c").Finish("completed", `[]`)
	desk.Run("2", "c").Stored(token("hi"))
	v.Drain()
	const idle = `patchbay_queue_bytes{link="browser"} 0`
	for _, line := range []string{
		`patchbay_connections{link="browser"} 1`, `patchbay_connections{link="agent"} 1`,
		`patchbay_connects_total{link="terminal"} 1`, `patchbay_connections{link="terminal"} 0`,
		`patchbay_runs{state="running"} 1`, `patchbay_runs{state="queued"} 0`, `patchbay_runs_finished_total 1`,
		`patchbay_commit_seconds_count 2`, `patchbay_delivery_seconds_count 2`, idle,
	} {
		g.AwaitMetric(line)
	}

	v.Stall()
	for range 4 {
		desk.SendEnvelope(historyOf(1 << 20))
	}
	desk.Settle()
	lacks(t, g.API(http.MethodGet, "/metrics", "").Is(http.StatusOK).Body, idle+"\n")
}

// withTLS serves a self-signed certificate, from one file that holds its key too.
func withTLS(g *gateway) {
	public, private, err := ed25519.GenerateKey(nil)
	must(g.t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(g.t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(g.t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	g.Config.TLSCert = filepath.Join(g.t.TempDir(), "gateway.pem")
	must(g.t, os.WriteFile(g.Config.TLSCert, both, 0o600))
	g.ClientTLS = &tls.Config{RootCAs: x509.NewCertPool()}
	g.ClientTLS.RootCAs.AppendCertsFromPEM(both)
}

func TestLinksUploadsAndShutdownWorkOverTLS(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withTLS)
	chatThrough(t, g)

	desk := g.Agent("desk")
	done := g.Begin(g.Upload(importFiles, newForm("workdir", "/w").zeros("a", 2<<20)))
	request := desk.Expect(`upload_readable_files{}`)
	equal(t, "bytes", len(request.GetUploadReadableFiles().Files[0].Content), 2<<20)
	desk.Answer(request, `upload_readable_files_resp{}`)
	(<-done).Is(http.StatusOK)

	for origin, status := range map[string]int{"https://gw.example": http.StatusSwitchingProtocols, "http://gw.example": http.StatusForbidden} {
		_, r := g.Upgrade(browserPath, http.Header{"Origin": {origin}, "Host": {"gw.example"}})
		r.Is(status)
	}
	g.Stop()
	desk.AwaitClose(websocket.CloseServiceRestart)
}
