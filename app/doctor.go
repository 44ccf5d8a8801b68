package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/patchbay/patchbay/adapters/adminclient"
	"github.com/patchbay/patchbay/adapters/probe"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/engines"
)

// DoctorConfig is the settings of the Patchbay to examine.
type DoctorConfig struct {
	Data DataFolder
	// InPostgres says that a gateway runs here although its data is not in Data.
	InPostgres bool
	GatewayURL string
	// Token is tried on the gateway. If there is none, TokenErr says why.
	Token    string
	TokenErr error
	// AgentID, Allow, Engines and Version are as in AgentConfig.
	AgentID string
	Allow   string
	Engines []string
	Version string
}

// Doctor checks the data folder, the gateway, the credential, the WebSocket upgrade and the
// engines. It prints each finding with what to do about it, and fails if any check did.
func Doctor(ctx context.Context, cfg DoctorConfig, out io.Writer) error {
	base, err := adminclient.BaseURL(cfg.GatewayURL)
	if err != nil {
		return fmt.Errorf("--gateway: %w", err)
	}
	gates, err := AgentConfig{Allow: cfg.Allow}.gates()
	if err != nil {
		return err
	}
	d := &doctor{DoctorConfig: cfg, gates: gates, out: out, hasGateway: cfg.InPostgres}
	d.checkData(ctx)
	d.checkGateway(ctx, base)
	d.checkEngines(ctx)
	switch {
	case ctx.Err() != nil:
		return ErrCancelled
	case d.failures > 0:
		return fmt.Errorf("%d of the checks failed", d.failures)
	}
	return nil
}

type doctor struct {
	DoctorConfig
	gates    agents.Gates
	out      io.Writer
	failures int

	// What checkData found.
	hasGateway, hasAgent bool
	storedID             string
	storedSettings       []byte
	storedEngines        []engines.Definition
}

func (d *doctor) say(verdict, check, finding, fix string) {
	oneLine := func(text string) string { return printable(strings.Join(strings.Fields(text), " ")) }
	fmt.Fprintf(d.out, "%-4s  %-11s  %s\n", verdict, check, oneLine(finding))
	if fix != "" {
		fmt.Fprintf(d.out, "%19sTo fix: %s\n", "", oneLine(fix))
	}
}

func (d *doctor) pass(check, finding string)      { d.say("ok", check, finding, "") }
func (d *doctor) skip(check, reason string)       { d.say("skip", check, reason, "") }
func (d *doctor) warn(check, finding, fix string) { d.say("warn", check, finding, fix) }

// fail needs no fix for an error that brings its own.
func (d *doctor) fail(check string, err error, fix string) {
	d.failures++
	finding := err.Error()
	if failure, ok := errors.AsType[probe.Failure](err); ok {
		finding, fix = failure.What, failure.Fix
	}
	d.say("FAIL", check, finding, fix)
}
