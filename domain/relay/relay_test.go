package relay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/relay"
)

func TestGatesOpenOnlyTheirOwnActions(t *testing.T) {
	const T, S, G, U = agents.GateTerminal, agents.GateSSH, agents.GateGit, agents.GateTunnels
	for _, c := range []struct {
		arm, action    string
		session, needs agents.Gates
		shut           error
	}{
		{"git_request", "push", T, G, agents.ErrGitShut},
		{"terminal_request", "create", S, T, agents.ErrTerminalShut},
		{"terminal_request", "ssh_local_forward_start", T, S, agents.ErrSSHShut},
		{"terminal_request", "list", T, T | S, agents.ErrTerminalShut},
		{"terminal_request", "close", S, S, agents.ErrTerminalShut},
		{"terminal_request", "input", S, S, agents.ErrTerminalShut},
		{"terminal_request", "rename", T, T, agents.ErrTerminalShut},
		{"engine_request", "define", S, T, agents.ErrTerminalShut},
		{"engine_request", "definitions", S, T, agents.ErrTerminalShut},
		{"sftp_request", "", T, S, agents.ErrSFTPShut},
		{"tunnel_mutation", "", T, U, agents.ErrTunnelsShut},
	} {
		for open := range agents.Gates(16) {
			want := c.shut
			if open&c.needs != 0 {
				want = nil
			}
			if got := relay.Check(relay.Request{Arm: c.arm, Action: c.action}, credentials.Admin, open, c.session); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s %s with %04b: got %v, want %v", c.arm, c.action, open, got, want)
			}
		}
	}
}

func TestRequestsAreCheckedFieldByField(t *testing.T) {
	link := func(edit func(*relay.FileLink)) relay.Request {
		f := relay.FileLink{Conversation: "c", Workdir: "/w", Path: "p", Source: "relative"}
		edit(&f)
		return relay.Request{Arm: "chat_file_open", Fields: f}
	}
	grants := func(action, path string, drafts ...relay.RootGrant) relay.Request {
		return relay.Request{Arm: "workspace_root_grants", Action: action, Fields: relay.RootGrants{ProjectID: "p", ProjectPath: path, Grants: drafts}}
	}
	checkpoint := func(action string, c relay.Checkpoint) relay.Request {
		c.Conversation = "c"
		return relay.Request{Arm: "checkpoint", Action: action, Fields: c}
	}
	for _, c := range []struct {
		want    string
		request relay.Request
	}{
		{"agent_request payload is required", relay.Request{}},
		{"unsupported agent_request payload", relay.Request{Arm: "chat_command"}},
		{`unsupported git_request action "gc"`, relay.Request{Arm: "git_request", Action: "gc"}},
		{`unsupported git_request action "*"`, relay.Request{Arm: "git_request", Action: "*"}},
		{"<nil>", relay.Request{Arm: "git_request", Action: "diff"}},
		{"process_id is required", relay.Request{Arm: "managed_process_request", Action: "stop", Fields: relay.Process{ID: " "}}},
		{"<nil>", relay.Request{Arm: "managed_process_request", Action: "clear", Fields: relay.Process{}}},

		{"<nil>", link(func(f *relay.FileLink) { f.Line, f.EndLine, f.Column = new(uint32(2)), new(uint32(2)), new(uint32(1)) })},
		{"conversation is unavailable", link(func(f *relay.FileLink) { f.Conversation = strings.Repeat("c", 257) })},
		{"linked file request is incomplete", link(func(f *relay.FileLink) { f.Path = " " })},
		{"linked file request is too large", link(func(f *relay.FileLink) { f.Path = strings.Repeat("p", 32769) })},
		{"linked file source is invalid", link(func(f *relay.FileLink) { f.Source = "url" })},
		{"linked file location is invalid", link(func(f *relay.FileLink) { f.Column = new(uint32(1)) })},
		{"linked file location is invalid", link(func(f *relay.FileLink) { f.Line = new(uint32(0)) })},

		{"<nil>", grants("apply", "/p", relay.RootGrant{Alias: "a", DisplayPath: "/x", Access: "read"})},
		{"workspace root grants action is invalid", grants("drop", "/p")},
		{"workspace root grants project_path is invalid", grants("list", "")},
		{"workspace root grants revoke cannot include project_path", grants("revoke", "/p")},
		{"workspace root grants list cannot include drafts", grants("list", "/p", relay.RootGrant{})},
		{"too many workspace root grants", grants("apply", "/p", make([]relay.RootGrant, 65)...)},
		{"workspace root grant id is invalid", grants("apply", "/p", relay.RootGrant{Alias: "a", DisplayPath: "/x", ID: new("")})},
		{"workspace root grant access is invalid", grants("apply", "/p", relay.RootGrant{Alias: "a", DisplayPath: "/x", Access: "all"})},

		{"<nil>", checkpoint("rewind", relay.Checkpoint{TurnSeq: 1, Roots: []string{"/r"}, Expected: []relay.Expectation{{Key: "k", Hash: "h"}}})},
		{"checkpoint list payload is invalid", checkpoint("list", relay.Checkpoint{TurnSeq: 1})},
		{"checkpoint diff payload is invalid", checkpoint("diff", relay.Checkpoint{})},
		{"checkpoint rewind turn_seq is required", checkpoint("rewind", relay.Checkpoint{})},
		{"checkpoint authorized root is invalid", checkpoint("diff", relay.Checkpoint{TurnSeq: 1, Roots: []string{""}})},
		{"too many checkpoint expected entries", checkpoint("rewind", relay.Checkpoint{TurnSeq: 1, Expected: make([]relay.Expectation, 10001)})},
		{"checkpoint expected entry is invalid", checkpoint("rewind", relay.Checkpoint{TurnSeq: 1, Expected: []relay.Expectation{{Key: "k"}}})},
	} {
		if got := fmt.Sprint(relay.Check(c.request, credentials.Admin, 0, agents.GateTerminal)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
