package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/patchbay/patchbay/adapters/adminclient"
	"github.com/patchbay/patchbay/adapters/datadir"
	"github.com/patchbay/patchbay/adapters/gormstore"
	"github.com/patchbay/patchbay/adapters/probe"
)

// DoctorConfig is the settings of the Patchbay to examine.
type DoctorConfig struct {
	Data       DataFolder
	GatewayURL string
	// Token is tried on the gateway. If there is none, TokenErr says why.
	Token    string
	TokenErr error
	// AgentID, Engines and Version are as in AgentConfig.
	AgentID string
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
	d := &doctor{DoctorConfig: cfg, out: out}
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
	out      io.Writer
	failures int

	// What checkData found.
	hasGateway, hasAgent bool
	storedID             string
	storedSettings       []byte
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

func (d *doctor) checkData(ctx context.Context) {
	const check = "data folder"
	dir, before := d.Data.Dir, d.failures
	if err := datadir.CheckWritable(dir); err != nil {
		d.fail(check, err, "")
		return
	}
	entries, err := d.Data.entries()
	if errors.Is(err, errHeldByWASI) {
		d.hasGateway = true
		d.skip(check, "a WASI gateway is running on "+dir+", so its databases cannot be read")
		return
	} else if err != nil {
		d.fail(check, err, "give the --data-dir and --agent-db that Patchbay runs with")
		return
	}
	var sound []string
	for _, entry := range entries {
		d.checkPrivate(entry)
		if entry.IsDatabase && d.checkDatabase(ctx, entry.Path) {
			sound = append(sound, filepath.Base(entry.Path))
		}
	}
	switch {
	case d.failures > before:
	case len(sound) == 0:
		d.pass(check, dir+" can be written, and has no data yet")
	default:
		d.pass(check, dir+" can be written, and these are whole: "+strings.Join(sound, ", "))
	}
}

func (d *doctor) checkPrivate(entry datadir.Entry) {
	isSecret := entry.IsDatabase || filepath.Base(entry.Path) == "token"
	if info, err := os.Stat(entry.Path); isSecret && err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		d.warn("data folder", entry.Path+" is open to other users", "chmod 600 "+shellWord(entry.Path))
	}
}

func (d *doctor) checkDatabase(ctx context.Context, path string) (sound bool) {
	err, fix := gormstore.Verify(ctx, path), "stop Patchbay, move the folder aside and run patchbay restore"
	switch name := filepath.Base(path); {
	case name != "agent.db":
		if d.hasGateway = true; strings.HasSuffix(name, ".journal.db") {
			fix = "stop the gateway and delete this file; agents keep the history"
		}
	case err == nil:
		d.hasAgent = true
		d.storedID, d.storedSettings, err = gormstore.PeekAgent(ctx, path)
	}
	if err != nil {
		d.fail("data folder", fmt.Errorf("%s: %w", path, err), fix)
	}
	return err == nil
}

func (d *doctor) checkGateway(ctx context.Context, base string) {
	gateway := probe.Remote(base)
	if err := gateway.Reach(ctx); err != nil {
		d.fail("gateway", err, "")
		d.skip("credential", "it needs the gateway")
		d.skip("WebSocket", "it needs the gateway")
		return
	}
	switch err := gateway.Ready(ctx); {
	case errors.Is(err, probe.ErrCannotTell):
		d.pass("gateway", base+" answers")
	case err != nil:
		d.fail("gateway", err, "")
	default:
		d.pass("gateway", base+" answers, and can store")
	}
	switch {
	case d.Token == "":
		d.fail("credential", cmp.Or(d.TokenErr, errors.New("there is no token; give one with --token-file")), "")
	// The agent inside up has a way in of its own.
	case d.AgentID != "" || strings.HasPrefix(d.Token, "agt_") || d.hasAgent && !d.hasGateway:
		d.checkAgentToken(ctx, gateway)
	default:
		d.checkViewerToken(ctx, gateway)
	}
	if err := gateway.Upgrade(ctx); err != nil {
		d.fail("WebSocket", err, "")
	} else {
		d.pass("WebSocket", "a browser's upgrade is accepted, and frames pass both ways")
	}
}

func (d *doctor) checkAgentToken(ctx context.Context, gateway probe.Gateway) {
	id := cmp.Or(d.AgentID, d.storedID)
	if id == "" {
		d.fail("credential", errors.New("this is an agent's token, and no agent has run here"), "give the --agent-id that it was issued for")
		return
	}
	switch err := gateway.SignInAgent(ctx, id, d.Token); {
	case errors.Is(err, probe.ErrCannotTell):
		d.skip("credential", "this gateway cannot check an agent's token; the agent's log says if it is refused")
	case err != nil:
		d.fail("credential", err, "")
	default:
		d.pass("credential", "the token admits agent "+id)
	}
}

func (d *doctor) checkViewerToken(ctx context.Context, gateway probe.Gateway) {
	switch online, err := gateway.SignIn(ctx, d.Token); {
	case err != nil:
		d.fail("credential", err, "")
	case online < 0:
		d.pass("credential", "the token is accepted, though it may not read")
	case online == 0:
		d.warn("credential", "the token is accepted, but no agent is online", "start one with the command that patchbay agents add prints")
	default:
		d.pass("credential", fmt.Sprintf("the token is accepted; agents online: %d", online))
	}
}
