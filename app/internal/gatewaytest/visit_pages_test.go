package gatewaytest

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

const htmlType = "Content-Type: text/html"

func isSandboxed(r response) bool {
	return slices.ContainsFunc(r.Header["Content-Security-Policy"], func(policy string) bool {
		return strings.HasPrefix(policy, "sandbox ") && !strings.Contains(policy, "allow-same-origin")
	})
}

func gzippedPage(t *testing.T, page string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, page)
	must(t, errors.Join(err, w.Close()))
	return packed.String()
}

func TestEveryResponseUnderThePrefixIsSandboxed(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	for _, headers := range [][]string{
		{htmlType},
		{"Content-Type: image/svg+xml"},
		{htmlType, "Content-Encoding: br"},
		{htmlType, "Content-Security-Policy: script-src 'nonce-x'"},
		{"Connection: Content-Security-Policy"},
		{"Content-Security-Policy: sandbox allow-same-origin allow-scripts"},
		{"X-Split: a\r\n\r\n<script>"},
	} {
		equal(t, strings.Join(headers, ", "), isSandboxed(s.Fetch(sitePath, "<p>", headers...).Is(http.StatusOK)), true)
	}
	equal(t, "an error", isSandboxed(s.Get("/t/unknown/")), true)
}

func TestAppCannotGiveOrdersForTheGatewaysOrigin(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	orders := []string{
		`Clear-Site-Data: "*"`, "Service-Worker-Allowed: /", "Strict-Transport-Security: max-age=0", `Alt-Svc: h2=":1"`,
		"X-Accel-Redirect: /internal", "Set-Cookie: patchbay_tunnel_1=x", "Keep-Alive: timeout=5",
	}
	r := s.Fetch(sitePath, "", append(orders, "X-Harmless: 1")...).Is(http.StatusOK)
	equal(t, "X-Harmless", r.Header.Get("X-Harmless"), "1")
	for _, order := range orders {
		name, _, _ := strings.Cut(order, ":")
		equal(t, name, r.Header.Get(name), "")
	}
}

func TestOnlyASandboxedPageIsGrantedCORS(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	preflight := func(origin string) *http.Request {
		return s.Request(http.MethodOptions, sitePath+"api", nil, "Origin", origin, "Access-Control-Request-Method", "PUT")
	}
	r := s.Do(preflight("null")).Is(http.StatusNoContent)
	equal(t, "the grant", r.Header.Get("Access-Control-Allow-Origin")+" "+r.Header.Get("Access-Control-Allow-Methods"), "null PUT")

	c, answer := s.Carry(preflight("https://elsewhere.example"))
	c.Respond(http.StatusForbidden, "")
	equal(t, "the grant to another site", (<-answer).Is(http.StatusForbidden).Header.Get("Access-Control-Allow-Origin"), "")
}

func TestPagesAreRewrittenAlsoWhenCompressed(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	const page = `<head></head><img src="/a.png">`
	for encoding, body := range map[string]string{"identity": page, "gzip": gzippedPage(t, page)} {
		r := s.Fetch(sitePath, body, htmlType, "Content-Encoding: "+encoding, `ETag: "1"`, "Content-Security-Policy: script-src 'self'")
		contains(t, r.Body, `<head><script data-liveagent-tunnel-shim`)
		contains(t, r.Body, `<img src="`+sitePath+`a.png">`)
		contains(t, r.Header.Get("Content-Security-Policy"), "script-src 'self' 'sha256-")
		equal(t, "stale headers", r.Header.Get("Content-Encoding")+r.Header.Get("ETag"), "")
	}
	equal(t, "CSS", s.Fetch(sitePath, `a{b:url(/c)}`, "Content-Type: text/css").Body, `a{b:url(`+sitePath+`c)}`)

	for offer, want := range map[string]string{"br, zstd, gzip;q=0.5": "gzip", "br": "identity", "gzip; q=0": "identity"} {
		c, _ := s.Visit(sitePath, "Accept-Encoding", offer)
		equal(t, offer, c.Header("Accept-Encoding"), want)
	}
}

func TestPagesThatCannotBeRewrittenPassUnchanged(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	const link = `<a href="/x">`
	huge := link + strings.Repeat(" ", 5<<20)
	for name, test := range map[string]struct{ body, encoding string }{
		"too large":          {huge, "identity"},
		"too large unpacked": {gzippedPage(t, huge), "gzip"},
		"not gzip after all": {link, "gzip"},
		"not UTF-8":          {link + "\xff", "identity"},
	} {
		r := s.Fetch(sitePath, test.body, htmlType, "Content-Encoding: "+test.encoding).Is(http.StatusOK)
		equal(t, name, []string{r.Header.Get("Content-Encoding"), r.Body}, []string{test.encoding, test.body})
	}

	c, answer := s.Visit(sitePath)
	c.Respond(http.StatusPartialContent, link, htmlType)
	equal(t, "a range", (<-answer).Body, link)
	c, answer = s.Carry(s.Request(http.MethodHead, sitePath, nil))
	c.Respond(http.StatusOK, "", htmlType, "Content-Length: 13")
	equal(t, "the length for HEAD", (<-answer).Header.Get("Content-Length"), "13")
}

func TestPageCutShortIsNotServed(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.Fetch(sitePath, "<p>", htmlType, "Content-Length: 100").Is(http.StatusBadGateway)
	c, answer := s.Visit(sitePath)
	c.Start(http.StatusOK, htmlType)
	c.Write("<p>")
	c.Send("ERROR", `error:"reset"`)
	(<-answer).Says(http.StatusBadGateway, "reset")
}

func TestPagesHeldForRewritingAreBounded(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	page := strings.Repeat(" ", 4<<20)
	var streams []carried
	answers := make(chan response, 17)
	for range cap(answers) {
		c, answer := s.Visit(sitePath)
		go func() { answers <- <-answer }()
		c.Start(http.StatusOK, htmlType)
		c.Write(page)
		streams = append(streams, c)
	}
	(<-answers).Says(http.StatusServiceUnavailable, "the tunnel is holding too much data; try again")
	for _, c := range streams {
		c.Send("CANCEL", "")
		c.Expect("CANCEL", "")
	}
	s.Fetch(sitePath, page, htmlType).Is(http.StatusOK)
}
