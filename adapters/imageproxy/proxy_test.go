package imageproxy

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/publicnet/publicnettest"
	"github.com/patchbay/patchbay/adapters/internal/throttle"
)

const (
	png   = "\x89PNG\r\n\x1a\n"
	image = "http://images.test:8080/a"
)

type rig struct {
	*proxy
	t      *testing.T
	server *httptest.Server
}

func start(t *testing.T, host http.HandlerFunc) rig {
	network := publicnettest.New(t, host)
	network.Name("images.test", publicnettest.PublicAddress)
	network.Name("inside.test", "127.0.0.1")
	p := newProxy(time.Minute, network)
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	return rig{p, t, server}
}

func serving(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "image/png")
		w.Header().Set("Set-Cookie", "a=1")
		_, _ = io.WriteString(w, content)
	}
}

type answer struct {
	status int
	header http.Header
	body   string
	err    error
}

func (r rig) get(target string) answer {
	request, _ := http.NewRequest(http.MethodGet, r.server.URL+"?url="+url.QueryEscape(target), nil)
	request.Header = http.Header{"Cookie": {"mine=1"}, "Authorization": {"Bearer mine"}}
	response, err := r.server.Client().Do(request)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(body), err}
}

func (r rig) expect(target string, status int, start string) answer {
	r.t.Helper()
	got := r.get(target)
	if got.err != nil || got.status != status || !strings.HasPrefix(got.body, start) {
		r.t.Errorf("%.80s: got %d %.80q (%v), want %d %.80q", target, got.status, got.body, got.err, status, start)
	}
	return got
}

func TestImageIsPassedOnAndNothingElse(t *testing.T) {
	const svg = `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`
	asked := make(chan http.Header, 1)
	r := start(t, func(w http.ResponseWriter, request *http.Request) {
		asked <- request.Header
		serving(svg)(w, request)
	})
	got := r.expect(image, http.StatusOK, svg).header
	for name, want := range map[string]string{
		"Content-Type": "image/svg+xml", "Content-Length": fmt.Sprint(len(svg)), "Cache-Control": "private, max-age=300",
		"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Set-Cookie": "",
	} {
		if got.Get(name) != want {
			t.Errorf("%s: got %q, want %q", name, got.Get(name), want)
		}
	}
	if policy := got.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "sandbox;") {
		t.Errorf("got the policy %q, want a sandbox", policy)
	}
	if h := <-asked; h.Get("Referer") != "http://images.test:8080/" || h.Get("Cookie")+h.Get("Authorization") != "" {
		t.Errorf("the host got %v, want its own origin as Referer and nothing of the caller's", h)
	}
}

func TestTypeComesFromTheBytes(t *testing.T) {
	for content, want := range map[string]string{
		png: "image/png", "\xff\xd8\xff": "image/jpeg", "GIF89a": "image/gif", "RIFF....WEBPVP8 ": "image/webp",
		"BM": "image/bmp", "\x00\x00\x01\x00": "image/x-icon",
		"\uFEFF<?xml version='1.0' encoding='latin1'?>\n<!-- a comment --><!DOCTYPE svg>\n<svg/>": "image/svg+xml",
		"<!DOCTYPE html><html><svg/>": "", "text <svg/>": "", "%PDF-": "", "": "",
	} {
		if r := start(t, serving(content)); want == "" {
			r.expect(image, http.StatusBadGateway, notAnImage.text)
		} else if got := r.expect(image, http.StatusOK, content).header.Get("Content-Type"); got != want {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}

func TestBadTargetsAreRefused(t *testing.T) {
	r := start(t, func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/inward" {
			http.Redirect(w, request, "http://inside.test/", http.StatusFound)
		} else {
			http.Error(w, png, http.StatusNotFound)
		}
	})
	for _, target := range []string{
		"", "/relative", "ftp://images.test/", "http:///a", "http://user@images.test/", "http://images.test:70000/", "http://%zz",
		"http://127.0.0.1/", "http://[::ffff:127.0.0.1]/", image + strings.Repeat("a", maxURLBytes),
	} {
		r.expect(target, http.StatusBadRequest, "image URL is not allowed: ")
	}
	r.expect("http://inside.test/", http.StatusBadRequest, "image proxy URL is not allowed")
	r.expect("http://images.test/inward", http.StatusBadRequest, "image proxy URL is not allowed")
	r.expect("http://unknown.test/", http.StatusBadGateway, unreachable.text)
	r.expect(image, http.StatusBadGateway, "the image's host answered 404")
}

func TestSizeIsLimitedWhetherStatedOrNot(t *testing.T) {
	content := png + strings.Repeat("x", maxImageBytes+1-len(png))
	r := start(t, func(w http.ResponseWriter, request *http.Request) {
		body := content
		if request.URL.Query().Has("fits") {
			body = content[:maxImageBytes]
		}
		if request.URL.Query().Has("stated") {
			w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		}
		_, _ = io.WriteString(w, body)
	})
	for _, query := range []string{"?stated", "?unstated"} {
		r.expect(image+query, http.StatusRequestEntityTooLarge, tooLarge.text)
		r.expect(image+query+"&fits", http.StatusOK, content[:maxImageBytes])
	}
}

func TestImageCutShortIsNotPassedOffAsWhole(t *testing.T) {
	r := start(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000000")
		_, _ = io.WriteString(w, png+strings.Repeat("x", 100_000))
	})
	if err := r.get(image).err; !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, want %v", err, io.ErrUnexpectedEOF)
	}
}

func TestSilentHostIsGivenUp(t *testing.T) {
	r := start(t, func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	r.timeout = 50 * time.Millisecond
	r.expect(image, http.StatusBadGateway, unreachable.text)
}

func TestOneClientIsThrottled(t *testing.T) {
	r := start(t, serving(png))
	for range burstPerClient {
		r.expect(image, http.StatusOK, png)
	}
	for range burstPerClient {
		if r.get(image).status == http.StatusTooManyRequests {
			return
		}
	}
	t.Error("twice the burst was served")
}

func TestFetchesAtOnceAreLimited(t *testing.T) {
	const admitted = maxFetches + maxWaiting
	arrived, release := make(chan struct{}, admitted+1), make(chan struct{})
	r := start(t, func(w http.ResponseWriter, _ *http.Request) {
		arrived <- struct{}{}
		<-release
		_, _ = io.WriteString(w, png)
	})
	finish := sync.OnceFunc(func() { close(release) })
	defer finish()
	r.visits = throttle.New(1, admitted+1)
	statuses := make(chan int, admitted+1)
	for range admitted + 1 {
		go func() { statuses <- r.get(image).status }()
	}
	for range maxFetches {
		<-arrived
	}
	if got := <-statuses; got != http.StatusServiceUnavailable || len(arrived) > 0 {
		t.Fatalf("got %d and %d fetches too many, want 503 and none", got, len(arrived))
	}
	finish()
	for range admitted {
		if got := <-statuses; got != http.StatusOK {
			t.Errorf("a request that waited got %d, want 200", got)
		}
	}
}
