package openai_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/openai"
	"github.com/patchbay/patchbay/adapters/openai/openaitest"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func serve(t *testing.T, handler http.Handler) (*openai.Engine, settings.Provider) {
	server, engine := httptest.NewServer(handler), openai.New()
	t.Cleanup(server.Close)
	t.Cleanup(engine.Close)
	return engine, settings.Provider{BaseURL: server.URL, Models: []string{"scripted"}}
}

func TestContract(t *testing.T) {
	porttest.ChatEngine(t, func(t *testing.T) (ports.ChatEngine, settings.Provider) { return serve(t, openaitest.Handler(nil)) })
}

func TestBaseURLWorksHoweverItIsWritten(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/v1/", openaitest.Handler(nil))
	mux.Handle("/proxy/v1/", http.StripPrefix("/proxy", openaitest.Handler(nil)))
	mux.HandleFunc("/plain/models", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, openaitest.Models) })
	engine, provider := serve(t, mux)
	for _, path := range []string{"", "/", "/v1", "/v1/", "/v1/chat/completions", "/proxy", "/proxy/v1/", "/plain"} {
		if got, err := engine.Models(t.Context(), settings.Provider{BaseURL: provider.BaseURL + path}); string(got) != openaitest.Models {
			t.Errorf("%q: got %s and %v, want the list as it was sent", path, got, err)
		}
	}
}

func TestErrorsNeverEchoSecrets(t *testing.T) {
	engine, provider := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":{"message":"bad %s for %s"}}`, r.Header.Get("Authorization"), r.Header.Get("X-Org"))
	}))
	provider.APIKey, provider.Headers = "sk-secret", map[string]string{"X-Org": "org-secret"}
	_, listErr := engine.Models(t.Context(), provider)
	_, answerErr := engine.Answer(t.Context(), ports.Question{Provider: provider}, &porttest.Listener{})
	for _, err := range []error{listErr, answerErr} {
		if want := "401 Unauthorized: bad Bearer [hidden] for [hidden]"; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	_, elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	engine, provider := serve(t, http.RedirectHandler(elsewhere.BaseURL, http.StatusTemporaryRedirect))
	if _, err := engine.Models(t.Context(), provider); err == nil || !strings.Contains(err.Error(), "redirects to") {
		t.Fatalf("got %v, want an error that names the redirect", err)
	}
}

func TestStreamsOfOtherShapes(t *testing.T) {
	const piece = `data: {"choices":[{"delta":{"content":"a"}}]}`
	for _, c := range []struct{ name, contentType, body, want string }{
		{"cut off", "text/event-stream", piece + "\n\n", "a false the endpoint's answer broke off before its end"},
		{"no last blank line", "text/event-stream", ": hi\r\n\r\n" + piece + "\r\n\r\ndata: [DONE]", "a false <nil>"},
		{"length", "text/event-stream", piece + "\n\n" + `data: {"choices":[{"finish_reason":"length"}],"error":null}` + "\n\n", "a true <nil>"},
		{"not streamed", "application/json", `{"choices":[{"message":{"content":"a"}}]}`, "a false <nil>"},
		{"too long", "text/event-stream", "data: " + strings.Repeat("x", 4<<20), " false a message in the endpoint's answer can have at most 4 MiB"},
		{"a web page", "text/html", "<html></html>", " false the endpoint's answer broke off before its end"},
	} {
		engine, provider := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, sent := r.Header["Authorization"]; sent {
				t.Error("got an Authorization header without a key")
			}
			w.Header().Set("Content-Type", c.contentType)
			fmt.Fprint(w, c.body)
		}))
		var heard porttest.Listener
		ending, err := engine.Answer(t.Context(), ports.Question{Provider: provider}, &heard)
		if got := fmt.Sprintf("%s %v %v", heard.Text(), ending.CutShort, err); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRolesAlternateAfterAnUnansweredPrompt(t *testing.T) {
	engine, provider := serve(t, openaitest.Handler(nil))
	var heard porttest.Listener
	earlier := []transcript.Exchange{{Prompt: "one"}, {Prompt: "two", Answer: "ok"}}
	_, err := engine.Answer(t.Context(), ports.Question{Provider: provider, Text: "recall", Earlier: earlier}, &heard)
	if want := "[{user one\n\ntwo} {assistant ok}]"; err != nil || heard.Text() != want {
		t.Fatalf("got %q and %v, want %q", heard.Text(), err, want)
	}
}
