package agents

import (
	"encoding/json"
	"errors"
)

// Gates is a set of the features that an agent has opened to browsers.
type Gates uint8

// The features. All are shut until the agent's first settings arrive.
const (
	GateTerminal Gates = 1 << iota
	GateSSH
	GateGit
	GateTunnels
)

// Refusals of shut gates, in the words that stock clients show.
var (
	ErrTerminalShut = errors.New("web terminal is disabled in desktop Remote settings")
	ErrSSHShut      = errors.New("web SSH terminal is disabled in desktop Remote settings")
	ErrSFTPShut     = errors.New("web SSH SFTP is disabled in desktop Remote settings")
	ErrGitShut      = errors.New("web git is disabled in desktop Remote settings")
	ErrTunnelsShut  = errors.New("web tunnels are disabled in desktop Remote settings")
)

var gateSettings = map[string]Gates{
	"enableWebTerminal":    GateTerminal,
	"enableWebSshTerminal": GateSSH,
	"enableWebGit":         GateGit,
	"enableWebTunnels":     GateTunnels,
}

// Any reports whether at least one of wanted is open.
func (g Gates) Any(wanted Gates) bool { return g&wanted != 0 }

// ReadSettings takes a settings_sync. It returns the gates afterwards and the
// text that browsers may see.
func (g Gates) ReadSettings(settingsJSON string) (after Gates, public string) {
	settings, public := readSettings(settingsJSON)
	if remote, ok := settings["remote"]; ok {
		g = parseGates(remote)
	}
	return g, public
}

func parseGates(remote json.RawMessage) (open Gates) {
	var switches map[string]json.RawMessage
	_ = json.Unmarshal(remote, &switches) // anything but an object opens nothing
	for name, gate := range gateSettings {
		if string(switches[name]) == "true" {
			open |= gate
		}
	}
	return open
}
