package httpapi

import (
	"bytes"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/adapters/internal/forwarded"
)

const (
	indexFile = "index.html"
	gzipLevel = 8
)

var plainHost = regexp.MustCompile(`^[A-Za-z0-9._-]+(:[0-9]+)?$`)

// static serves the web UI. A path that names no file, and does not look like one, gets the index.
func (s *server) static(c echo.Context) error {
	r := c.Request()
	name := strings.TrimPrefix(path.Clean(r.URL.Path), "/")
	isAsset := strings.HasPrefix(name+"/", "assets/")
	content, err := fs.ReadFile(s.UI, name)
	if err != nil && !isAsset && path.Ext(name) == "" {
		name = indexFile
		content, err = fs.ReadFile(s.UI, name)
	}
	if err != nil {
		return echo.ErrNotFound
	}
	header := c.Response().Header()
	header.Set(echo.HeaderXContentTypeOptions, "nosniff")
	header.Set(echo.HeaderReferrerPolicy, "no-referrer")
	if !s.UIIsForeign {
		header.Set(echo.HeaderContentSecurityPolicy, contentPolicy(forwarded.Of(r).Host))
	}
	switch {
	case name == indexFile:
		header.Set(echo.HeaderCacheControl, "no-cache, no-store, must-revalidate")
		content = withBase(content, r.URL.EscapedPath())
	case isAsset:
		header.Set(echo.HeaderCacheControl, "public, max-age=31536000, immutable")
	}
	http.ServeContent(c.Response(), r, name, time.Time{}, bytes.NewReader(content))
	return nil
}

// compressed spends time on size: the defaults, which prefer the fastest zstd, make the page's script a tenth larger.
func compressed(next http.Handler) http.Handler {
	wrap, _ := gzhttp.NewWrapper(gzhttp.EnableZstd(false), gzhttp.CompressionLevel(gzipLevel)) // it fails only for a bad level
	return wrap(next)
}

// withBase points a deep link's relative URLs at the root. Climbing there works whatever prefix a proxy has stripped.
func withBase(index []byte, urlPath string) []byte {
	depth := strings.Count(urlPath, "/") - 1
	if depth < 1 {
		return index
	}
	return bytes.Replace(index, []byte("<head>"), []byte(`<head><base href="`+strings.Repeat("../", depth)+`">`), 1)
}

// contentPolicy keeps the page from loading or sending anything beyond its own origin.
func contentPolicy(host string) string {
	connect := "'self'"
	// Older Safari does not count a WebSocket to the same host as 'self'.
	if plainHost.MatchString(host) {
		connect += " ws://" + host + " wss://" + host
	}
	return "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; connect-src " + connect +
		"; base-uri 'self'; frame-ancestors 'none'"
}
