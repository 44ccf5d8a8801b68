package settings

import (
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
)

// Each of the five secrets begins with SECRET.
const withSecrets = `{
	"customProviders":[{"id":"p","type":"codex","baseUrl":"https://a.test/v1","activeModels":["m","n"],
		"customHeaders":[{"key":"X-Key","value":"SECRET-header"}],"usageQuery":{"accessToken":"SECRET-usage"}}],
	"providerApiKeyUpdates":{"p":"SECRET-key"},
	"mcp":{"servers":[{"id":"s","command":"tool","env":{"TOKEN":"SECRET-env"}}]},
	"system":{"systemProxy":{"host":"proxy.test","password":"SECRET-proxy"},"big":9007199254740993}}`

var installed = []Provider{{ID: "acp-x", Type: "gemini", Engine: ACP, Models: []string{"default"}}}

func updated(t *testing.T, s Settings, patch string) Settings {
	t.Helper()
	next, err := s.Update([]byte(patch))
	if err != nil {
		t.Fatal(err)
	}
	return next
}

func TestSecretsStayInAndSurviveOnlyAtTheirDestination(t *testing.T) {
	s := updated(t, Settings{}, withSecrets)
	public := string(s.Public("/w", 0, installed))
	if shown := public + string(s.ProviderList(installed)); strings.Contains(shown, "SECRET") || !strings.Contains(public, "9007199254740993") {
		t.Fatalf("got %s, want no secret and the rest untouched", shown)
	}
	for _, c := range []struct{ from, to, want string }{
		{"", "", "key header usage env proxy"},
		{"a.test/v1", "a.test/v1/", "key header usage env proxy"},
		{"a.test", "b.test", "env proxy"},
		{`"id":"p"`, `"id":"q"`, "env proxy"},
		{`"command":"tool"`, `"command":"other"`, "key header usage proxy"},
		{"proxy.test", "other.test", "key header usage env"},
	} {
		stored := string(updated(t, s, strings.Replace(public, c.from, c.to, 1)).Stored())
		var kept []string
		for _, name := range []string{"key", "header", "usage", "env", "proxy"} {
			if strings.Contains(stored, "SECRET-"+name) {
				kept = append(kept, name)
			}
		}
		if got := strings.Join(kept, " "); got != c.want || strings.Contains(stored, mask) {
			t.Errorf("%s to %s: got %q, want %q and no mask in %s", c.from, c.to, got, c.want, stored)
		}
	}
}

func TestKeyIsSetOnlyThroughItsSideKey(t *testing.T) {
	s := updated(t, Settings{}, withSecrets)
	for patch, want := range map[string]string{
		`{"customProviders":[{"id":"p","baseUrl":"https://a.test/v1","apiKey":"inline"}]}`:                   "SECRET-key",
		`{"customProviders":[{"id":"p","baseUrl":"https://a.test/v1"}],"providerApiKeyUpdates":{"p":" "}}`:   "SECRET-key",
		`{"customProviders":[{"id":"p","baseUrl":"https://b.test/v1"}],"providerApiKeyUpdates":{"p":"new"}}`: "new",
		`{"providerApiKeyUpdates":{"p":"alone"}}`:                                                            "SECRET-key",
	} {
		if got := updated(t, s, patch).Providers(nil)[0].APIKey; got != want {
			t.Errorf("%s: got %q, want %q", patch, got, want)
		}
	}
}

func TestClientsCannotSetGatesOrPrograms(t *testing.T) {
	s := updated(t, Settings{}, `{"remote":{"enableWebTerminal":true},"sttSecretUpdate":"x","customProviders":[{"id":"acp-y"},{"id":"z","engine":"acp"}]}`)
	if got, want := string(s.Stored()), `{"customProviders":[]}`; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestBadUpdatesAreRefused(t *testing.T) {
	for patch, want := range map[string]refusal.Kind{
		`null`: refusal.Invalid, `{} {}`: refusal.Invalid, `{"customProviders":{}}`: refusal.Invalid,
		`{"customProviders":[{"id":"p"},{"id":"p"}]}`:                     refusal.Invalid,
		`{"customProviders":[{"id":"p","baseUrl":"localhost:1"}]}`:        refusal.Invalid,
		`{"customProviders":[{"id":"p","baseUrl":"https://u:p@a.test"}]}`: refusal.Invalid,
		`{"theme":"` + strings.Repeat("x", maxBytes) + `"}`:               refusal.TooLarge,
	} {
		if _, err := (Settings{}).Update([]byte(patch)); refusal.KindOf(err) != want {
			t.Errorf("%.80s: got %v, want %s", patch, err, want)
		}
	}
}

func TestModelIsTheAskedThenTheLastThenTheSelectedThenTheFirst(t *testing.T) {
	plain := updated(t, Settings{}, withSecrets)
	selected := updated(t, plain, `{"selectedModel":{"customProviderId":"p","model":"n"}}`)
	foreign := updated(t, plain, `{"customProviders":[{"id":"p","type":"claude_code","activeModels":["m"]}]}`)
	none, m, gone := transcript.Model{}, transcript.Model{ProviderID: "p", Name: "m"}, transcript.Model{ProviderID: "p", Name: "gone"}
	for i, c := range []struct {
		settings    Settings
		asked, last transcript.Model
		want        string
	}{
		{selected, transcript.Model{ProviderID: "acp-x", Name: "default"}, m, "default"},
		{selected, none, m, "m"},
		{selected, none, gone, "n"},
		{plain, none, none, "default"},
		{selected, gone, m, "not_found"},
		{selected, transcript.Model{ProviderID: "p", ProviderType: "gemini", Name: "m"}, none, "not_found"},
		{foreign, m, none, "unsupported_action"},
	} {
		_, model, err := c.settings.Choose(installed, c.asked, c.last)
		got := model.Name
		if err != nil {
			got = string(refusal.KindOf(err))
		}
		if got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}
