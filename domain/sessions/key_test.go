package sessions_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/sessions"
)

var roster = sessions.Roster{Default: "laptop", Agents: []sessions.Member{{ID: "laptop"}, {ID: "Server"}, {ID: "lab:1"}, {ID: "lab"}, {ID: "LAB"}}}

func TestEverySpellingOfAKeyGivesTheCanonicalOne(t *testing.T) {
	for _, tc := range []struct{ key, agentID, want string }{
		{"main", "", "agent:laptop:main"},
		{" Review\r\n", "", "agent:laptop:review"},
		{"agent:main:main", "", "agent:laptop:main"},
		{"AGENT:MAIN:Main", "laptop", "agent:laptop:main"},
		{"agent:laptop:x", "main", "agent:laptop:x"},
		{"x", " server\n", "agent:Server:x"},
		{"agent:server:Subagent:X", "SERVER", "agent:Server:subagent:x"},
		{"agent:lab:1:x", "", "agent:lab:1:x"},
		{"agent:lab:2:x", "", "agent:lab:2:x"},
		{"agent:LAB:x", "", "agent:LAB:x"},
		{"global", "server", "agent:Server:global"},
		{"agents:x", "", "agent:laptop:agents:x"},
		{"ÜBUNG", "", "agent:laptop:übung"},
	} {
		got, err := roster.Parse(tc.key, tc.agentID)
		if err != nil || got.String() != tc.want {
			t.Errorf("%q with agent %q gave %v, %v; want %s", tc.key, tc.agentID, got, err, tc.want)
		}
		if again, err := roster.Parse(got.Shown(), string(got.Agent)); err != nil || again != got {
			t.Errorf("%s, as events show it, gave %v, %v", got, again, err)
		}
	}
}

func TestAgentIDWithAColonIsNotTakenForPartOfTheName(t *testing.T) {
	if got, _ := roster.Parse("agent:LAB:1:x", ""); got != (sessions.Key{Agent: "lab:1", Name: "x"}) {
		t.Errorf("got %#v, want x of lab:1", got)
	}
}

func TestAgentWhoseIDIsMainKeepsItsOwnKeys(t *testing.T) {
	roster := sessions.Roster{Default: "laptop", Agents: []sessions.Member{{ID: "laptop"}, {ID: "Main"}}}
	for text, want := range map[string]string{"agent:Main:x": "agent:Main:x", "agent:main:x": "agent:Main:x", "x": "agent:laptop:x"} {
		if got, err := roster.Parse(text, ""); err != nil || got.String() != want {
			t.Errorf("%s gave %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestBadKeyIsRefusedWithItsCause(t *testing.T) {
	for _, tc := range []struct {
		roster             sessions.Roster
		key, agentID, want string
	}{
		{roster, " ", "", "a session key is a name"},
		{roster, "agent:laptop", "", "a session key is a name"},
		{roster, "agent:laptop: ", "", "a session key is a name"},
		{roster, strings.Repeat("x", sessions.MaxKeyBytes+1), "", "must not exceed 512 bytes"},
		{roster, "agent:nobody:x", "", "unknown agent: nobody"},
		{roster, "x", "nobody", "unknown agent: nobody"},
		{roster, "agent:laptop:x", "server", `agentId "server" is not the agent of the session key`},
		{roster, "agent:laptop:x", "nobody", `agentId "nobody" is not the agent of the session key`},
		{sessions.Roster{}, "main", "", "no agent has connected"},
		{sessions.Roster{}, "agent:main:main", "", "no agent has connected"},
		{sessions.Roster{Default: "typo", Agents: roster.Agents}, "main", "", "unknown agent: typo"},
	} {
		if _, err := tc.roster.Parse(tc.key, tc.agentID); !errors.As(err, new(sessions.Invalid)) || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.40q with agent %q gave %v, want %q", tc.key, tc.agentID, err, tc.want)
		}
	}
	if _, err := roster.Parse(strings.Repeat("x", sessions.MaxKeyBytes), ""); err != nil {
		t.Errorf("a key at the limit gave %v", err)
	}
}

func TestOnlySubagentAndACPNamesHaveLineage(t *testing.T) {
	for name, want := range map[string]bool{"subagent:x": true, "ACP:x": true, "subagent": false, "my:subagent:x": false, "main": false} {
		if got := sessions.KeyOf("laptop", name).HasLineage(); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func FuzzParsedKeyIsCanonical(f *testing.F) {
	f.Add("agent:main: X ", "")
	f.Add("agent:agent:\xff", "server")
	f.Add("İ", "lab:1")
	f.Fuzz(func(t *testing.T, text, agentID string) {
		key, err := roster.Parse(text, agentID)
		if err == nil && (key.Agent == "" || key.Name == "" || sessions.KeyOf(key.Agent, key.Name) != key) {
			t.Errorf("got %#v", key)
		}
	})
}
