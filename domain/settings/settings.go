// Package settings holds an agent's settings: one JSON object, most of which
// belongs to clients and is passed back untouched. Secrets go in and come out
// only through Stored and Provider. A Settings value never changes, so it can
// be shared.
package settings

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/refusal"
)

const (
	maxBytes     = 1 << 20
	providersKey = "customProviders"
)

type object = map[string]any

// Settings is what clients have set. The zero value has nothing set.
type Settings struct{ values object }

// Load reads what Stored returned. Nothing at all gives the zero value.
func Load(stored []byte) (Settings, error) {
	if len(stored) == 0 {
		return Settings{}, nil
	}
	values, err := decode(stored)
	return Settings{values}, err
}

// Stored returns the settings with their secrets.
func (s Settings) Stored() []byte { return encode(s.values) }

// Update replaces the top-level keys that patch holds.
func (s Settings) Update(patch []byte) (Settings, error) {
	errTooLarge := refusal.New(refusal.TooLarge, "settings can take at most %d MiB", maxBytes>>20)
	if len(patch) > maxBytes {
		return s, errTooLarge
	}
	incoming, err := decode(patch)
	if err != nil {
		return s, err
	}
	next := Settings{object{}}
	maps.Copy(next.values, s.values)
	for key, value := range incoming {
		switch {
		case key == providersKey:
			keys, _ := incoming["providerApiKeyUpdates"].(object)
			if next.values[key], err = updatedProviders(value, s.values[key], keys); err != nil {
				return s, err
			}
		case writable(key):
			restore(value, s.values[key])
			next.values[key] = value
		}
	}
	if len(next.Stored()) > maxBytes {
		return s, errTooLarge
	}
	return next, nil
}

// writable excludes the gates, what the agent reports, and the side keys that
// carry secrets.
func writable(key string) bool {
	switch key {
	case "remote", "automationCron", "automationHooks", "sshPatch", "sttSecretSync":
		return false
	}
	return !strings.HasSuffix(key, "Update") && !strings.HasSuffix(key, "Updates")
}

func updatedProviders(incoming, stored any, keys object) ([]any, error) {
	if _, ok := incoming.([]any); !ok {
		return nil, refusal.New(refusal.Invalid, "%s must be a list", providersKey)
	}
	providers, seen := []any{}, map[string]bool{}
	for _, entry := range objects(incoming) {
		id := text(entry["id"])
		if strings.HasPrefix(id, InstalledPrefix) || text(entry["engine"]) == string(ACP) {
			continue
		}
		if id == "" || seen[id] {
			return nil, refusal.New(refusal.Invalid, "every provider needs an id of its own")
		}
		if baseURL := text(entry["baseUrl"]); baseURL != "" {
			if err := checkBaseURL(baseURL); err != nil {
				return nil, err
			}
		}
		delete(entry, "apiKey")
		providers, seen[id] = append(providers, entry), true
	}
	restore(providers, stored)
	for _, entry := range objects(providers) {
		if key := text(keys[text(entry["id"])]); key != "" {
			entry["apiKey"] = key
		}
	}
	return providers, nil
}

// With returns the settings with values that the agent reports and does not store.
func (s Settings) With(reported map[string]any) Settings {
	values := object{}
	maps.Copy(values, s.values)
	maps.Copy(values, reported)
	return Settings{values}
}

// UsesSkill reports whether engines are told of a skill. All are, until a client has chosen.
func (s Settings) UsesSkill(name string) bool {
	choice, _ := s.values["skills"].(object)
	selected, listed := choice["selected"].([]any)
	return choice["enabled"] != false && (!listed || slices.Contains(selected, any(name)))
}

// Public returns the settings as clients see them: without secrets, with
// defaults, and with what only the agent's own machine decides.
func (s Settings) Public(workdir string, gates agents.Gates, installed []Provider) []byte {
	view := redacted(s.values).(object)
	system := object{"executionMode": "tools", "commandSafetyMode": "auto"}
	chosen, _ := view["system"].(object)
	maps.Copy(system, chosen)
	system["workdir"] = workdir
	view["system"] = system
	view["remote"] = gates.Switches()
	view[providersKey] = s.publicProviders(installed)
	if _, ok := view["selectedModel"]; !ok {
		view["selectedModel"] = nil
	}
	return encode(view)
}

// ProviderList returns the providers with only what a model picker needs.
func (s Settings) ProviderList(installed []Provider) []byte {
	providers := s.publicProviders(installed)
	for _, entry := range providers {
		maps.DeleteFunc(entry, func(name string, _ any) bool {
			switch name {
			case "id", "name", "type", "engine", "models", "activeModels", "requestFormat", "reasoning", "apiKeyConfigured":
				return false
			}
			return true
		})
	}
	return encode(providers)
}

func (s Settings) publicProviders(installed []Provider) []object {
	providers := []object{}
	for _, provider := range installed {
		providers = append(providers, provider.entry())
	}
	for _, entry := range objects(redacted(s.values[providersKey])) {
		entry["apiKeyConfigured"] = entry["apiKeyConfigured"] == true
		providers = append(providers, entry)
	}
	return providers
}

func decode(data []byte) (object, error) {
	var values object
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // large integers must come back as they were sent
	if !json.Valid(data) || decoder.Decode(&values) != nil || values == nil {
		return nil, refusal.New(refusal.Invalid, "settings must be a JSON object")
	}
	return values, nil
}

func encode(value any) []byte {
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	if string(encoded) == "null" {
		return []byte("{}")
	}
	return encoded
}
