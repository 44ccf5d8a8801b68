package memory

import (
	"context"
	"path/filepath"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/ports"
)

// ScriptedEngine is a ports.ChatEngine for tests, whose answers are a function.
type ScriptedEngine func(ctx context.Context, question ports.Question, audience ports.Audience) error

// Answer implements ports.ChatEngine.
func (e ScriptedEngine) Answer(ctx context.Context, question ports.Question, audience ports.Audience) (ports.Ending, error) {
	return ports.Ending{}, e(ctx, question, audience)
}

// Installed implements ports.ChatEngine.
func (ScriptedEngine) Installed() []settings.Provider {
	return []settings.Provider{{
		ID: settings.InstalledPrefix + "scripted", Name: "Scripted", Type: "codex", Engine: settings.ACP, Models: []string{"default"},
	}}
}

// Models implements ports.ChatEngine.
func (ScriptedEngine) Models(context.Context, settings.Provider) ([]byte, error) {
	return []byte(`{"data":[{"id":"default"}]}`), nil
}

// Workspace is a ports.Workspace in which every folder exists and none is a link.
type Workspace struct{ Root, DataDir string }

// Workdir implements ports.Workspace.
func (w Workspace) Workdir(path string) (string, error) {
	if path == "" {
		return w.Root, nil
	}
	under := func(parent string) bool {
		relative, err := filepath.Rel(parent, path)
		return err == nil && filepath.IsLocal(relative)
	}
	if !under(w.Root) || under(w.DataDir) {
		return "", refusal.New(refusal.Invalid, "The agent cannot work in %q.", path)
	}
	return filepath.Clean(path), nil
}
