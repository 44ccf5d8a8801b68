package gatewaytest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/domain/tunnels"
)

func TestGatewayWorksBehindNginx(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ block, prefix, scheme, appsPath string }{
		{"root", "", "http", "/a%2Fb"},
		{"TLS", "", "https", "/a%2Fb"},
		{"prefix kept", "/patchbay", "http", "/a%2Fb"},
		{"prefix stripped", "/patchbay", "http", "/a/b"},
	} {
		t.Run(test.block, func(t *testing.T) {
			g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.BasePath = test.prefix }))
			g.MoveBehindNginx(test.block, test.prefix)
			s := publishSite(g)
			contains(t, s.Get("/").Is(http.StatusOK).Header.Get("Server"), "nginx")
			g.Viewer().Await(`tunnel_state{tunnels{public_path:%q}}`, test.prefix+sitePath)
			s.owner.Open("Terminal")
			host := g.TerminalHost("owner")
			g.TerminalViewer("owner").attach(host, "s", "one")
			checkOriginsBehindNginx(g, test.scheme)
			checkUploadBehindNginx(s)

			// What a client says of itself goes no further than nginx.
			lies := []string{"X-Forwarded-For", "192.0.2.1", "X-Forwarded-Host", "liar.test", "X-Forwarded-Prefix", "/lie", "X-Forwarded-Proto", "https"}
			g.Get("/api/status", lies...).Is(http.StatusUnauthorized)
			contains(t, g.Log(), `msg="sign-in refused" remote=127.0.0.1:`)
			c, answer := s.Visit(sitePath+"a%2Fb", lies...)
			equal(t, "the app's request",
				[]string{c.Path, c.Header("X-Forwarded-Proto"), c.Header("X-Forwarded-Host") + c.Header("X-Forwarded-Prefix") + "/"},
				[]string{test.appsPath, test.scheme, g.Addr + sitePath})
			c.Respond(http.StatusOK, `<a href="/x">`, htmlType)
			contains(t, (<-answer).Body, `<a href="`+test.prefix+sitePath+`x">`)

			events, body := s.Stream("Content-Type: text/event-stream")
			events.Write("data: at once\n")
			line, err := bufio.NewReader(body).ReadString('\n')
			must(t, err)
			equal(t, "the event", line, "data: at once\n")
			events.Send("ERROR", "")
			_, err = io.ReadAll(body)
			equal(t, "a cut shows", errors.Is(err, io.ErrUnexpectedEOF), true)

			socket, visitor := s.Socket()
			must(t, visitor.WriteMessage(websocket.TextMessage, []byte("through")))
			socket.Expect("WS_FRAME", `body:"through"`)
		})
	}
}

func checkOriginsBehindNginx(g *gateway, scheme string) {
	const host = "patchbay.example.com:8443"
	_, r := g.Upgrade(browserPath, http.Header{"Host": {host}, "Origin": {scheme + "://" + host}})
	r.Is(http.StatusSwitchingProtocols)
	_, r = g.Upgrade(browserPath, http.Header{"Host": {host}, "Origin": {scheme + "://liar.test"}, "X-Forwarded-Host": {"liar.test"}})
	r.Is(http.StatusForbidden)
}

// checkUploadBehindNginx sends more than the 1 MiB that nginx allows by default.
func checkUploadBehindNginx(s site) {
	content, body := strings.Repeat("x", 2<<20), new(bytes.Buffer)
	form := multipart.NewWriter(body)
	file, err := form.CreateFormFile("files", "large.txt")
	must(s.t, err)
	_, err = io.WriteString(file, content)
	must(s.t, errors.Join(err, form.WriteField("workdir", "/project"), form.Close()))
	answer := s.Begin(s.Request(http.MethodPost, "/api/files/import?agent_id=owner", body,
		"Authorization", "Bearer "+gatewayToken, "Content-Type", form.FormDataContentType()))
	request := s.owner.Expect(`upload_readable_files{files{file_name:"large.txt"}}`)
	equal(s.t, "the file", string(request.GetUploadReadableFiles().Files[0].Content), content)
	s.owner.Answer(request, `upload_readable_files_resp{files{file_name:"large.txt"}}`)
	(<-answer).Has(`{"files":[{"fileName":"large.txt"}]}`)
}

func TestTunnelsOwnHostBehindNginx(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.TunnelOrigin = "https://*.preview.example.com" }))
	g.MoveBehindNginx("TLS", "")
	r := g.Request(http.MethodGet, "/healthz", nil)
	r.Host = tunnels.Label(siteSlug) + ".preview.example.com"
	c, answer := publishSite(g).Carry(r)
	c.Respond(http.StatusOK, "the app's")
	(<-answer).Says(http.StatusOK, "the app's")
}

func TestLinksOutlastNginxsIdleLimit(t *testing.T) {
	t.Parallel()
	defaults := app.DefaultGatewayConfig()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) {
		c.AgentHeartbeat, c.BrowserHeartbeat, c.WriteTimeout = defaults.AgentHeartbeat, defaults.BrowserHeartbeat, defaults.WriteTimeout
	}))
	g.MoveBehindNginx("root", "")
	s := publishSite(g)
	idle := g.Agent("idle")
	idle.Open("Terminal")
	v, host := g.Viewer(), g.TerminalHost("idle")
	shell := g.TerminalViewer("idle").attach(host, "s", "one")
	socket, visitor := s.Socket()
	must(t, visitor.SetReadDeadline(time.Now().Add(3*patience)))
	heard := make(chan string, 1)
	go func() {
		_, message, _ := visitor.ReadMessage() // which answers pings
		heard <- string(message)
	}()

	// The youngest connection cannot be pinged, so its end shows that the limit has passed for all.
	_, silent := s.Stream()
	began := time.Now()
	if _, err := io.ReadAll(silent); !errors.Is(err, io.ErrUnexpectedEOF) || time.Since(began) < 55*time.Second {
		t.Fatalf("got %v after %v, want nginx to cut a silent response after a minute", err, time.Since(began))
	}

	request := v.Send("idle", `agent_request{fs_roots{}}`)
	idle.Answer(idle.Expect(`fs_roots{}`), `fs_roots_resp{}`)
	like(t, v.Reply(request), `agent_response{fs_roots_resp{}}`)
	host.Send(`kind:"output" session_id:"s" data:"alive" end_offset:5`)
	shell.Next(`kind:"output" data:"alive"`)
	socket.Send("WS_FRAME", `body:"alive"`)
	equal(t, "the visitor's message", <-heard, "alive")
}
