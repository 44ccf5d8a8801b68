package gatewaytest

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/app"
)

// scriptOf is the path from which a browser at pagePath loads the page's script.
func scriptOf(t *testing.T, page response, pagePath string) string {
	t.Helper()
	address := &url.URL{Path: pagePath}
	// The last script is the app; the bundler's runtime before it is too small to compress.
	for _, tag := range []string{`<base href="([^"]+)"`, `(?s).*<script[^>]* src="([^"]+)"`} {
		if match := regexp.MustCompile(tag).FindStringSubmatch(page.Is(http.StatusOK).Body); match != nil {
			var err error
			address, err = address.Parse(match[1])
			must(t, err)
		}
	}
	equal(t, "extension of "+address.Path, filepath.Ext(address.Path), ".js")
	return address.Path
}

func TestIndexIsNeverCachedAndAssetsAreForGood(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	for _, path := range []string{"/", "/index.html"} {
		header := g.Get(path).Is(http.StatusOK).Header
		equal(t, "Cache-Control", header.Get("Cache-Control"), "no-cache, no-store, must-revalidate")
		equal(t, "Content-Type", header.Get("Content-Type"), "text/html; charset=utf-8")
		contains(t, header.Get("Content-Security-Policy"), "default-src 'self'")
	}
	script := g.Get(scriptOf(t, g.Get("/"), "/")).Is(http.StatusOK)
	equal(t, "Cache-Control", script.Header.Get("Cache-Control"), "public, max-age=31536000, immutable")
	contains(t, script.Header.Get("Content-Type"), "javascript")

	for _, path := range []string{"/assets/missing.js", "/assets/missing", "/assets/", "/favicon.png"} {
		lacks(t, g.Get(path, "Accept-Encoding", "gzip").Is(http.StatusNotFound).Header.Get("Cache-Control"), "immutable")
	}
}

func TestAssetsAreCompressedForThoseWhoAsk(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	path := scriptOf(t, g.Get("/"), "/")
	plain, packed := g.Get(path), g.Get(path, "Accept-Encoding", "gzip")
	equal(t, "encoding, unasked", plain.Header.Get("Content-Encoding"), "")
	equal(t, "encoding", packed.Header.Get("Content-Encoding"), "gzip")
	equal(t, "Vary", packed.Header.Get("Vary"), "Accept-Encoding")
	reader, err := gzip.NewReader(strings.NewReader(packed.Body))
	must(t, err)
	unpacked, err := io.ReadAll(reader)
	must(t, err)
	equal(t, "content", string(unpacked), plain.Body)
	equal(t, "a range", g.Get(path, "Accept-Encoding", "gzip", "Range", "bytes=0-4095").Is(http.StatusPartialContent).Body, plain.Body[:4096])
}

func TestDeepLinkFindsItsAssetsAtTheRootAndUnderABasePath(t *testing.T) {
	t.Parallel()
	for _, base := range []string{"", "/tools/patchbay"} {
		g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.BasePath = base }))
		want := base + scriptOf(t, g.Get("/"), "/")
		g.Get(want).Is(http.StatusOK)
		for _, link := range []string{"/", "/dashboard", "/share/token", "/admin/devices/"} {
			// The proxy may keep the prefix or strip it.
			for _, arrivesAs := range []string{base + link, link} {
				equal(t, "script of "+arrivesAs, scriptOf(t, g.Get(arrivesAs), base+link), want)
			}
		}
	}
}

func TestEveryRouteWorksUnderABasePath(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.BasePath = "patchbay/" }))
	equal(t, "Location", g.Get("/patchbay").Is(http.StatusPermanentRedirect).Header.Get("Location"), "/patchbay/")
	g.Get("/patchbay/healthz").Has(`{"ok":true}`)
	g.Get("/patchbay/api/status").Is(http.StatusUnauthorized)
	g.Agent("a/b")
	g.API(http.MethodPatch, "/patchbay/api/agents/a%2Fb", "").Has(`{"agent_id":"a/b"}`)
	_, r := g.Upgrade("/patchbay"+browserPath, nil)
	r.Is(http.StatusSwitchingProtocols)
}

func TestAnotherUIIsServedFromItsFolderAndNothingBesideIt(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(root, "ui", "assets"), 0o700))
	for name, content := range map[string]string{"ui/index.html": "<head>stock", "ui/assets/_chunk.js": "chunk", "private.txt": "private"} {
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.WebDir = filepath.Join(root, "ui") }))
	index := g.Get("/dashboard").Is(http.StatusOK)
	equal(t, "index", index.Body, "<head>stock")
	equal(t, "content policy", index.Header.Get("Content-Security-Policy"), "")
	equal(t, "asset", g.Get("/assets/_chunk.js").Body, "chunk")
	for _, path := range []string{"/../private.txt", "/%2e%2e/private.txt", "/assets/..%2f..%2fprivate.txt"} {
		g.Get(path).Is(http.StatusNotFound)
	}
}
