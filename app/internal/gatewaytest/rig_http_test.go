package gatewaytest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
)

type response struct {
	t      *testing.T
	Status int
	Header http.Header
	Body   string
}

// Request has no credential. Headers are given as name, value, name, value.
func (g *gateway) Request(method, path string, body io.Reader, headers ...string) *http.Request {
	g.t.Helper()
	r, err := http.NewRequestWithContext(g.t.Context(), method, g.URL("http", path), body)
	must(g.t, err)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

// Do follows no redirect and unpacks nothing. Any goroutine may call it: a failure has status 0.
func (g *gateway) Do(r *http.Request) response {
	transport := &http.Transport{TLSClientConfig: g.ClientTLS.Clone(), ForceAttemptHTTP2: true, DisableCompression: true, ExpectContinueTimeout: patience}
	defer transport.CloseIdleConnections()
	client := http.Client{Transport: transport, Timeout: 2 * patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	got, err := client.Do(r)
	if err != nil {
		return response{t: g.t, Body: err.Error()}
	}
	defer got.Body.Close()
	body, err := io.ReadAll(got.Body)
	if err != nil {
		return response{t: g.t, Body: err.Error()}
	}
	return response{g.t, got.StatusCode, got.Header, string(body)}
}

// Begin is Do in the background, for a request that waits on a scripted agent.
func (g *gateway) Begin(r *http.Request) <-chan response {
	done := make(chan response, 1)
	go func() { done <- g.Do(r) }()
	return done
}

// Get has no credential.
func (g *gateway) Get(path string, headers ...string) response {
	g.t.Helper()
	return g.Do(g.Request(http.MethodGet, path, nil, headers...))
}

// API calls with the gateway token.
func (g *gateway) API(method, path, body string) response {
	g.t.Helper()
	return g.Do(g.Request(method, path, strings.NewReader(body), "Authorization", "Bearer "+gatewayToken))
}

// AwaitMetric waits for one whole line of /metrics.
func (g *gateway) AwaitMetric(line string) {
	g.t.Helper()
	eventually(g.t, line, func() bool { return strings.Contains(g.API(http.MethodGet, "/metrics", "").Body, "\n"+line+"\n") })
}

func (r response) Is(status int) response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("got %d %.600s, want %d", r.Status, r.Body, status)
	}
	return r
}

// Has expects 200 and a body like this JSON.
func (r response) Has(format string, args ...any) response {
	r.t.Helper()
	likeJSON(r.t, r.Is(http.StatusOK).Body, format, args...)
	return r
}

func (r response) Fails(status int, message string) response {
	r.t.Helper()
	likeJSON(r.t, r.Is(status).Body, `{"error":%q}`, message)
	return r
}

// Text is a string member of the body.
func (r response) Text(name string) string {
	r.t.Helper()
	var members map[string]any
	must(r.t, json.Unmarshal([]byte(r.Body), &members))
	text, ok := members[name].(string)
	if !ok {
		r.t.Fatalf("got %.600s, want a string %q in it", r.Body, name)
	}
	return text
}

// likeJSON lets objects have members that the pattern does not name.
func likeJSON(t *testing.T, text, format string, args ...any) {
	t.Helper()
	var got, want any
	pattern := fmt.Sprintf(format, args...)
	must(t, json.Unmarshal([]byte(pattern), &want))
	if json.Unmarshal([]byte(text), &got) != nil || !matchesJSON(got, want) {
		t.Fatalf("got %.1000s, want %.1000s", text, pattern)
	}
}

func matchesJSON(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for name, value := range want {
			member, present := object[name]
			ok = ok && present && matchesJSON(member, value)
		}
		return ok
	case []any:
		list, ok := got.([]any)
		ok = ok && len(list) == len(want)
		for i := range want {
			ok = ok && matchesJSON(list[i], want[i])
		}
		return ok
	}
	return reflect.DeepEqual(got, want)
}
