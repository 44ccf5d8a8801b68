// Package tunnelproxy is the visitor's side of tunnels, over HTTP and WebSocket.
//
// On the gateway's origin, where browsers keep its token, every response is
// sandboxed. Only on another origin is an app served as it is. A Proxy is safe
// for concurrent use, and logs nothing, since every URL holds a secret.
package tunnelproxy

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/semaphore"

	"github.com/patchbay/patchbay/adapters/internal/forwarded"
	"github.com/patchbay/patchbay/adapters/tunnelproxy/internal/rewrite"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// Tunnels is the use case.
type Tunnels interface {
	Find(slugOrLabel string) (tunnels.Tunnel, error)
	Open(slug string, isSocket bool) (ports.TunnelStream, error)
}

// Config is what an operator can set.
type Config struct {
	// Origin is where tunnels are served at "/": "" for nowhere, ":8081" for that port of
	// the gateway's host, a URL without a path, or such a URL whose host starts with "*.".
	Origin string
	// ResponseTimeout runs from the end of a request to the start of its response.
	ResponseTimeout time.Duration
	// WriteTimeout is a visitor's time to take one piece of a response or message.
	WriteTimeout time.Duration
	// IsOwnSecret recognises those of the gateway's credentials that have no telling prefix.
	IsOwnSecret func(token string) bool
}

// Proxy serves tunnels.
type Proxy struct {
	config  Config
	origin  origin
	tunnels Tunnels
	buffers buffers

	sockets *semaphore.Weighted
	// overdue ends when a shutdown has waited long enough for sockets to close.
	overdue context.Context
	hangUp  context.CancelFunc
}

// New fails if config.Origin is malformed.
func New(config Config, tunnels Tunnels) (*Proxy, error) {
	own, err := parseOrigin(config.Origin)
	if err != nil {
		return nil, err
	}
	p := &Proxy{config: config, origin: own, tunnels: tunnels, sockets: semaphore.NewWeighted(maxSockets)}
	p.overdue, p.hangUp = context.WithCancel(context.Background())
	return p, nil
}

// Wait returns when every WebSocket has closed. Call it once the use case has ended their streams.
func (p *Proxy) Wait() {
	defer time.AfterFunc(closeTimeout, p.hangUp).Stop()
	_ = p.sockets.Acquire(context.Background(), maxSockets) // only its context could fail it
	p.sockets.Release(maxSockets)
}

// visit is one request on its way through a tunnel.
type visit struct {
	*Proxy
	w      http.ResponseWriter
	r      *http.Request
	tunnel tunnels.Tunnel
	// path is escaped as the visitor sent it, and relative to the tunnel's target.
	path  string
	mount rewrite.Mount
	// guard has the last word on the headers of the app's response.
	guard func(http.Header)
}

// ServeHTTP serves /t/{slug}/… on the gateway's origin. The base path must be gone from r's URL.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	guard := func(h http.Header) { sandbox(h, r) }
	guard(w.Header())
	slug, rest, hasSlash := strings.Cut(strings.TrimPrefix(rawPath(r), "/t/"), "/")
	prefix, path := forwarded.Of(r).Prefix+"/t/"+slug, "/"+rest
	if slug != "" && !hasSlash {
		redirect(w, prefix+"/"+rawQuery(r), http.StatusPermanentRedirect)
		return
	}
	t, err := p.tunnels.Find(slug)
	if err != nil {
		refuse(w, err)
		return
	}
	v := &visit{Proxy: p, w: w, r: r, tunnel: t, path: path, mount: rewrite.NewMount(t.TargetURL, prefix), guard: guard}
	if page, ok := rewrite.Beneath(path, openPath); ok {
		v.open(page)
		return
	}
	switch {
	case path == originPath:
		v.tellOrigin()
	case isSandboxPreflight(r):
		allowPreflight(w, r)
	default:
		v.serve()
	}
}

func (v *visit) sandboxed() bool { return v.mount.Prefix != "" }

func (v *visit) serve() {
	headers := v.requestHeaders()
	start := tunnels.Frame{TargetURL: v.tunnel.TargetURL, Method: v.r.Method, Path: v.path + rawQuery(v.r), Headers: headers}
	var err error
	switch {
	case v.mount.Base != "" && climbs(v.r.URL.Path):
		err = errClimbs
	case start.Bytes()+len(start.Path) > maxHeadBytes:
		err = errHeadTooLarge
	case websocket.IsWebSocketUpgrade(v.r):
		start.Kind = tunnels.Dial
		err = v.carrySocket(start)
	default:
		start.Kind = tunnels.RequestStart
		err = v.exchange(start)
	}
	if err != nil {
		refuse(v.w, err)
	}
}

// climbs reports whether a server might resolve a decoded path to a place above its start.
func climbs(path string) bool {
	return slices.Contains(strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' || r == ';' }), "..")
}
