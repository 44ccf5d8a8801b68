package agents

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/patchbay/patchbay/domain/refusal"
)

var allowNames = map[string]Gates{
	"terminal": GateTerminal, "git": GateGit, "tunnels": GateTunnels,
	"all": GateTerminal | GateGit | GateTunnels, "none": 0,
}

// ParseAllowed reads the list of features that a user opens on their agent.
func ParseAllowed(list string) (open Gates, err error) {
	names := strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	for _, name := range names {
		gate, known := allowNames[name]
		if !known || gate == 0 && len(names) > 1 {
			return 0, fmt.Errorf("%.40q does not belong in the list: give any of terminal, git and tunnels with commas between, or all, or none", name)
		}
		open |= gate
	}
	return open, nil
}

// Require is the agent's own check of one gate.
func (g Gates) Require(gate Gates) error {
	if g.Any(gate) {
		return nil
	}
	shut := map[Gates]error{GateTerminal: ErrTerminalShut, GateGit: ErrGitShut, GateTunnels: ErrTunnelsShut}
	return refusal.New(refusal.Forbidden, "%v", shut[gate])
}

// Switches returns the gates as the settings' "remote" object.
func (g Gates) Switches() map[string]bool {
	switches := map[string]bool{}
	for name, gate := range gateSettings {
		switches[name] = g.Any(gate)
	}
	return switches
}
