//go:build unix

package agent_test

import (
	"fmt"
	"strings"
	"testing"
)

// The scripted gateway checks no gate, so each refusal here is the agent's own.
func TestTheAgentHoldsItsOwnGates(t *testing.T) {
	requests := map[string][]string{
		"terminal": {`terminal_request{action:"list"}`, `terminal_request{action:"create"}`, `terminal_request{action:"shell_options"}`, `terminal_request{action:"close"}`},
		"git":      {`git_request{action:"init"}`, `git_request{action:"discard_all"}`, `git_request{action:"push"}`, `git_request{action:"commit"}`},
		"tunnels":  {`tunnel_mutation{action:"create"}`, `tunnel_mutation{action:"check"}`},
	}
	for _, allow := range []string{"", "terminal", "git", "tunnels"} {
		t.Run("allow "+allow, func(t *testing.T) {
			g, m := setUp(t)
			m.config.Allow = allow
			m.start()
			g.update(`{"remote":{"enableWebTerminal":true,"enableWebGit":true,"enableWebTunnels":true}}`)
			settings := g.request(`settings_get{}`).GetSettingsGetResp().GetSettingsJson()
			for gate, each := range requests {
				contains(t, strings.ToLower(settings), fmt.Sprintf(`"enableweb%s":%v`, gate, gate == allow), true)
				for _, request := range each {
					if failure := g.request("%s", request).GetError(); (failure.GetCode() == 403) == (gate == allow) {
						t.Errorf("%s: got %v", request, failure)
					}
				}
			}
			equal(t, g.request(`git_request{action:"status"}`).GetError(), nil)
			equal(t, g.request(`fs_create_dir{path:"new"}`).GetError(), nil)
		})
	}
}
