package gatewaytest

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/domain/tunnels"
)

// at is a GET of a URL on any loopback port.
func (s site) at(address string, headers ...string) *http.Request {
	s.t.Helper()
	r := s.Request(http.MethodGet, "/", nil, headers...)
	var err error
	r.URL, err = url.Parse(address)
	must(s.t, err)
	r.Host = r.URL.Host
	return r
}

func (r response) LeadsTo() string {
	r.t.Helper()
	return r.Is(http.StatusTemporaryRedirect).Header.Get("Location")
}

func TestTunnelWithoutAnOwnOriginOpensUnderThePrefix(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	equal(t, "the redirect", s.Get(sitePath+".patchbay/open/docs?a=1").LeadsTo(), sitePath+"docs?a=1")
	s.Get(sitePath + ".patchbay/origin").Has(`{"url":null}`)
}

// enterOwnPort returns the origin of the second port, and the cookie that names the tunnel there.
func enterOwnPort(t *testing.T) (s site, origin, cookie string) {
	t.Helper()
	s = startSite(t, withConfig(func(c *app.GatewayConfig) { c.TunnelAddr, c.BasePath = "127.0.0.1:0", "/bay" }))
	entrance := s.Get(sitePath + ".patchbay/origin").Text("url")
	equal(t, "the redirect", s.Get(sitePath+".patchbay/open").LeadsTo(), entrance)
	r := s.Do(s.at(entrance + "/elsewhere.example/x?a=1"))
	equal(t, "the page, on this host", r.LeadsTo(), "/elsewhere.example/x?a=1")
	cookie, attributes, _ := strings.Cut(r.Header.Get("Set-Cookie"), ";")
	equal(t, "the cookie's attributes", attributes, " Path=/; HttpOnly; SameSite=Lax")
	origin, _, _ = strings.Cut(entrance, "/.patchbay")
	return s, origin, cookie
}

func TestTunnelsOwnPortServesTheAppAsItIsAndNothingOfTheGateway(t *testing.T) {
	t.Parallel()
	s, origin, cookie := enterOwnPort(t)
	for _, path := range []string{"/", "/healthz", "/api/status", "/ws/v2", "/bay/"} {
		s.Do(s.at(origin+path)).Says(http.StatusNotFound, "no tunnel is open on this port; open one from Patchbay")

		c, answer := s.Carry(s.at(origin+path, "Cookie", cookie+"; session=1", "Accept-Encoding", "br"))
		equal(t, "the request", []string{c.Path, c.Header("Cookie"), c.Header("X-Forwarded-Prefix"), c.Header("Accept-Encoding")}, []string{path, "session=1", "", "br"})
		c.Respond(http.StatusOK, `<a href="/x">`, htmlType, "Location: http://localhost:3000/next", "Set-Cookie: a=1; Path=/")
		r := <-answer
		equal(t, "the response", []any{r.Body, isSandboxed(r), r.Header.Get("Location"), r.Header.Get("Set-Cookie"), r.Header.Get("Vary")},
			[]any{`<a href="/x">`, false, "/next", "a=1; Path=/", "Cookie"})
	}
	s.Do(s.at(origin+"/", "Cookie", cookie+"x")).Says(http.StatusNotFound, "tunnel not found")
	s.Do(s.at(origin+"/.patchbay/enter/unknown/")).Says(http.StatusNotFound, "tunnel not found")
}

func TestTunnelsOwnPortIsNotLentToOthers(t *testing.T) {
	t.Parallel()
	s, origin, cookie := enterOwnPort(t)
	s.Do(s.at(origin+"/sw.js", "Cookie", cookie, "Service-Worker", "script")).Is(http.StatusForbidden)
	socketURL := "ws" + strings.TrimPrefix(origin, "http")
	(<-s.BeginSocket(socketURL, http.Header{"Cookie": {cookie}, "Origin": {"http://127.0.0.1:1"}})).Is(http.StatusForbidden)

	dialling := s.BeginSocket(socketURL, http.Header{"Cookie": {cookie}, "Origin": {origin}})
	s.owner.AwaitStream("WS_DIAL").Send("WS_DIAL_OK", "")
	(<-dialling).Opened()
}

func TestTunnelsOwnHost(t *testing.T) {
	t.Parallel()
	s := startSite(t, withConfig(func(c *app.GatewayConfig) { c.TunnelOrigin = "https://*.example.com" }))
	s.PointAt("http://localhost:3000/app/")
	host := tunnels.Label(siteSlug) + ".example.com"
	equal(t, "the redirect", s.Get(sitePath+".patchbay/open/docs").LeadsTo(), "https://"+host+"/app/docs")
	on := func(host, path string) *http.Request {
		r := s.Request(http.MethodGet, path, nil)
		r.Host = host
		return r
	}
	for path, want := range map[string]string{"/app/docs": "/docs", "/app": "/", "/healthz": "/healthz"} {
		c, answer := s.Carry(on(strings.ToUpper(host)+":443", path))
		equal(t, "the path", c.Path, want)
		c.Respond(http.StatusOK, "<p>", htmlType)
		r := <-answer
		equal(t, "the response", []any{r.Body, isSandboxed(r), r.Header.Get("Referrer-Policy")}, []any{"<p>", false, "same-origin"})
	}
	s.Do(on(tunnels.Label("another")+".example.com", "/healthz")).Says(http.StatusNotFound, "tunnel not found")
	s.Do(on("patchbay.example.com", "/healthz")).Has(`{"ok":true}`)

	// A page can set this header, so it must not lift the sandbox.
	c, answer := s.Visit(sitePath, "X-Forwarded-Host", host)
	c.Respond(http.StatusOK, "")
	equal(t, "sandboxed", isSandboxed(<-answer), true)
}

func TestTunnelOriginIsChecked(t *testing.T) {
	t.Parallel()
	for origin, want := range map[string]bool{
		"": true, ":8081": true, "https://example.com/": true, "http://[::1]:8081": true, "https://*.Example.com:8443": true,
		"example.com": false, "*.example.com": false, "https://example.com/path": false, "https://a.*.example.com": false,
		"ftp://example.com": false, "https://example.com:70000": false, ":0": false,
	} {
		equal(t, origin, app.CheckTunnelOrigin(origin) == nil, want)
	}
}
