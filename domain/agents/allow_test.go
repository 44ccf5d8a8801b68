package agents_test

import (
	"testing"

	"github.com/patchbay/patchbay/domain/agents"
)

func TestTheAllowListIsReadAsUsersTypeIt(t *testing.T) {
	const all = agents.GateTerminal | agents.GateGit | agents.GateTunnels
	for list, want := range map[string]agents.Gates{"": 0, "None": 0, "all": all, " Git,\r\n": agents.GateGit, "terminal, git tunnels": all} {
		if got, err := agents.ParseAllowed(list); got != want || err != nil {
			t.Errorf("%q: got %b and %v, want %b", list, got, err, want)
		}
	}
	for _, list := range []string{"ssh", "none,git", "git;terminal"} {
		if _, err := agents.ParseAllowed(list); err == nil {
			t.Errorf("%q: got no error", list)
		}
	}
}
