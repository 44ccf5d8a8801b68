package settings

import (
	"net/url"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
)

// Engine is the kind of engine that serves a provider.
type Engine string

// The kinds of engine.
const (
	ACP    Engine = "acp"
	OpenAI Engine = "openai"
)

// InstalledPrefix begins the id of every provider that is a program on the
// agent's machine. Such providers are never stored, so no update of the settings can define one.
const InstalledPrefix = "acp-"

// Provider is something that can answer a prompt.
type Provider struct {
	ID, Name, Type string
	// Engine is empty for an API that no engine speaks.
	Engine Engine
	Models []string

	BaseURL string
	APIKey  string
	Headers map[string]string
}

// Providers returns the installed providers, then the stored ones.
func (s Settings) Providers(installed []Provider) []Provider {
	providers := slices.Clone(installed)
	for _, entry := range objects(s.values[providersKey]) {
		provider := Provider{
			ID: text(entry["id"]), Name: text(entry["name"]), Type: text(entry["type"]),
			BaseURL: text(entry["baseUrl"]), APIKey: text(entry["apiKey"]), Headers: pairs(entry["customHeaders"]),
		}
		if slices.Contains([]string{"codex", "xai", "deepseek"}, provider.Type) {
			provider.Engine = OpenAI
		}
		active, _ := entry["activeModels"].([]any)
		for _, model := range active {
			provider.Models = append(provider.Models, text(model))
		}
		providers = append(providers, provider)
	}
	return providers
}

// Choose picks what answers a prompt: the model asked for, which must exist;
// else the conversation's last, the selected one, or the first there is.
func (s Settings) Choose(installed []Provider, asked, last transcript.Model) (Provider, transcript.Model, error) {
	providers := s.Providers(installed)
	if asked != (transcript.Model{}) {
		return find(providers, asked)
	}
	selected, _ := s.values["selectedModel"].(object)
	candidates := []transcript.Model{last, {ProviderID: text(selected["customProviderId"]), Name: text(selected["model"])}}
	for _, provider := range providers {
		if len(provider.Models) > 0 {
			candidates = append(candidates, transcript.Model{ProviderID: provider.ID, Name: provider.Models[0]})
		}
	}
	for _, candidate := range candidates {
		if provider, model, err := find(providers, candidate); err == nil {
			return provider, model, nil
		}
	}
	return Provider{}, transcript.Model{}, refusal.New(refusal.NotFound,
		"This agent has no engine. Install an ACP agent such as Gemini CLI on its machine, "+
			"start it with --engine NAME=COMMAND, or add an OpenAI-compatible endpoint in the settings.")
}

func find(providers []Provider, model transcript.Model) (Provider, transcript.Model, error) {
	at := slices.IndexFunc(providers, func(p Provider) bool { return p.ID == model.ProviderID })
	if at < 0 {
		return Provider{}, model, refusal.New(refusal.NotFound, "This agent has no provider %.80q. Pick another model.", model.ProviderID)
	}
	switch provider := providers[at]; {
	case model.ProviderType != "" && model.ProviderType != provider.Type, !slices.Contains(provider.Models, model.Name):
		return Provider{}, model, refusal.New(refusal.NotFound, "Provider %.80q has no active model %.80q. Pick another model.", provider.ID, model.Name)
	case provider.Engine == "":
		return Provider{}, model, refusal.New(refusal.Unsupported,
			"Provider %.80q has type %.80q. This agent can call only OpenAI-compatible endpoints, of type codex.", provider.ID, provider.Type)
	default:
		model.ProviderType = provider.Type
		return provider, model, nil
	}
}

// Endpoint returns where to ask for a list of models. Stored secrets go only
// to the URL that they were stored with.
func (s Settings) Endpoint(installed []Provider, providerID, baseURL, apiKey string) (Provider, error) {
	endpoint := Provider{Engine: OpenAI, BaseURL: baseURL}
	for _, provider := range s.Providers(installed) {
		if provider.ID == providerID && (baseURL == "" || samePlace(baseURL, provider.BaseURL)) {
			endpoint = provider
		}
	}
	if apiKey != "" {
		endpoint.APIKey = apiKey
	}
	if endpoint.Engine == ACP {
		return endpoint, nil
	}
	endpoint.Engine = OpenAI
	return endpoint, checkBaseURL(endpoint.BaseURL)
}

func checkBaseURL(baseURL string) error {
	parsed, err := url.Parse(baseURL)
	switch {
	case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return refusal.New(refusal.Invalid, "The base URL must begin with http:// or https://, as in http://localhost:11434/v1.")
	case parsed.User != nil:
		return refusal.New(refusal.Invalid, "The base URL is shown to every browser, so it cannot hold a password. Use the API key or a custom header.")
	}
	return nil
}

func samePlace(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

func (p Provider) entry() object {
	models := make([]object, len(p.Models))
	for i, id := range p.Models {
		models[i] = object{"id": id}
	}
	return object{
		"id": p.ID, "name": p.Name, "type": p.Type, "engine": p.Engine,
		"models": models, "activeModels": p.Models, "apiKeyConfigured": false,
	}
}
