package agents_test

import (
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
)

func TestIDsAreTrimmedAndBounded(t *testing.T) {
	const canonical = "agent-0f8fad5b-d9cb-469f-a165-70867728950e"
	if id, err := agents.ParseID(" " + canonical + "\r\n"); err != nil || id != canonical || !id.Canonical() {
		t.Errorf("got %q, %v", id, err)
	}
	for _, text := range []string{" ", strings.Repeat("x", agents.MaxIDBytes+1)} {
		if _, err := agents.ParseID(text); err == nil {
			t.Errorf("%.20q was taken for an id", text)
		}
	}
	for _, id := range []string{strings.ToUpper(canonical), strings.Replace(canonical, "-469f", "-169f", 1), canonical + "0"} {
		if agents.ID(id).Canonical() {
			t.Errorf("%s counts as canonical", id)
		}
	}
}

func TestReadinessNeedsAFreshLinkAndRuntime(t *testing.T) {
	now := time.Unix(1000, 0)
	ago := func(seconds int) time.Time { return now.Add(-time.Duration(seconds) * time.Second) }
	for name, c := range map[string]struct {
		reliable                 bool
		state                    string
		reported, chatted, heard int
		wantState                string
		wantReady                bool
	}{
		"fresh":                  {true, "busy", 15, 99, 90, "busy", true},
		"unknown state":          {true, "odd", 0, 0, 0, "ready", true},
		"no report yet":          {true, "", 0, 0, 0, "", false},
		"old report":             {true, "ready", 16, 99, 0, "ready", false},
		"old report, fresh chat": {true, "ready", 60, 1, 0, "ready", true},
		"silent link":            {true, "ready", 0, 0, 91, "ready", false},
		"suspended":              {true, "suspended", 0, 0, 0, "suspended", false},
		"legacy":                 {false, "ready", 0, 0, 0, "protocol_incompatible", false},
	} {
		p := agents.Presence{Reliable: c.reliable}
		if c.state != "" {
			p.Report(agents.Runtime{State: c.state}, ago(c.reported))
		}
		if got := p.Online(ago(c.heard), ago(c.chatted), now); got.Runtime.State != c.wantState || got.ChatReady != c.wantReady {
			t.Errorf("%s: got %q, ready %v", name, got.Runtime.State, got.ChatReady)
		}
	}
}

func TestSettingsSetGatesAndLoseSpeechSecrets(t *testing.T) {
	const before = agents.GateGit
	for _, c := range []struct {
		in, public string
		gates      agents.Gates
	}{
		{`{"remote":{"enableWebTerminal":true,"enableWebGit":"true","enableWebTunnels":1}}`, "", agents.GateTerminal},
		{`{ "remote" : { "enableWebSshTerminal" : true } }`, "", agents.GateSSH},
		{`{"remote":null}`, "", 0},
		{`{"theme":"dark"}`, "", before},
		{`{"a":"<b>","sttSecretSync":{"key":"secret"}}`, `{"a":"<b>"}`, before},
		{`{"stt\u0053ecretSync":"secret"}`, `{}`, before},
		{`{"sttSecretSync":"secret"`, `{}`, before},
		{`{"stt":{"enabled":true,"providers":{"p":{"apiKey":"secret"}}}}`, `{"stt":{"enabled":false,"provider":null,"providers":{}}}`, before},
		{`null`, `{}`, before},
	} {
		if c.public == "" {
			c.public = c.in
		}
		if gates, public := before.ReadSettings(c.in); gates != c.gates || public != c.public {
			t.Errorf("%s: got %04b and %s, want %04b and %s", c.in, gates, public, c.gates, c.public)
		}
	}
}
