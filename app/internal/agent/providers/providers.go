// Package providers serves an agent's settings and knows which engine answers
// for which provider. A Service is safe for concurrent use.
package providers

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/patchbay/patchbay/app/internal/agent/feed"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// Service holds the settings.
type Service struct {
	store   ports.SettingsStore
	feed    *feed.Feed
	engines map[settings.Engine]ports.ChatEngine
	workdir string
	gates   agents.Gates

	current atomic.Pointer[settings.Settings]
	// writing puts updates, and their announcements, in one order. Choosing an
	// engine never waits for it.
	writing   sync.Mutex
	announced []byte
	reported  map[string]any
}

// Load reads the stored settings and announces them.
func Load(ctx context.Context, store ports.SettingsStore, news *feed.Feed, engines map[settings.Engine]ports.ChatEngine, workdir string, gates agents.Gates) (*Service, error) {
	stored, err := store.Settings(ctx)
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	loaded, err := settings.Load(stored)
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	s := &Service{store: store, feed: news, engines: engines, workdir: workdir, gates: gates, reported: map[string]any{}}
	s.current.Store(&loaded)
	s.Settings()
	return s, nil
}

// Settings returns the settings as clients may see them. It looks for
// installed engines again, and tells every client if they changed.
func (s *Service) Settings() []byte {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.announce()
}

// UpdateSettings applies and stores a client's changes.
func (s *Service) UpdateSettings(ctx context.Context, patch []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	next, err := s.current.Load().Update(patch)
	if err != nil {
		return err
	}
	if err := s.store.SaveSettings(ctx, next.Stored()); err != nil {
		return fmt.Errorf("save settings: %w", err)
	}
	s.current.Store(&next)
	s.announce()
	return nil
}

// Report tells every client of a value that travels with the settings, and is not stored with them.
func (s *Service) Report(key string, value any) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.reported[key] = value
	s.announce()
}

// UsesSkill reports whether a skill is switched on.
func (s *Service) UsesSkill(name string) bool { return s.current.Load().UsesSkill(name) }

// Programs returns the engine of the ACP providers, or nil if it only answers.
func (s *Service) Programs() ports.Programs {
	programs, _ := s.engines[settings.ACP].(ports.Programs)
	return programs
}

func (s *Service) announce() []byte {
	public := s.current.Load().With(s.reported).Public(s.workdir, s.gates, s.installed())
	if !bytes.Equal(public, s.announced) {
		s.announced = public
		s.feed.Settings(public)
	}
	return public
}

// Providers lists the providers for a model picker.
func (s *Service) Providers() []byte { return s.current.Load().ProviderList(s.installed()) }

// Models asks a provider, stored or not yet, for its models.
func (s *Service) Models(ctx context.Context, providerID, baseURL, apiKey string) ([]byte, error) {
	provider, err := s.current.Load().Endpoint(s.installed(), providerID, baseURL, apiKey)
	if err != nil {
		return nil, err
	}
	models, err := s.engines[provider.Engine].Models(ctx, provider)
	if err != nil {
		return nil, refusal.New(refusal.Upstream, "%v", err)
	}
	return models, nil
}

// Choice is what will answer a prompt.
type Choice struct {
	Engine   ports.ChatEngine
	Provider settings.Provider
	Model    transcript.Model
}

// Choose resolves the model that a prompt asked for, if any, in a conversation
// that last used another.
func (s *Service) Choose(asked, last transcript.Model) (Choice, error) {
	provider, model, err := s.current.Load().Choose(s.installed(), asked, last)
	return Choice{s.engines[provider.Engine], provider, model}, err
}

func (s *Service) installed() []settings.Provider {
	return append(s.engines[settings.ACP].Installed(), s.engines[settings.OpenAI].Installed()...)
}
