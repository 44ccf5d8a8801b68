// Package relay decides which browser requests may pass to an agent. One
// table holds the policy; an arm or action that is not in it is refused.
package relay

import (
	"errors"
	"fmt"
	"strings"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

// Refusals, in the words that stock clients show.
var (
	ErrNoArm       = errors.New("agent_request payload is required")
	ErrUnsupported = errors.New("unsupported agent_request payload")
)

// Request is what the policy needs to know about a browser's request.
type Request struct {
	// Arm is the name of the envelope's payload field.
	Arm    string
	Action string
	// SessionID and Project are those of a terminal request.
	SessionID string
	Project   string
	// Fields is set for the arms whose content the gateway checks.
	Fields Checked
}

// Checked is the content of a request that has limits of its own.
type Checked interface{ check(action string) error }

// A rule admits a request whose token has its scope, if any of its gates is open or it has none.
type rule struct {
	scope credentials.Scopes
	gates agents.Gates
	shut  error
	// bySession takes the gate from the kind of the terminal session named.
	bySession bool
}

// An arm's rules are by action; otherActions stands for those that are not listed.
type rules map[string]rule

const otherActions = "*"

var (
	reading   = rule{scope: credentials.Read}
	writing   = rule{scope: credentials.Write}
	approving = rule{scope: credentials.Approvals}
	managing  = rule{scope: credentials.Admin}
	git       = rule{scope: credentials.Write, gates: agents.GateGit, shut: agents.ErrGitShut}
	terminal  = rule{scope: credentials.Terminal, gates: agents.GateTerminal, shut: agents.ErrTerminalShut}
	ssh       = rule{scope: credentials.Terminal, gates: agents.GateSSH, shut: agents.ErrSSHShut}
	either    = rule{scope: credentials.Terminal, gates: agents.GateTerminal | agents.GateSSH, shut: agents.ErrTerminalShut}
	session   = rule{scope: credentials.Terminal, bySession: true, shut: agents.ErrTerminalShut}

	read  = rules{otherActions: reading}
	write = rules{otherActions: writing}
	admin = rules{otherActions: managing}
)

// Read is for watching chat. Files and settings can hold secrets, so even looking at them needs more.
var policy = map[string]rules{
	"history_list":      read,
	"history_get":       read,
	"history_prefix":    read,
	"history_workdirs":  read,
	"history_search":    read,
	"history_rename":    write,
	"history_delete":    write,
	"history_pin":       write,
	"history_set_cwd":   write,
	"history_share_get": write,
	"history_share_set": write,
	"history_branch":    write,
	"trajectory_fetch":  write,
	"chat_file_open":    write,
	"checkpoint":        write,

	"chat_queue": rules{otherActions: managing}.
		with(reading, `get`).
		with(writing, `get_item run_now move remove edit_begin edit_commit edit_cancel compact_now`).
		with(approving, `tool_approval tool_answer plan_decision`),

	"provider_list":                 write,
	"provider_usage":                write,
	"settings_get":                  write,
	"provider_models":               admin,
	"settings_update":               admin,
	"settings_reset_ssh_known_host": admin,
	"workspace_root_grants":         admin,

	"engine_request": rules{}.
		with(writing, `describe sessions open_session`).
		with(managing, `test`).
		with(terminal, `definitions define undefine`),

	"skill_files_list":    write,
	"skill_metadata_read": write,
	"skill_text_read":     write,
	"memory_manage":       write,
	"skill_manage":        admin,
	"cron_manage":         admin,

	"fs_roots":                 write,
	"fs_list_dirs":             write,
	"fs_create_project_folder": write,
	"fs_list":                  write,
	"fs_write_text":            write,
	"fs_create_dir":            write,
	"fs_rename":                write,
	"fs_delete":                write,
	"fs_read_editable_text":    write,
	"fs_read_workspace_image":  write,
	"file_mention_list":        write,
	"uploaded_image_preview":   write,

	"managed_process_request": {otherActions: {scope: credentials.Terminal}},
	"sftp_request":            {otherActions: {scope: credentials.Terminal, gates: agents.GateSSH, shut: agents.ErrSFTPShut}},
	"tunnel_mutation":         {otherActions: {scope: credentials.Terminal, gates: agents.GateTunnels, shut: agents.ErrTunnelsShut}},

	"git_request": rules{}.
		with(writing, `status discover_repositories branches list_remote_branches log commit_details
			compare_commit_with_remote commit_diff diff clone_tasks open_system_file_location`).
		with(git, `clone clone_start clone_cancel clone_dismiss init switch_branch create_branch
			create_worktree stage stage_all unstage unstage_all discard discard_all add_to_gitignore commit
			fetch pull set_remote push delete_branch rename_branch remove_worktree stash_push stash_pop`),

	"terminal_request": rules{}.
		with(terminal, `create shell_options`).
		with(either, `list close_project`).
		with(session, `rename close attach detach snapshot input resize`).
		with(ssh, `create_ssh answer_ssh_prompt cancel_ssh_prompt ssh_latency ssh_reconnect ssh_tabs_list
			ssh_tab_open ssh_tab_close ssh_local_forward_start ssh_local_forward_list
			ssh_local_forward_stop ssh_local_forward_check_port`),
}

func (r rules) with(each rule, actions string) rules {
	for action := range strings.FieldsSeq(actions) {
		r[action] = each
	}
	return r
}

// Check returns why r may not pass from a token with these scopes to an agent with these gates open.
// sessionGate is the gate of the terminal session that r names.
func Check(r Request, scopes credentials.Scopes, gates, sessionGate agents.Gates) error {
	if r.Arm == "" {
		return ErrNoArm
	}
	arm, ok := policy[r.Arm]
	if !ok {
		return ErrUnsupported
	}
	rule, ok := arm[r.Action]
	if !ok {
		if rule, ok = arm[otherActions]; !ok {
			return fmt.Errorf("unsupported %s action %.64q", r.Arm, r.Action)
		}
	}
	if !scopes.Has(rule.scope) {
		return credentials.MissingScope(rule.scope)
	}
	if rule.bySession {
		rule.gates = sessionGate
	}
	if rule.gates != 0 && !gates.Any(rule.gates) {
		return rule.shut
	}
	if r.Fields != nil {
		return r.Fields.check(r.Action)
	}
	return nil
}

// HistoryPage brings the page and page size of a history_list into range.
func HistoryPage(page, size int32) (int32, int32) {
	const defaultSize, maxSize = 80, 200
	if size <= 0 {
		size = defaultSize
	}
	return max(page, 1), min(size, maxSize)
}
