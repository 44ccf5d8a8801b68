// Package openai answers prompts through an OpenAI-compatible endpoint: plain
// chat, without tools. It connects only to a provider's own URL, and no error
// that it returns holds the provider's secrets. An Engine is safe for
// concurrent use.
package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/settings"
)

const (
	maxModelsBytes = 8 << 20
	maxErrorBytes  = 64 << 10
	modelsTimeout  = 20 * time.Second
)

var versioned = regexp.MustCompile(`/v\d[^/]*(/|$)`)

// Engine is a ports.ChatEngine.
type Engine struct{ client *http.Client }

// New returns an Engine with connections of its own.
func New() *Engine {
	return &Engine{&http.Client{
		Transport: http.DefaultTransport.(*http.Transport).Clone(),
		// A redirect would carry the prompt and the secret headers elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close drops idle connections.
func (e *Engine) Close() { e.client.CloseIdleConnections() }

// Installed implements ports.ChatEngine. Endpoints are only ever configured.
func (e *Engine) Installed() []settings.Provider { return nil }

// Models implements ports.ChatEngine.
func (e *Engine) Models(ctx context.Context, provider settings.Provider) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, modelsTimeout)
	defer cancel()
	response, err := e.call(ctx, provider, http.MethodGet, "models", nil)
	if err != nil {
		return nil, withoutSecrets(err, provider)
	}
	defer response.Body.Close()
	list, err := io.ReadAll(io.LimitReader(response.Body, maxModelsBytes))
	if err != nil || !json.Valid(list) {
		return nil, fmt.Errorf("the endpoint's list of models is not JSON of at most %d MiB: check the base URL", maxModelsBytes>>20)
	}
	if len(provider.APIKey) >= minSecretBytes {
		list = bytes.ReplaceAll(list, []byte(provider.APIKey), []byte(hidden))
	}
	return list, nil
}

// call returns a response with status 200. Users give base URLs with and
// without a version, so one without is tried with /v1, and then as it is.
func (e *Engine) call(ctx context.Context, provider settings.Provider, method, resource string, body []byte) (*http.Response, error) {
	base, err := url.Parse(provider.BaseURL)
	if err != nil || base.Host == "" {
		return nil, errors.New("this provider has no base URL: set one in the settings")
	}
	base.Path, base.RawPath = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions"), ""
	targets := []*url.URL{base.JoinPath("v1", resource), base.JoinPath(resource)}
	if versioned.MatchString(base.Path) {
		targets = targets[1:]
	}
	var notFound error
	for _, target := range targets {
		response, err := e.send(ctx, provider, method, target, body)
		if err != nil || response.StatusCode == http.StatusOK {
			return response, err
		}
		if err = statusError(response); response.StatusCode != http.StatusNotFound {
			return nil, err
		}
		if notFound == nil {
			notFound = err
		}
	}
	return nil, notFound
}

func (e *Engine) send(ctx context.Context, provider settings.Provider, method string, target *url.URL, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if provider.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+provider.APIKey)
	}
	for name, value := range provider.Headers {
		request.Header.Set(name, value)
	}
	response, err := e.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s: %w", target.Host, failure.Err)
	}
	return response, err
}
