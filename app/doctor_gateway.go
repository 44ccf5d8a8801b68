package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/patchbay/patchbay/adapters/probe"
)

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
