package acp

import (
	"context"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/transcript"
)

const (
	maxChoices     = 500
	maxChoiceBytes = 200
	// Engines send their commands a moment after the session has opened, or never.
	commandsPatience = time.Second
)

// state is what an engine has said about its session, in or between turns. It is safe for concurrent use.
type state struct {
	mu      sync.Mutex
	offered engines.Offer
	mode    string
	// option is set if modes come as a config option, which newer engines prefer.
	option  sdk.SessionConfigId
	listed  bool // the commands have come
	isNew   bool // so the first mode is the engine's default
	context sdk.SessionUsageUpdate
}

func (s *state) opened(modes *sdk.SessionModeState, options []sdk.SessionConfigOption, isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if modes != nil {
		s.mode, s.offered.Modes = string(modes.CurrentModeId), nil
		for _, mode := range modes.AvailableModes {
			s.offered.Modes = addChoice(s.offered.Modes, string(mode.Id), mode.Name, valueOf(mode.Description))
		}
	}
	s.takeOptions(options)
	s.offered.Mode, s.isNew = s.mode, isNew
}

func (s *state) takeOptions(options []sdk.SessionConfigOption) {
	for _, option := range options {
		choice := option.Select
		if choice == nil || valueOf(choice.Category) != sdk.SessionConfigOptionCategoryMode {
			continue
		}
		values := valueOf(choice.Options.Ungrouped)
		for _, group := range valueOf(choice.Options.Grouped) {
			values = append(values, group.Options...)
		}
		s.option, s.mode, s.offered.Modes = choice.Id, string(choice.CurrentValue), nil
		for _, value := range values {
			s.offered.Modes = addChoice(s.offered.Modes, string(value.Value), value.Name, valueOf(value.Description))
		}
		return
	}
}

func (s *state) update(update sdk.SessionUpdate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case update.AvailableCommandsUpdate != nil:
		s.listed, s.offered.Commands = true, nil
		for _, c := range update.AvailableCommandsUpdate.AvailableCommands {
			name := strings.TrimPrefix(c.Name, "/")
			s.offered.Commands = addChoice(s.offered.Commands, name, name, c.Description)
		}
	case update.CurrentModeUpdate != nil:
		s.mode = string(update.CurrentModeUpdate.CurrentModeId)
	case update.ConfigOptionUpdate != nil:
		s.takeOptions(update.ConfigOptionUpdate.ConfigOptions)
	case update.UsageUpdate != nil:
		s.context = *update.UsageUpdate
	}
}

func addChoice(choices []engines.Choice, id, name, description string) []engines.Choice {
	if id == "" || len(id) > maxChoiceBytes || len(choices) == maxChoices || engines.Has(choices, id) {
		return choices
	}
	return append(choices, engines.Choice{ID: id, Name: brief(name), Description: brief(description)})
}

func brief(text string) string {
	if text = strings.Join(strings.Fields(text), " "); len(text) > maxChoiceBytes {
		return strings.ToValidUTF8(text[:maxChoiceBytes], "") + "…"
	}
	return text
}

func (s *state) offer() engines.Offer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.offered
}

// current is empty unless the engine is in a mode that it offers, since only such a one can be asked for again.
func (s *state) current() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !engines.Has(s.offered.Modes, s.mode) {
		return ""
	}
	return s.mode
}

func (s *state) usage(turn sdk.Usage) transcript.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return transcript.Usage{
		Input: turn.InputTokens, Output: turn.OutputTokens, Total: turn.TotalTokens,
		CacheRead: valueOf(turn.CachedReadTokens), CacheWrite: valueOf(turn.CachedWriteTokens),
		ContextUsed: s.context.Used, ContextSize: s.context.Size,
	}
}

// awaitOffer gives the engine a moment to send its commands.
func (s *session) awaitOffer(ctx context.Context) engines.Offer {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		s.state.mu.Lock()
		listed := s.state.listed
		s.state.mu.Unlock()
		if listed || ctx.Err() != nil || time.Since(began) > commandsPatience {
			return s.state.offer()
		}
	}
}

// enter switches to one of the modes on offer.
func (s *session) enter(ctx context.Context, mode string) error {
	s.state.mu.Lock()
	option, was := s.state.option, s.state.mode
	if mode != "" {
		s.state.mode = mode // first, so that what the engine then reports stands
	}
	s.state.mu.Unlock()
	if mode == "" || mode == was {
		return nil
	}
	return s.guard(ctx, func(ctx context.Context) error {
		if option == "" {
			return s.conn.SendRequestNoResult(ctx, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: s.id, ModeId: sdk.SessionModeId(mode)})
		}
		return s.conn.SendRequestNoResult(ctx, sdk.AgentMethodSessionSetConfigOption,
			sdk.SetSessionConfigOptionValueId{SessionId: s.id, ConfigId: option, Value: sdk.SessionConfigValueId(mode)})
	})
}
