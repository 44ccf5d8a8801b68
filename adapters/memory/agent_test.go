package memory_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestAgentHistoryContract(t *testing.T) {
	porttest.HistoryStore(t, func(*testing.T) ports.HistoryStore { return memory.NewAgentStore() })
}

func TestAgentSettingsContract(t *testing.T) { porttest.SettingsStore(t, memory.NewAgentStore()) }

func TestWorkspaceContract(t *testing.T) {
	porttest.Workspace(t, func(_ *testing.T, root, dataDir string) ports.Workspace {
		return memory.Workspace{Root: root, DataDir: dataDir}
	})
}

func TestScriptedEngineContract(t *testing.T) {
	porttest.ChatEngine(t, func(*testing.T) (ports.ChatEngine, settings.Provider) {
		engine := memory.ScriptedEngine(func(ctx context.Context, question ports.Question, audience ports.Audience) error {
			return porttest.Actor{
				Say:    func(text string) { audience.Hear(transcript.Event{Text: text}) },
				Think:  func(text string) { audience.Hear(transcript.Event{Thinking: text}) },
				Memory: fmt.Sprint(question.Earlier),
			}.Play(ctx, question.Text)
		})
		return engine, engine.Installed()[0]
	})
}
