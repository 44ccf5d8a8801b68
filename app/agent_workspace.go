package app

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/fswatch"
	"github.com/patchbay/patchbay/adapters/git"
	"github.com/patchbay/patchbay/adapters/loopback"
	"github.com/patchbay/patchbay/adapters/staging"
	"github.com/patchbay/patchbay/adapters/workspace"
	"github.com/patchbay/patchbay/app/internal/agent/attachments"
	"github.com/patchbay/patchbay/app/internal/agent/explorer"
	"github.com/patchbay/patchbay/app/internal/agent/leftovers"
	"github.com/patchbay/patchbay/app/internal/agent/preview"
	"github.com/patchbay/patchbay/app/internal/agent/scm"
	"github.com/patchbay/patchbay/app/internal/agent/terminal"
	"github.com/patchbay/patchbay/app/internal/agent/watch"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/ports"
)

// workspaceParts are the adapters and use cases that work on the agent's machine.
func (cfg AgentConfig) workspaceParts() fx.Option {
	return fx.Options(
		fx.Provide(
			func(roots *workspace.Roots) (ports.Workspace, ports.Files) { return roots, roots },
			cfg.openShells,
			func(roots *workspace.Roots, gates agents.Gates) ports.Git {
				return git.Program{Token: cfg.secret(), Scope: roots.Scope, Filters: gates.Any(agents.GateGit)}
			},
			func(roots *workspace.Roots, log *slog.Logger) ports.Watcher { return fswatch.New(roots.Scope, log) },
			func() (ports.Uploads, error) { return staging.New(filepath.Join(cfg.DataDir, "uploads")) },
			openTargets,
		),
		fx.Provide(fx.Private, cfg.gates, cfg.openRoots, explorer.New, terminal.New, scm.New, watch.New, attachments.New, preview.Load, leftovers.New),
	)
}

// workspaceUses are the use cases of workspaceParts.
type workspaceUses struct {
	fx.In
	Files     *explorer.Service
	Terminals *terminal.Service
	Git       *scm.Service
	Watch     *watch.Service
	Uploads   *attachments.Service
	Tunnels   *preview.Service
	Processes *leftovers.Service
}

func openTargets(lifecycle fx.Lifecycle) ports.Targets {
	targets := loopback.New()
	lifecycle.Append(fx.StopHook(targets.Close))
	return targets
}

// start runs the use cases until the function that it returns is called, which must be after the link has stopped.
func (w workspaceUses) start() (stop func()) {
	stops := []func(){startLoop(w.Uploads.Run), startLoop(w.Tunnels.Run), startLoop(w.Processes.Run), w.Terminals.Stop, w.Git.Stop, w.Watch.Stop}
	return func() {
		var stopping sync.WaitGroup
		for _, each := range stops {
			stopping.Go(each)
		}
		stopping.Wait()
	}
}

// CheckAllow says what is wrong with a value for AgentConfig.Allow.
func CheckAllow(value string) error {
	_, err := agents.ParseAllowed(value)
	return err
}

func (cfg AgentConfig) gates() (agents.Gates, error) {
	gates, err := agents.ParseAllowed(cfg.Allow)
	if err != nil {
		return 0, fmt.Errorf("--allow: %w", err)
	}
	return gates, nil
}

// openRoots comes before the store: nothing would unlock that after a bad root.
func (cfg AgentConfig) openRoots() (*workspace.Roots, error) {
	if cfg.DataDir == "" {
		return nil, errNoDataDir
	}
	return workspace.Open(cfg.Roots, append([]string{cfg.DataDir}, cfg.Private...)...)
}

// privateFiles are what an agent beside the gateway must not serve, wherever they are kept.
func (cfg GatewayConfig) privateFiles() []string {
	paths := []string{cfg.TLSKey, cfg.TLSCert}
	if cfg.Database == "" {
		return paths
	}
	for _, suffix := range []string{"", "-wal", "-shm", "-journal", ".tip", ".lock"} {
		paths = append(paths, cfg.Database+suffix, cfg.journalPath()+suffix)
	}
	return paths
}
