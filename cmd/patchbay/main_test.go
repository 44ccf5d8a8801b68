package main

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const anyPort = "127.0.0.1:0"

func TestUpPrintsASignInURLAndKeepsItsIdentity(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	identity := func() string {
		p := launch(t, home, []string{"PATCHBAY_HTTP_ADDR=" + anyPort})
		url := p.await(`(http://127\.0\.0\.1:\d+)/#token=(\S+)\n`)
		if status, page := get(t, url[0], ""); status != http.StatusOK || !strings.Contains(page, "<title>Patchbay") {
			t.Fatalf("the page: %d %.200s", status, page)
		}
		var status string
		eventually(t, "the local agent", func() bool {
			_, status = get(t, url[0]+"/api/status", url[1])
			return strings.Contains(status, `"chat_runtime_ready":true`)
		})
		if _ = p.cmd.Process.Signal(syscall.SIGTERM); p.exitCode() != 0 || strings.Count(p.text(), url[1]) != 1 {
			t.Errorf("exit code %d; the token should show once, in the URL", p.exitCode())
		}
		return url[1] + " " + regexp.MustCompile(`agent-[0-9a-f-]{36}`).FindString(status)
	}
	if first, second := identity(), identity(); first != second || !strings.Contains(first, " agent-") {
		t.Errorf("token and agent were %q, then %q", first, second)
	}
	_ = filepath.Walk(home, func(path string, info os.FileInfo, _ error) error {
		if path != home && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return nil
	})
}

func TestALiveAgentCommandLineMeansServe(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ env, args []string }{
		"one dash":   {nil, []string{"-http-addr", anyPort, "-token", token}},
		"two dashes": {[]string{"LIVEAGENT_GATEWAY_TOKEN=loses to the flag"}, []string{"--token=" + token, "--http-addr=" + anyPort, "-heartbeat-period", "0"}},
		"variables":  {[]string{"PATCHBAY_TOKEN=", "LIVEAGENT_GATEWAY_TOKEN=" + token + "\r\n", "LIVEAGENT_GATEWAY_HTTP_ADDR=" + anyPort, "LIVEAGENT_GATEWAY_REQUEST_TIMEOUT= "}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			data := t.TempDir()
			p := launch(t, t.TempDir(), append(c.env, "LIVEAGENT_GATEWAY_DATA_DIR="+data+"/"), c.args...)
			if status, _ := get(t, "http://"+p.address()+"/api/status", token); status != http.StatusOK {
				t.Errorf("status %d", status)
			}
			_, gatewayErr := os.Stat(filepath.Join(data, "gateway.db"))
			if _, agentErr := os.Stat(filepath.Join(data, "agent.db")); gatewayErr != nil || agentErr == nil {
				t.Errorf("gateway.db: %v; agent.db: %v", gatewayErr, agentErr)
			}
		})
	}
}

func TestABadSettingStopsTheStartWithOneLine(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	data := t.TempDir()
	running := launch(t, home, nil, "serve", "--token", token, "--http-addr", anyPort, "--data-dir", data)
	underAFile := filepath.Join(data, "gateway.db", "data") // even root cannot write there
	serve := func(args ...string) []string { return append([]string{"serve", "--http-addr", anyPort}, args...) }
	for _, c := range []struct {
		want      string
		env, args []string
	}{
		{"needs a token", nil, serve()},
		{"give only one", nil, serve("--token", token, "--token-file", "f")},
		{"nowhere", nil, serve("--token-file", "nowhere")},
		{"request-timeout", nil, serve("--token", token, "--request-timeout", "soon")},
		{"LIVEAGENT_GATEWAY_WS_WRITE_TIMEOUT", []string{"LIVEAGENT_GATEWAY_WS_WRITE_TIMEOUT=10"}, serve("--token", token)},
		{"PATCHBAY_AGENT_TOKENS", []string{"PATCHBAY_AGENT_TOKENS=always"}, serve("--token", token)},
		{"log-level", nil, serve("--token", token, "--log-level", "loud")},
		{"-tokn", nil, serve("--tokn", token)},
		{`no command "serv"`, nil, []string{"serv"}},
		{"another gateway is using it", nil, serve("--token", token, "--data-dir", data)},
		{"--http-addr", nil, []string{"serve", "--token", token, "--data-dir", t.TempDir(), "--http-addr", running.address()}},
		{"another gateway is using it", nil, []string{"up", "--http-addr", running.address(), "--data-dir", data}},
		{"cannot write to the data folder", nil, serve("--token", token, "--data-dir", underAFile)},
		{"cannot write to the data folder", nil, []string{"up", "--data-dir", underAFile}},
		{"cannot write to the data folder", nil, []string{"agent", "--token", token, "--gateway", "http://" + running.address(), "--data-dir", underAFile}},
		{"--gateway", nil, []string{"agent", "--token", token}},
		{"no-such-folder", nil, []string{"up", "--http-addr", anyPort, "no-such-folder"}},
	} {
		p := launch(t, home, append(c.env, "PATCHBAY_LOG_LEVEL=error"), c.args...)
		if code, text := p.exitCode(), p.text(); code != 1 || !strings.Contains(text, c.want) || strings.Count(text, "\n") != 1 || strings.Contains(text, token) {
			t.Errorf("%v: exit code %d and %q, want one line with %q", c.args, code, text, c.want)
		}
	}
}
