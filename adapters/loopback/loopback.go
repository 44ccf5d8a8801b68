// Package loopback carries tunnelled requests and WebSockets to services on
// this machine. It can dial nothing else, whatever address it is given.
package loopback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

const (
	probeTimeout   = 2 * time.Second
	dialTimeout    = 10 * time.Second
	bodyFrameBytes = 64 << 10
	maxHeaderBytes = 256 << 10
)

// Targets is a ports.Targets.
type Targets struct{ transport *http.Transport }

// New returns Targets without connections.
func New() *Targets {
	return &Targets{&http.Transport{
		DialContext: dial, DisableCompression: true, MaxResponseHeaderBytes: maxHeaderBytes,
		MaxIdleConnsPerHost: 16, IdleConnTimeout: 4 * time.Second, // Node.js closes them after 5 s
	}}
}

// Close ends the idle connections.
func (t *Targets) Close() { t.transport.CloseIdleConnections() }

// dial asks no resolver what localhost is. Dev servers listen on either of its addresses.
func dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, _ := net.SplitHostPort(address)
	hosts := []string{"127.0.0.1", "::1"}
	if literal, _ := netip.ParseAddr(host); literal.IsLoopback() {
		hosts = []string{host}
	} else if host != "localhost" {
		return nil, errors.New("it is not on the agent's loopback")
	}
	for _, each := range hosts {
		conn, failure := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, net.JoinHostPort(each, port))
		if failure == nil {
			return conn, nil
		}
		err = cmp.Or(err, failure)
	}
	return nil, err
}

func unreachable(address *url.URL, err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("nothing answers at %s on the agent's machine; start the server there", address.Host)
	}
	return fmt.Errorf("the server at %s gave no answer: %w", address.Host, err)
}

// Probe implements ports.Targets.
func (t *Targets) Probe(ctx context.Context, address *url.URL) tunnels.Health {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	began := time.Now()
	response, err := t.transport.RoundTrip((&http.Request{URL: address, Header: http.Header{}, Close: true}).WithContext(ctx))
	if err != nil {
		return tunnels.Health{Status: "failed", Error: unreachable(address, err).Error(), CheckedAt: time.Now().Unix()}
	}
	_ = response.Body.Close()
	return tunnels.Health{Status: "ok", HTTPStatus: uint32(response.StatusCode), RTTMilli: uint32(time.Since(began).Milliseconds()), CheckedAt: time.Now().Unix()}
}

// Serve implements ports.Targets.
func (t *Targets) Serve(ctx context.Context, address *url.URL, opening tunnels.Frame, visitor ports.Visitor) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if opening.Kind == tunnels.Dial {
		return serveSocket(ctx, address, opening, visitor)
	}
	request, err := newRequest(ctx, address, opening, visitor)
	if err != nil {
		return err
	}
	response, err := t.transport.RoundTrip(request)
	if err != nil {
		return unreachable(address, err)
	}
	defer response.Body.Close()
	start := tunnels.Frame{Kind: tunnels.ResponseStart, Status: response.StatusCode}
	for name, values := range endToEnd(response.Header) {
		for _, value := range values {
			start.Headers = append(start.Headers, tunnels.Header{Name: name, Value: value})
		}
	}
	if err := visitor.Send(ctx, start); err != nil {
		return err
	}
	return relayBody(ctx, response.Body, visitor)
}

func newRequest(ctx context.Context, address *url.URL, opening tunnels.Frame, visitor ports.Visitor) (*http.Request, error) {
	request := &http.Request{Method: opening.Method, URL: address, Header: headerOf(opening)}
	if request.Header["User-Agent"] == nil {
		request.Header.Set("User-Agent", "") // or Go sends its own
	}
	// Some servers refuse a chunked request, so one without a body must not look as if it had one.
	body := &requestBody{ctx: ctx, visitor: visitor}
	if err := body.fill(); errors.Is(err, io.EOF) {
		return request.WithContext(ctx), nil
	} else if err != nil {
		return nil, err
	}
	request.Body, request.ContentLength = io.NopCloser(body), -1
	if length, err := strconv.ParseInt(request.Header.Get("Content-Length"), 10, 64); err == nil && length > 0 {
		request.ContentLength = length
	}
	return request.WithContext(ctx), nil
}

type requestBody struct {
	ctx     context.Context
	visitor ports.Visitor
	rest    []byte
	err     error
}

func (b *requestBody) fill() error {
	for len(b.rest) == 0 && b.err == nil {
		var frame tunnels.Frame
		if frame, b.err = b.visitor.Receive(b.ctx); frame.Kind == tunnels.RequestEnd {
			b.err = io.EOF
		} else if frame.Kind == tunnels.RequestBody {
			b.rest = frame.Body
		}
	}
	return b.err
}

func (b *requestBody) Read(into []byte) (int, error) {
	err := b.fill()
	n := copy(into, b.rest)
	b.rest = b.rest[n:]
	return n, err
}

// A dev server's page is hundreds of small responses.
var buffers = sync.Pool{New: func() any { return new([bodyFrameBytes]byte) }}

// relayBody passes on each read at once, so that event streams work.
func relayBody(ctx context.Context, body io.Reader, visitor ports.Visitor) error {
	buffer := buffers.Get().(*[bodyFrameBytes]byte)
	defer buffers.Put(buffer)
	for {
		n, err := body.Read(buffer[:])
		if n > 0 {
			if err := visitor.Send(ctx, tunnels.Frame{Kind: tunnels.ResponseBody, Body: buffer[:n]}); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return visitor.Send(ctx, tunnels.Frame{Kind: tunnels.ResponseEnd})
		} else if err != nil {
			return fmt.Errorf("the response broke off: %w", err)
		}
	}
}

func headerOf(opening tunnels.Frame) http.Header {
	header := http.Header{}
	for _, h := range opening.Headers {
		header.Add(h.Name, h.Value)
	}
	return endToEnd(header)
}

// endToEnd removes the headers that belong to one connection.
func endToEnd(header http.Header) http.Header {
	const always = "Connection,Keep-Alive,Proxy-Authenticate,Proxy-Authorization,Proxy-Connection,TE,Trailer,Transfer-Encoding,Upgrade,Host"
	for name := range strings.SplitSeq(strings.Join(append(header.Values("Connection"), always), ","), ",") {
		header.Del(strings.TrimSpace(name))
	}
	return header
}
