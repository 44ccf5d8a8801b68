// Package imageproxy fetches remote images for LiveAgent's web UI. An <img>
// cannot show a token, so anyone may ask: it reaches only public addresses,
// passes on only images, and holds little of each in memory.
package imageproxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/patchbay/patchbay/adapters/internal/publicnet"
	"github.com/patchbay/patchbay/adapters/internal/throttle"
)

const (
	maxImageBytes = 25 << 20
	maxURLBytes   = 8 << 10
	// A long conversation asks for all its images at once.
	burstPerClient, perSecondPerClient = 60, 2
	// Only an image of unknown length is held whole, so memory is at most maxFetches times maxImageBytes.
	maxFetches = 8
	maxWaiting = 128
)

// Some hosts refuse whatever does not look like a browser showing their own page.
var browserHeaders = http.Header{
	"User-Agent":      {"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"},
	"Accept":          {"image/webp,image/png,image/svg+xml,image/*;q=0.8,*/*;q=0.5"},
	"Accept-Language": {"en-US,en;q=0.9"},
}

// refusal is an answer other than an image.
type refusal struct {
	status int
	text   string
}

var (
	refusedAddress = &refusal{http.StatusBadRequest, "image proxy URL is not allowed"}
	tooLarge       = &refusal{http.StatusRequestEntityTooLarge, "the image is too large"}
	tooOften       = &refusal{http.StatusTooManyRequests, "too many image requests"}
	// The cause is withheld, since it would describe the gateway's network.
	unreachable = &refusal{http.StatusBadGateway, "the image could not be fetched"}
	notAnImage  = &refusal{http.StatusBadGateway, "that is not a supported image"}
	busy        = &refusal{http.StatusServiceUnavailable, "the image proxy is busy"}
)

type proxy struct {
	timeout  time.Duration
	client   *http.Client
	visits   *throttle.Limiter
	admitted *semaphore.Weighted
	fetching *semaphore.Weighted
}

// New returns the handler of ?url=. The timeout covers a whole request: waiting, fetching and answering.
func New(timeout time.Duration) http.Handler { return newProxy(timeout, publicnet.System()) }

func newProxy(timeout time.Duration, network publicnet.Network) *proxy {
	return &proxy{
		timeout: timeout, client: publicnet.NewClient(network), visits: throttle.New(perSecondPerClient, burstPerClient),
		admitted: semaphore.NewWeighted(maxFetches + maxWaiting), fetching: semaphore.NewWeighted(maxFetches),
	}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	// An SVG that is opened as a page would otherwise run its scripts on the origin that holds the token.
	h.Set("Content-Security-Policy", "sandbox; default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	if refused := p.serve(w, r); refused != nil {
		if refused == tooOften || refused == busy {
			h.Set("Retry-After", "1")
		}
		http.Error(w, refused.text, refused.status)
	}
}

func (p *proxy) serve(w http.ResponseWriter, r *http.Request) *refusal {
	target, err := parseTarget(r.URL.Query().Get("url"))
	switch {
	case err != nil:
		return &refusal{http.StatusBadRequest, "image URL is not allowed: " + err.Error()}
	case !p.visits.Allow(r.RemoteAddr):
		return tooOften
	case !p.admitted.TryAcquire(1):
		return busy
	}
	defer p.admitted.Release(1)
	deadline := time.Now().Add(p.timeout)
	ctx, cancel := context.WithDeadline(r.Context(), deadline)
	defer cancel()
	if p.fetching.Acquire(ctx, 1) != nil {
		return busy
	}
	defer p.fetching.Release(1)

	request := &http.Request{Method: http.MethodGet, URL: target, Header: browserHeaders.Clone()}
	request.Header.Set("Referer", target.Scheme+"://"+target.Host+"/")
	response, err := p.client.Do(request.WithContext(ctx))
	if errors.Is(err, publicnet.ErrRefused) {
		return refusedAddress
	} else if err != nil {
		return unreachable
	}
	defer response.Body.Close()
	return pass(w, response, deadline)
}

func parseTarget(text string) (*url.URL, error) {
	if len(text) > maxURLBytes {
		return nil, errors.New("it is too long")
	}
	target, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return nil, errors.New("it is malformed")
	}
	return target, publicnet.CheckURL(target)
}

func pass(w http.ResponseWriter, response *http.Response, deadline time.Time) *refusal {
	length := response.ContentLength
	if response.StatusCode/100 != 2 {
		return &refusal{http.StatusBadGateway, "the image's host answered " + strconv.Itoa(response.StatusCode)}
	} else if length > maxImageBytes {
		return tooLarge
	}
	buffered := bufio.NewReaderSize(response.Body, sniffBytes)
	head, err := buffered.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return unreachable
	}
	kind := imageType(head)
	if kind == "" {
		return notAnImage
	}
	var body io.Reader = buffered
	if length < 0 {
		whole, err := io.ReadAll(io.LimitReader(body, maxImageBytes+1))
		if err != nil {
			return unreachable
		} else if len(whole) > maxImageBytes {
			return tooLarge
		}
		body, length = bytes.NewReader(whole), int64(len(whole))
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Length", strconv.FormatInt(length, 10))
	w.Header().Set("Cache-Control", "private, max-age=300")
	_ = http.NewResponseController(w).SetWriteDeadline(deadline)
	if _, err := io.Copy(w, body); err != nil {
		panic(http.ErrAbortHandler)
	}
	return nil
}
