package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/acp"
	"github.com/patchbay/patchbay/adapters/gormstore"
	"github.com/patchbay/patchbay/adapters/openai"
	"github.com/patchbay/patchbay/adapters/ws/uplink"
	"github.com/patchbay/patchbay/app/internal/agent/archive"
	"github.com/patchbay/patchbay/app/internal/agent/chat"
	"github.com/patchbay/patchbay/app/internal/agent/feed"
	"github.com/patchbay/patchbay/app/internal/agent/providers"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/ports"
)

// agentFarewell is how long a stopping agent waits for the gateway to store
// the ends of its runs. What is left is sent after the next start.
const agentFarewell = time.Second

var errNoDataDir = errors.New("the agent needs a data folder: give --data-dir")

// AgentConfig configures a headless agent.
type AgentConfig struct {
	// GatewayURL is the gateway's http, https, ws or wss address, with any sub-path.
	GatewayURL string
	// Token is the gateway's token, or one issued for this agent's id.
	Token string
	// DataDir holds agent.db, uploads and skills.
	DataDir string
	// Roots are the folders in which the agent may work. The first is the default.
	Roots   []string
	Version string
	// Engines are ACP commands beyond those on PATH, each as NAME=COMMAND ARGS….
	Engines []string
	// ID, if set, replaces the agent's stored id.
	ID string
	// Allow lists the features that browsers may use: any of terminal, git and tunnels, or all.
	Allow string
	// Private are files and folders that stay out of reach inside Roots, as DataDir does.
	Private []string

	// gatewayToken is set by Up, whose own Token never leaves the process.
	gatewayToken string
}

// Agent is a headless agent. It needs a *slog.Logger, and starts without
// waiting for the gateway. To swap an adapter, decorate its port, or
// map[settings.Engine]ports.ChatEngine for the engines.
func Agent(cfg AgentConfig) fx.Option {
	return fx.Module("agent",
		fx.Provide(cfg.openStore, cfg.openEngines),
		fx.Provide(fx.Private, cfg.linkConfig, feed.New, archive.New, loadAgentProviders),
		cfg.workspaceParts(),
		cfg.automationParts(),
		fx.Invoke(runAgent),
	)
}

func (cfg AgentConfig) openStore(lifecycle fx.Lifecycle) (ports.HistoryStore, ports.SettingsStore, error) {
	if cfg.DataDir == "" {
		return nil, nil, errNoDataDir
	}
	store, err := gormstore.OpenAgent(filepath.Join(cfg.DataDir, "agent.db"))
	if err != nil {
		return nil, nil, err
	}
	lifecycle.Append(fx.StopHook(store.Close))
	return store, store, nil
}

// secret is the token that must stay out of every child's environment.
func (cfg AgentConfig) secret() string { return strings.TrimSpace(cmp.Or(cfg.gatewayToken, cfg.Token)) }

func (cfg AgentConfig) openEngines(lifecycle fx.Lifecycle) (map[settings.Engine]ports.ChatEngine, error) {
	programs, err := acp.New(acp.Config{Commands: cfg.Engines, Token: cfg.secret(), Version: cfg.Version})
	if err != nil {
		return nil, err
	}
	endpoints := openai.New()
	lifecycle.Append(fx.StopHook(programs.Close))
	lifecycle.Append(fx.StopHook(endpoints.Close))
	return map[settings.Engine]ports.ChatEngine{settings.ACP: programs, settings.OpenAI: endpoints}, nil
}

var wellFormedAgentID = regexp.MustCompile(`^[[:graph:]]{0,128}$`)

func (cfg AgentConfig) linkConfig() (uplink.Config, error) {
	url, err := uplink.ParseURL(cfg.GatewayURL)
	link := uplink.Config{URL: url, Token: strings.TrimSpace(cfg.Token), AgentID: strings.TrimSpace(cfg.ID), Version: cfg.Version}
	switch {
	case err != nil:
		return link, fmt.Errorf("--gateway: %w", err)
	case link.Token == "":
		return link, errors.New("the agent needs a token: give --token or --token-file")
	case !wellFormedAgentID.MatchString(link.AgentID):
		return link, errors.New("--agent-id takes up to 128 ASCII characters, without spaces")
	}
	return link, nil
}

func loadAgentProviders(gates agents.Gates, engines map[settings.Engine]ports.ChatEngine, folders ports.Workspace, store ports.SettingsStore, news *feed.Feed) (*providers.Service, error) {
	workdir, err := folders.Workdir("")
	if err != nil {
		return nil, err
	}
	return providers.Load(context.Background(), store, news, engines, workdir, gates)
}

// agentParts lists what can refuse a configuration first, before any file is opened.
type agentParts struct {
	fx.In
	Link      uplink.Config
	Providers *providers.Service
	Settings  ports.SettingsStore
	History   ports.HistoryStore
	Workspace ports.Workspace
	Uploads   ports.Uploads
	Archive   *archive.Service
	Feed      *feed.Feed
	Log       *slog.Logger
}

func runAgent(lifecycle fx.Lifecycle, p agentParts, w workspaceUses, a automationUses) {
	runs := chat.New(chat.Parts{
		Store: p.History, Workspace: p.Workspace, Uploads: p.Uploads, Leftovers: w.Processes,
		Providers: p.Providers, Archive: p.Archive, Notes: a.Notes, Feed: p.Feed, Log: p.Log,
	})
	var stopWorkspace, stopRuns, stopLink func()
	lifecycle.Append(fx.Hook{
		OnStart: func(ctx context.Context) (err error) {
			if p.Link.AgentID, err = keepAgentID(ctx, p.Settings, p.Link.AgentID); err != nil {
				return fmt.Errorf("keep the agent's id: %w", err)
			}
			if err := runs.Recover(ctx); err != nil {
				return err
			}
			tasks, engines, err := a.load(ctx, p, runs)
			if err != nil {
				return err
			}
			p.Log.Info("agent started", "agent_id", p.Link.AgentID)
			link := uplink.New(p.Link, uplink.Agent{
				Feed: p.Feed, Chat: runs, History: p.Archive, Settings: p.Providers, Notes: a.Notes, Cron: tasks, Engines: engines,
				Files: w.Files, Terminals: w.Terminals, Git: w.Git, Watch: w.Watch, Uploads: w.Uploads, Tunnels: w.Tunnels, Processes: w.Processes,
			}, p.Log)
			stopWorkspace, stopRuns, stopLink = w.start(), startLoop(together(runs.Run, tasks.Run)), startLoop(link.Run)
			return nil
		},
		OnStop: func(ctx context.Context) error {
			stopRuns()
			ctx, cancel := context.WithTimeout(ctx, agentFarewell)
			defer cancel()
			p.Feed.Drain(ctx)
			stopLink()
			stopWorkspace()
			return nil
		},
	})
}

func keepAgentID(ctx context.Context, store ports.SettingsStore, given string) (string, error) {
	stored, err := store.AgentID(ctx)
	if err != nil {
		return "", err
	}
	id := cmp.Or(given, stored, "agent-"+uuid.NewString())
	return id, store.SaveAgentID(ctx, id)
}
