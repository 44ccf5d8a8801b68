package app

import (
	"context"
	"path/filepath"
	"sync"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/crontab"
	"github.com/patchbay/patchbay/adapters/script"
	"github.com/patchbay/patchbay/adapters/skillfolder"
	"github.com/patchbay/patchbay/adapters/ws/uplink"
	"github.com/patchbay/patchbay/app/internal/agent/chat"
	"github.com/patchbay/patchbay/app/internal/agent/cron"
	"github.com/patchbay/patchbay/app/internal/agent/notebook"
	"github.com/patchbay/patchbay/app/internal/agent/programs"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/ports"
)

// automationParts are the adapters and use cases of skills, memory and cron.
func (cfg AgentConfig) automationParts() fx.Option {
	return fx.Options(
		fx.Provide(
			func() ports.Calendar { return crontab.Calendar{} },
			func() ports.Scripts { return script.Shell{Token: cfg.secret()} },
			func() (ports.Skills, error) {
				root, err := filepath.Abs(filepath.Join(cfg.DataDir, "skills"))
				return skillfolder.Folder(root), err
			},
		),
		fx.Provide(fx.Private, notebook.Load),
	)
}

type automationUses struct {
	fx.In
	Notes    *notebook.Service
	Calendar ports.Calendar
	Scripts  ports.Scripts
	Gates    agents.Gates
}

// load makes the use cases that start runs or change conversations of their own accord.
func (a automationUses) load(ctx context.Context, p agentParts, runs *chat.Service) (tasks *cron.Service, engines uplink.Engines, err error) {
	if engine := p.Providers.Programs(); engine != nil {
		engines, err = programs.Load(ctx, programs.Parts{
			Engine: engine, Settings: p.Settings, History: p.History, Workspace: p.Workspace, Gates: a.Gates, Providers: p.Providers, Archive: p.Archive, Chat: runs,
		})
		if err != nil {
			return nil, nil, err
		}
	}
	tasks, err = cron.Load(ctx, cron.Parts{
		Store: p.Settings, Calendar: a.Calendar, Scripts: a.Scripts, Workspace: p.Workspace, Gates: a.Gates, Chat: runs, Providers: p.Providers, Log: p.Log,
	})
	return tasks, engines, err
}

// together makes one loop of several that must end at the same time.
func together(loops ...func(context.Context)) func(context.Context) {
	return func(ctx context.Context) {
		var running sync.WaitGroup
		for _, loop := range loops {
			running.Go(func() { loop(ctx) })
		}
		running.Wait()
	}
}
