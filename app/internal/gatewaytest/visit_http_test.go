package gatewaytest

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

func TestVisitorsRequestReachesTheAgentWhole(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	body := strings.Repeat("0123456789", 30_000)
	c, answer := s.Carry(s.Request("PROPFIND", sitePath+"a%2Fb%3Fc//d?q=%20&r", strings.NewReader(body)))
	like(t, c.TunnelFrame, `method:"PROPFIND" path:"/a%%2Fb%%3Fc//d?q=%%20&r" target_url:"http://localhost:3000"`)
	var got []byte
	for _, frame := range s.owner.Arrived(`envelope{tunnel_frame{kind:TUNNEL_FRAME_KIND_HTTP_REQUEST_BODY}}`) {
		piece := frame.GetEnvelope().GetTunnelFrame().Body
		equal(t, "a piece is within 64 KiB", len(piece) <= 64<<10, true)
		got = append(got, piece...)
	}
	equal(t, "the body", string(got), body)

	c.Start(http.StatusEarlyHints)
	c.Respond(http.StatusMultiStatus, "done", "X-Twice: 1", "X-Twice: 2")
	r := (<-answer).Is(http.StatusMultiStatus)
	equal(t, "the answer", []any{r.Body, r.Header["X-Twice"], r.Header.Get("Content-Type")}, []any{"done", []string{"1", "2"}, ""})
	s.owner.None(s.Viewer(), `tunnel_frame{kind:TUNNEL_FRAME_KIND_CANCEL}`)
}

type rawAnswer struct {
	StatusCode int
	Close      bool
	Body       io.Reader
}

// rawVisitor writes what no HTTP client would.
func (s site) rawVisitor(format string, args ...any) (net.Conn, func() rawAnswer) {
	s.t.Helper()
	conn, err := net.Dial("tcp", s.Addr)
	must(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	must(s.t, conn.SetDeadline(time.Now().Add(patience)))
	_, err = fmt.Fprintf(conn, format, args...)
	must(s.t, err)
	lines := bufio.NewReader(conn)
	return conn, func() rawAnswer {
		r, err := http.ReadResponse(lines, nil) //nolint:bodyclose // the connection is closed
		must(s.t, err)
		return rawAnswer{r.StatusCode, r.Close, r.Body}
	}
}

func TestVisitorsOddPathKeepsItsMeaning(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.rawVisitor("GET %sa%%2Fb|\xff?\xfe HTTP/1.1\r\nHost: x\r\n\r\n", sitePath)
	equal(t, "the path", s.owner.AwaitStream("HTTP_REQUEST_START").Path, "/a%2Fb|%FF?%FE")

	s.PointAt("http://localhost:3000/public")
	for _, path := range []string{"../admin", "%2e%2e/admin", "x%2F..%2F..%2Fadmin", "..%5Cadmin"} {
		s.Get(sitePath+path).Says(http.StatusBadRequest, "the path leads out of the tunnel")
	}
}

func TestAppIsToldHowItWasAddressed(t *testing.T) {
	t.Parallel()
	s := startSite(t, withConfig(func(c *app.GatewayConfig) { c.BasePath = "/bay" }))
	for _, path := range []string{sitePath, "/bay" + sitePath} {
		c, answer := s.Visit(path, "X-Forwarded-Proto", "https", "X-Forwarded-Host", "example.com", "X-Forwarded-For", "192.0.2.1",
			"Forwarded", "for=x", "Origin", "https://example.com", "Connection", "X-Hop", "X-Hop", "1", "Proxy-Authorization", "Basic eDp5")
		for name, want := range map[string]string{
			"X-Forwarded-Proto": "https", "X-Forwarded-Host": "example.com", "X-Forwarded-Prefix": "/bay/t/" + siteSlug,
			"X-Forwarded-Origin": "https://example.com",
			"X-Forwarded-For":    "", "Forwarded": "", "Connection": "", "X-Hop": "", "Proxy-Authorization": "", "Host": "",
		} {
			equal(t, name, c.Header(name), want)
		}
		c.Respond(http.StatusFound, "", "Location: /login", "Set-Cookie: a=1; Path=/; Domain=localhost")
		r := (<-answer).Is(http.StatusFound)
		equal(t, "Location", r.Header.Get("Location"), "/bay"+sitePath+"login")
		equal(t, "Set-Cookie", r.Header.Get("Set-Cookie"), "a=1; Path=/bay"+sitePath)
	}
	equal(t, "the redirect", s.Get("/t/"+siteSlug+"?a=1").Is(http.StatusPermanentRedirect).Header.Get("Location"), "/bay"+sitePath+"?a=1")
}

func TestGatewaysCredentialsNeverReachAnApp(t *testing.T) {
	t.Parallel()
	s := startSite(t, withConfig(func(c *app.GatewayConfig) { c.MetricsToken = "for-metrics" }))
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, test := range []struct{ name, sent, want string }{
		{"Authorization", "Bearer " + gatewayToken, ""},
		{"Authorization", "bEARER   for-metrics", ""},
		{"Authorization", "Bearer agt_anything", ""},
		{"Authorization", "Bearer pbt_anything", ""},
		{"Authorization", basic("me:" + gatewayToken), ""},
		{"Authorization", "Bearer the-apps-own", "Bearer the-apps-own"},
		{"Authorization", basic("me:"), basic("me:")},
		{"X-Api-Key", gatewayToken, ""},
		{"Cookie", "a=1; t=" + gatewayToken + "; patchbay_tunnel_8081=another; b=2", "a=1; b=2"},
	} {
		c, answer := s.Visit(sitePath, test.name, test.sent)
		equal(t, test.sent, c.Header(test.name), test.want)
		c.Respond(http.StatusOK, "")
		<-answer
	}
}

func TestVisitorIsToldWhyThereIsNoResponse(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.Get("/t/no-such-tunnel-0123456789/").Says(http.StatusNotFound, "tunnel not found")
	s.Get("/t/").Says(http.StatusNotFound, "tunnel not found")
	s.Get(sitePath, "X-Large", strings.Repeat("x", 129<<10)).Says(http.StatusRequestHeaderFieldsTooLarge, "request headers too large")
	const malformed = "the tunnel's response is malformed"
	for _, test := range []struct {
		kind, fields string
		status       int
		text         string
	}{
		{"ERROR", `error:"connection refused"`, http.StatusBadGateway, "connection refused"},
		{"CANCEL", ``, http.StatusServiceUnavailable, "tunnel canceled"},
		{"HTTP_RESPONSE_END", ``, http.StatusBadGateway, malformed},
		{"HTTP_RESPONSE_START", `status:42`, http.StatusBadGateway, malformed},
		{"HTTP_RESPONSE_START", `headers{name:"content-length" value:"-1"}`, http.StatusBadGateway, malformed},
	} {
		c, answer := s.Visit(sitePath)
		c.Send(test.kind, test.fields)
		(<-answer).Says(test.status, test.text)
		c.Expect("CANCEL", "")
	}

	_, answer := s.Visit(sitePath)
	successor := s.Agent("owner")
	(<-answer).Says(http.StatusBadGateway, "tunnel stream closed")
	successor.Drop()
	eventually(t, "503", func() bool { return s.Get(sitePath).Body == "agent offline\n" })
}

func TestVisitorOfASilentAppGets504ButAQuietStreamLasts(t *testing.T) {
	t.Parallel()
	s := startSite(t, withConfig(func(c *app.GatewayConfig) { c.RequestTimeout = 3 * time.Second }))
	events, body := s.Stream("Content-Type: text/event-stream")
	silent, answer := s.Visit(sitePath)
	(<-answer).Says(http.StatusGatewayTimeout, "the tunnel's target did not answer in time")
	silent.Expect("CANCEL", "")

	events.Write("data: late\n")
	line, err := bufio.NewReader(body).ReadString('\n')
	must(t, err)
	equal(t, "the event", line, "data: late\n")
}

func TestResponseCutShortAbortsTheVisitorsConnection(t *testing.T) {
	t.Parallel()
	for name, cut := range map[string]func(site, carried){
		"error":          func(_ site, c carried) { c.Send("ERROR", "") },
		"cancel":         func(_ site, c carried) { c.Send("CANCEL", "") },
		"agent lost":     func(s site, _ carried) { s.owner.Drop() },
		"tunnel removed": func(s site, _ carried) { s.owner.Send(`tunnel_desired{}`) },
		"shutdown":       func(s site, _ carried) { s.Stop() },
	} {
		t.Run(name, func(t *testing.T) {
			s := startSite(t)
			c, body := s.Stream()
			c.Write("half")
			_, err := io.ReadFull(body, make([]byte, 4))
			must(t, err)
			cut(s, c)
			if _, err := io.ReadAll(body); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("got %v, want %v", err, io.ErrUnexpectedEOF)
			}
		})
	}
}

func TestVisitorWhoLeavesOrStallsIsCancelled(t *testing.T) {
	t.Parallel()
	s := startSite(t, withSmallSockets(), withConfig(func(c *app.GatewayConfig) { c.WriteTimeout = 2 * time.Second }))
	const get = "GET " + sitePath + " HTTP/1.1\r\nHost: x\r\n\r\n"
	leaver, _ := s.rawVisitor(get)
	c := s.owner.AwaitStream("HTTP_REQUEST_START")
	must(t, leaver.Close())
	c.Expect("CANCEL", "")

	staller, _ := s.rawVisitor(get)
	must(t, staller.(*net.TCPConn).SetReadBuffer(socketBytes))
	c = s.owner.AwaitStream("HTTP_REQUEST_START")
	c.Respond(http.StatusOK, strings.Repeat("x", 4<<20))
	c.Expect("CANCEL", `error:"tunnel stream closed"`)
}

func TestVisitorsBodyIsLimited(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	_, answer := s.rawVisitor("POST %s HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n", sitePath, 32<<20+1)
	equal(t, "the status for a stated length", answer().StatusCode, http.StatusRequestEntityTooLarge)

	conn, answer := s.rawVisitor("POST %s HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n", sitePath, 32<<20+1)
	c := s.owner.AwaitStream("HTTP_REQUEST_START")
	_, err := conn.Write(append(make([]byte, 32<<20+1), "\r\n"...))
	must(t, err)
	equal(t, "the status for an unstated one", answer().StatusCode, http.StatusRequestEntityTooLarge)
	c.Expect("CANCEL", "")
	s.owner.none(`envelope{tunnel_frame{kind:TUNNEL_FRAME_KIND_HTTP_REQUEST_END}}`)
}

func TestAppMayAnswerWhileTheVisitorIsStillSending(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	conn, answer := s.rawVisitor("POST %s HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\nfirst", sitePath)
	c := s.owner.AwaitStream("HTTP_REQUEST_START")
	c.Expect("HTTP_REQUEST_BODY", `body:"first"`)
	c.Start(http.StatusUnauthorized)
	r := answer()
	_, err := io.WriteString(conn, "second")
	must(t, err)
	c.Expect("HTTP_REQUEST_BODY", `body:"second"`)

	c.Write("no")
	c.Send("HTTP_RESPONSE_END", "")
	body, err := io.ReadAll(r.Body)
	must(t, err)
	equal(t, "status, body and close", []any{r.StatusCode, string(body), r.Close}, []any{http.StatusUnauthorized, "no", true})
	c.Expect("CANCEL", "")
}

func TestVisitorsConnectionServesManyRequests(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	conn, answer := s.rawVisitor("")
	for i := range 10 {
		_, err := fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", sitePath, i, strings.Repeat("x", i))
		must(t, err)
		c := s.owner.AwaitStream("HTTP_REQUEST_START")
		c.Expect("HTTP_REQUEST_END", "")
		c.Respond(http.StatusOK, fmt.Sprint(i))
		r := answer()
		body, err := io.ReadAll(r.Body)
		must(t, err)
		equal(t, "the body", string(body), fmt.Sprint(i))
	}
}

func TestVisitorOverHTTP2(t *testing.T) {
	t.Parallel()
	s := startSite(t, withTLS, withConfig(func(c *app.GatewayConfig) { c.WriteTimeout, c.RequestTimeout = 2*time.Second, 3*time.Second }))
	quiet, quietAnswer := s.Visit(sitePath)
	quiet.Start(http.StatusOK)
	_, overdue := s.Visit(sitePath)
	(<-overdue).Is(http.StatusGatewayTimeout)
	quiet.Write("later than the write timeout")
	quiet.Send("HTTP_RESPONSE_END", "")
	(<-quietAnswer).Says(http.StatusOK, "later than the write timeout")

	endless, feed := io.Pipe()
	defer feed.Close()
	answer := s.Begin(s.Request(http.MethodPost, sitePath, endless))
	c := s.owner.AwaitStream("HTTP_REQUEST_START")
	c.Respond(http.StatusUnauthorized, "early")
	c.Expect("CANCEL", "")
	must(t, feed.Close())
	(<-answer).Says(http.StatusUnauthorized, "early")

	c, answer = s.Visit(sitePath)
	c.Start(http.StatusOK)
	c.Send("ERROR", "")
	contains(t, (<-answer).Is(0).Body, "stream error")
}

func TestVisitorsPastATunnelsLimitAreTurnedAway(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	var last carried
	for range 128 {
		last, _ = s.Visit(sitePath)
	}
	s.Get(sitePath).Says(http.StatusServiceUnavailable, "the tunnel has too many open connections")
	last.Send("ERROR", "")
	last.Expect("CANCEL", "")
	s.Fetch(sitePath, "room").Says(http.StatusOK, "room")
}

func TestForgedStreamIDsReachNoVisitor(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	request, answer := s.Visit(sitePath)
	socket, visitor := s.Socket()
	forger := s.Agent("forger")
	forger.Send(`tunnel_desired{tunnels{id:"site" slug_hint:%q target_url:"http://localhost:1"}}`, siteSlug)
	for _, forged := range []carried{{forger, request.TunnelFrame}, {forger, socket.TunnelFrame}, {s.owner, &pb.TunnelFrame{StreamId: "h-made-up"}}} {
		forged.Respond(http.StatusTeapot, "forged")
		forged.Send("WS_FRAME", `body:"forged"`)
		forged.Send("WS_CLOSE", "")
		forged.Send("CANCEL", "")
	}

	request.Respond(http.StatusOK, "genuine")
	(<-answer).Says(http.StatusOK, "genuine")
	socket.Send("WS_FRAME", `body:"genuine"`)
	_, message, err := visitor.ReadMessage()
	must(t, err)
	equal(t, "the first message", string(message), "genuine")
	s.Fetch(sitePath, "still the owner's").Says(http.StatusOK, "still the owner's")
}
