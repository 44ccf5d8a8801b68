//go:build unix

package agent_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

// realPATH is read before TestMain empties it.
var realPATH = os.Getenv("PATH")

// provide makes these programs the only ones on PATH, for a test that is not parallel.
func provide(t *testing.T, programs ...string) {
	t.Setenv("PATH", realPATH)
	bin := t.TempDir()
	for _, name := range programs {
		path, err := exec.LookPath(name)
		equal(t, errors.Join(err, os.Symlink(path, filepath.Join(bin, name))), nil)
	}
	for name, value := range map[string]string{"PATH": bin, "HOME": t.TempDir(), "SHELL": "/bin/sh", "GIT_CONFIG_NOSYSTEM": "1"} {
		t.Setenv(name, value)
	}
}

func (m *machine) in(path string) string { return filepath.Join(m.config.Roots[0], path) }

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	equal(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)), nil)
}

// lab is `patchbay up`, with its data inside its root, and one browser.
type lab struct {
	browser
	root, url string
	heard     []*pb.WebServerFrame
}

func startLab(t *testing.T) *lab {
	root, err := filepath.EvalSymlinks(t.TempDir())
	equal(t, err, nil)
	gateway := app.DefaultGatewayConfig()
	gateway.Token, gateway.Addr, gateway.Database = token, "127.0.0.1:0", filepath.Join(root, "gateway.db")
	gateway.ChatPrepareTimeout = gateway.RequestTimeout
	agent := app.AgentConfig{ID: "local", DataDir: filepath.Join(root, "data"), Roots: []string{root}, Engines: []string{acptest.Command("Scripted", acptest.Resumes)}}
	ready, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		defer close(ready)
		ended <- app.Up(t.Context(), gateway, agent, slog.New(slog.DiscardHandler), func(url string) { ready <- url })
	}()
	t.Cleanup(func() { equal(t, <-ended, nil) })
	l := &lab{root: root}
	l.url, _, _ = strings.Cut(<-ready, "/#")
	l.browser = openBrowser(t, l.socketURL("/ws/v2"))
	l.send(`hello{protocol_version:2 token:"` + token + `"}`)
	l.sees(func(f *pb.WebServerFrame) bool { return f.GetStatus().GetChatRuntimeReady() })
	// The gateway learns the gates only after the status.
	eventually(t, "the gates", func() bool {
		return l.ask(`agent_request{terminal_request{action:"list"}}`).GetLocalError() == nil
	})
	return l
}

func (l *lab) socketURL(path string) string { return "ws" + strings.TrimPrefix(l.url, "http") + path }

// sees takes the first frame that matches, past or future.
func (l *lab) sees(wanted func(*pb.WebServerFrame) bool) *pb.WebServerFrame {
	l.t.Helper()
	for {
		if at := slices.IndexFunc(l.heard, wanted); at >= 0 {
			found := l.heard[at]
			l.heard = slices.Delete(l.heard, at, at+1)
			return found
		}
		l.heard = append(l.heard, l.await(func(*pb.WebServerFrame) bool { return true }))
	}
}

// ask returns the answer to a frame's arm.
func (l *lab) ask(arm string, args ...any) *pb.WebServerFrame {
	l.t.Helper()
	id := rand.Text()
	sendText(l.browser, &pb.WebClientFrame{}, `request_id:%q agent_id:"local" %s`, id, fmt.Sprintf(arm, args...))
	return l.sees(func(f *pb.WebServerFrame) bool { return f.GetRequestId() == id })
}

// request returns the agent's answer to an envelope's arm.
func (l *lab) request(arm string, args ...any) *pb.AgentEnvelope {
	l.t.Helper()
	answer := l.ask("agent_request{"+arm+"}", args...)
	equal(l.t, answer.GetLocalError(), nil)
	return answer.GetAgentResponse()
}

// fetch makes an HTTP request of the gateway, and returns its status and body.
func (l *lab) fetch(method, path string, body io.Reader, header http.Header) (int, string) {
	l.t.Helper()
	request, err := http.NewRequestWithContext(l.t.Context(), method, l.url+path, body)
	equal(l.t, err, nil)
	request.Header, request.Close = header, true
	response, err := http.DefaultClient.Do(request)
	equal(l.t, err, nil)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	equal(l.t, err, nil)
	return response.StatusCode, string(data)
}

func sendText(b browser, frame proto.Message, text string, args ...any) {
	b.t.Helper()
	equal(b.t, prototext.Unmarshal(fmt.Appendf(nil, text, args...), frame), nil)
	data, _ := proto.Marshal(frame)
	equal(b.t, b.socket.WriteMessage(websocket.BinaryMessage, data), nil)
}

// refusedWith checks an error reply.
func refusedWith(t *testing.T, reply *pb.AgentEnvelope, code int32, words string) {
	t.Helper()
	if got := reply.GetError(); got.GetCode() != code || !strings.Contains(got.GetMessage(), words) {
		t.Fatalf("got %.300s, want error %d with %q", reply, code, words)
	}
}

// setUpAlone is setUp for a test that has changed the environment.
func setUpAlone(t *testing.T) (*gateway, *machine) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	equal(t, err, nil)
	g, engines := startGateway(t), []string{acptest.Command("Scripted", acptest.Loads)}
	return g, &machine{t: t, config: app.AgentConfig{GatewayURL: g.url, Token: token, Roots: []string{root}, DataDir: t.TempDir(), Engines: engines}}
}
