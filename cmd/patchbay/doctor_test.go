package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/proto/pb"
)

func TestDoctorPassesAHealthyUpAndNamesEachBrokenEngine(t *testing.T) {
	t.Parallel()
	home, engine := t.TempDir(), "PATCHBAY_ENGINE="+acptest.Command("Scripted", acptest.Loads)
	up := launch(t, home, []string{engine}, "up", "--token", token, "--http-addr", anyPort, "--agent-id", agentID, "--agent-tokens", "required")
	up.await("agent connected")
	env := []string{"PATCHBAY_HTTP_ADDR=" + up.address(), "PATCHBAY_TOKEN=" + token}
	launch(t, home, append(env, engine), "doctor").expect(0,
		`^ok +data folder .*agent.db, gateway.db, gateway.journal.db\nok +gateway .*\nok +credential .*online: 1\nok +WebSocket .*\nok +engine +Scripted starts.*\n$`)
	launch(t, home, env, "doctor").expect(0, `warn +engine +there is none.*\n +To fix: .*--engine`)

	const key = "sk-a-key-for-tests"
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/good") {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write([]byte(`{"data":[],"error":{"message":"bad key ` + key + `"}}`))
	}))
	defer endpoint.Close()
	v := viewer{link: dial(t, "ws://"+up.address()+"/ws/v2")}
	v.write(&pb.WebClientFrame{Payload: &pb.WebClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Token: token}}})
	v.ask(&pb.WebClientFrame{Payload: &pb.WebClientFrame_AgentRequest{AgentRequest: &pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_SettingsUpdate{SettingsUpdate: &pb.SettingsUpdateRequest{
		SettingsJson: `{"providerApiKeyUpdates":{"b":"` + key + `"},"customProviders":[
			{"id":"a","name":"Good","type":"codex","baseUrl":"` + endpoint.URL + `/good"},{"id":"b","name":"Bad","type":"codex","baseUrl":"` + endpoint.URL + `/bad"}]}`,
	}}}}})
	v.answer()
	doctor := launch(t, home, env, "doctor", "--engine", acptest.Command("Out", acptest.SignedOut), "--engine", acptest.Command("Broken", acptest.Broken))
	doctor.expect(1, `FAIL +engine +Out.*/login.*\n +To fix: run Out in a terminal.*\nFAIL +engine +Broken.*no licence found.*\n.*\n`+
		`ok +engine +Good lists its models\nFAIL +engine +Bad: .*\n +To fix: .*key.*\npatchbay: 3 of the checks failed\n$`)
	if strings.Contains(doctor.text(), key) || strings.Contains(doctor.text(), token) {
		t.Errorf("a secret was printed: %s", doctor.text())
	}
}

func TestDoctorTriesEnginesFromTheWebUIOnlyThroughTheirGate(t *testing.T) {
	t.Parallel()
	home, removed := t.TempDir(), filepath.Join(t.TempDir(), "removed")
	must(t, os.WriteFile(removed, nil, 0o700))
	up := launch(t, home, nil, "up", "--token", token, "--http-addr", anyPort, "--agent-id", "local")
	define := func(engine string) string {
		name, command, _ := strings.Cut(engine, "=")
		return fmt.Sprintf(`engine_request{action:"define" definition{name:%q command:%q}}`, name, command)
	}
	// An agent announces its gates just after it is ready, so the first request needs none.
	askAgent(t, up.address(), "settings_get{}", define(acptest.Command("Added", acptest.Loads)), define("Gone="+removed))
	must(t, os.Remove(removed))

	env := []string{"PATCHBAY_HTTP_ADDR=" + up.address(), "PATCHBAY_TOKEN=" + token}
	launch(t, home, env, "doctor").expect(0, `WebSocket .*\nskip +engine +Added .*--allow terminal.*\nskip +engine +Gone .*\n$`)
	launch(t, home, env, "doctor", "--allow", "terminal").expect(1, `FAIL +engine +Gone: .*\n +To fix: .*Agent settings.*\nok +engine +Added starts.*\npatchbay: 1 of`)
}

func TestDoctorLooksForNoEngineOnAClustersNode(t *testing.T) {
	t.Parallel()
	// Doctor never dials the database, so any gateway can stand for the node.
	env := []string{"PATCHBAY_HTTP_ADDR=" + serve(t, t.TempDir()).address(), "PATCHBAY_TOKEN=" + token, "PATCHBAY_DATABASE=postgres:///patchbay"}
	launch(t, t.TempDir(), env, "doctor").expect(0, `^ok +data folder .*is in PostgreSQL\n[^\x00]*\nskip +engine +no agent uses`)
}

func TestDoctorTriesAnAgentsTokenWithoutEvictingIt(t *testing.T) {
	t.Parallel()
	gateway, home := serve(t, t.TempDir()), t.TempDir()
	l := &lab{t: t, address: gateway.address()}
	own := l.start("", "agents", "add", "attic").expect(0, `PATCHBAY_TOKEN=(\S+) .* --agent-id (\S+)`)
	env := []string{"PATCHBAY_GATEWAY=ws://" + l.address + "/", "PATCHBAY_TOKEN=" + own[0]}
	launch(t, home, env, "doctor").expect(1, `FAIL +credential .*\n +To fix: give the --agent-id`)
	launch(t, home, env, "agent", "--agent-id", own[1])
	gateway.await("agent connected")

	launch(t, home, env, "doctor").expect(0, "ok +credential +the token admits agent "+own[1])
	launch(t, home, env, "doctor", "--agent-id", "another").expect(1, `would refuse this token for agent another\n +To fix: `)
	launch(t, home, env, "doctor", "--agent-id", "another", "--token", token).expect(0, "the token admits agent another")
	l.start("", "agents", "list").expect(0, `^ID.*\n.* attic +online.*\n$`)
	if n := strings.Count(gateway.text(), "agent connected"); n != 1 {
		t.Errorf("the agent connected %d times", n)
	}
	l.start("", "doctor", "--token", "wrong").expect(1, `FAIL +credential +the gateway refused the token\n +To fix: `)
	launch(t, t.TempDir(), env[:1], "doctor").expect(1, `FAIL +credential .*--token-file`)
}

func TestDoctorSaysWhatIsWrongOnTheWayToTheGateway(t *testing.T) {
	t.Parallel()
	gateway := &url.URL{Scheme: "http", Host: serve(t, t.TempDir()).address()}
	start := func(server *httptest.Server) string {
		t.Cleanup(server.Close)
		return server.URL
	}
	proxy := func(spoil func(*http.Request)) string {
		return start(httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(gateway)
			spoil(r.Out)
		}}))
	}
	answering := func(status int) string {
		return start(httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", status) })))
	}
	secure, hangsUp := start(httptest.NewTLSServer(nil)), start(httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })))
	for want, address := range map[string]string{
		`WebSocket .*\n.*proxy_set_header Upgrade`:  proxy(func(r *http.Request) { r.Header.Del("Upgrade") }),
		`WebSocket .*403.*\n.*Host \$http_host`:     proxy(func(r *http.Request) { r.Host = "upstream" }),
		`WebSocket .*\n.*Sec-WebSocket-Protocol`:    proxy(func(r *http.Request) { r.Header.Del("Sec-WebSocket-Protocol") }),
		`credential .*\n.*pass Authorization on`:    proxy(func(r *http.Request) { r.Header.Del("Authorization") }),
		`gateway .*\n.*it leads to "/login"`:        answering(http.StatusFound),
		`gateway .*\n.*a sign-in of its own`:        answering(http.StatusUnauthorized),
		`gateway .*\n.*the proxy cannot reach`:      answering(http.StatusBadGateway),
		`gateway .*\n.*check the port and the sub-`: gateway.String() + "/wrong",
		`gateway .*\n.*use http://`:                 "https://" + gateway.Host,
		`gateway .*\n.*use https://`:                strings.Replace(secure, "https", "http", 1),
		`gateway .*\n.*trust its issuer`:            secure,
		`gateway .*\n.*start the gateway`:           hangsUp,
	} {
		launch(t, t.TempDir(), nil, "doctor", "--token", token, "--gateway", address).expect(1, "FAIL +"+want+"[^\x00]*1 of the checks failed")
	}
	launch(t, t.TempDir(), nil, "doctor", "--token", token, "--gateway", proxy(func(*http.Request) {})).expect(0, "ok +WebSocket")
}

func TestDoctorAndHealthNoticeAStoppedGatewayAndItsDamagedData(t *testing.T) {
	t.Parallel()
	home, data := t.TempDir(), t.TempDir()
	gateway := launch(t, home, nil, "serve", "--token", token, "--http-addr", anyPort, "--data-dir", data)
	_, port, _ := strings.Cut(gateway.address(), ":")
	launch(t, home, []string{"PORT=" + port}, "health").expect(0, "^ready\n$")
	launch(t, home, []string{"PORT=1", "LIVEAGENT_GATEWAY_HTTP_ADDR=0.0.0.0:" + port}, "health").expect(0, "^ready\n$")
	_ = gateway.cmd.Process.Signal(os.Interrupt)
	gateway.exitCode()

	failing := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"ok":false,"parts":{"credentials":true,"journal":false}}`, http.StatusServiceUnavailable)
	}))
	defer failing.Close()
	env := []string{"PATCHBAY_HTTP_ADDR=" + failing.Listener.Addr().String(), "PATCHBAY_TLS_CERT=cert.pem"}
	launch(t, home, env, "health").expect(1, "^patchbay: .*these do not work: journal; .*\n$")

	file, err := os.OpenFile(filepath.Join(data, "gateway.db"), os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt([]byte(strings.Repeat("rubbish ", 512)), 4096)
	must(t, err)
	must(t, file.Chmod(0o644))
	must(t, file.Close())
	launch(t, home, env, "doctor", "--data-dir", data).expect(1, `warn .*gateway.db is open to other users\n +To fix: chmod 600.*\nFAIL +data folder .*gateway.db: .*\n +To fix: .*patchbay restore\nFAIL +gateway`)
	launch(t, home, env, "doctor", "--data-dir", filepath.Join(data, "gateway.db", "sub")).expect(1, `FAIL +data folder +cannot write.*--data-dir\n`)
}
