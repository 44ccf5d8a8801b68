package app

import (
	"context"
	"fmt"
	"os"

	"github.com/patchbay/patchbay/adapters/acp"
	"github.com/patchbay/patchbay/adapters/openai"
	"github.com/patchbay/patchbay/domain/agents"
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
	d.offerDefined(programs)
	providers := stored.Providers(programs.Installed())
	if len(providers)+len(d.storedEngines) == 0 {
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

// offerDefined adds the commands that browsers have defined. Like the agent, it runs none while the terminal's gate is shut.
func (d *doctor) offerDefined(programs *acp.Engine) {
	if !d.gates.Any(agents.GateTerminal) {
		for _, defined := range d.storedEngines {
			d.skip("engine", defined.Name+" was added in the web UI; give --allow terminal to try it")
		}
		return
	}
	for _, defined := range d.storedEngines {
		if _, err := programs.Check(defined); err != nil {
			d.fail("engine", fmt.Errorf("%s: %w", defined.Name, err), "install the program, or correct the command under Agent settings in the web UI")
		}
	}
	programs.Define(d.storedEngines)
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
