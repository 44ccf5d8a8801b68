package app

import (
	"context"
	"fmt"
	"os"

	"github.com/patchbay/patchbay/adapters/acp"
	"github.com/patchbay/patchbay/adapters/openai"
	"github.com/patchbay/patchbay/domain/settings"
)

func (d *doctor) checkEngines(ctx context.Context) {
	const check = "engine"
	if d.hasGateway && !d.hasAgent && len(d.Engines) == 0 {
		d.skip(check, "no agent uses this data folder; run doctor where one does")
		return
	}
	programs, err := acp.New(acp.Config{Commands: d.Engines, Token: d.Token, Version: d.Version})
	if err != nil {
		d.fail(check, err, "correct --engine, or install the program")
		return
	}
	defer programs.Close()
	stored, err := settings.Load(d.storedSettings)
	if err != nil {
		d.fail(check, fmt.Errorf("read the agent's settings: %w", err), "restore agent.db from a backup")
		return
	}
	providers := stored.Providers(programs.Installed())
	if len(providers) == 0 {
		d.warn(check, "there is none, so chat will not work",
			"put an ACP agent such as Gemini CLI on PATH, give --engine NAME=COMMAND, or add an endpoint in the web UI")
	}
	for _, provider := range providers {
		switch provider.Engine {
		case settings.ACP:
			d.checkProgram(ctx, programs, provider)
		case settings.OpenAI:
			d.checkEndpoint(ctx, provider)
		default:
			d.warn(check, provider.Name+" is of a type that cannot answer", "add it again as an OpenAI-compatible endpoint")
		}
	}
}

func (d *doctor) checkProgram(ctx context.Context, programs *acp.Engine, provider settings.Provider) {
	workdir, err := os.Getwd()
	if err == nil {
		_, err = programs.Describe(ctx, provider.ID, workdir, true)
	}
	if err != nil {
		d.fail("engine", err, "run "+provider.Name+" in a terminal as this user, and sign in or repair it there")
		return
	}
	d.pass("engine", provider.Name+" starts and opens a session")
}

func (d *doctor) checkEndpoint(ctx context.Context, provider settings.Provider) {
	endpoints := openai.New()
	defer endpoints.Close()
	if _, err := endpoints.Models(ctx, provider); err != nil {
		d.fail("engine", fmt.Errorf("%s: %w", provider.Name, err), "start the endpoint, or correct its URL and key in the web UI's settings")
		return
	}
	d.pass("engine", provider.Name+" lists its models")
}
