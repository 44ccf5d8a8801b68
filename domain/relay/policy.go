// Package relay decides which browser requests may pass to an agent. One
// table holds the policy; an arm or action that is not in it is refused.
package relay

import (
	"errors"
	"fmt"
	"strings"

	"github.com/patchbay/patchbay/domain/agents"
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

// A rule admits a request if any of its gates is open, or if it has none.
type rule struct {
	gates agents.Gates
	shut  error
	// bySession takes the gate from the kind of the terminal session named.
	bySession bool
}

// An arm's rules are by action; anyAction stands for an arm whose action does not matter.
type rules map[string]rule

const anyAction = "*"

var (
	open     = rule{}
	git      = rule{gates: agents.GateGit, shut: agents.ErrGitShut}
	terminal = rule{gates: agents.GateTerminal, shut: agents.ErrTerminalShut}
	ssh      = rule{gates: agents.GateSSH, shut: agents.ErrSSHShut}
	either   = rule{gates: agents.GateTerminal | agents.GateSSH, shut: agents.ErrTerminalShut}
	session  = rule{bySession: true, shut: agents.ErrTerminalShut}
	ungated  = rules{anyAction: open}
)

var policy = map[string]rules{
	"history_list":      ungated,
	"history_get":       ungated,
	"history_rename":    ungated,
	"history_delete":    ungated,
	"history_prefix":    ungated,
	"history_pin":       ungated,
	"history_set_cwd":   ungated,
	"history_share_get": ungated,
	"history_share_set": ungated,
	"history_workdirs":  ungated,
	"history_branch":    ungated,
	"trajectory_fetch":  ungated,
	"chat_queue":        ungated,
	"chat_file_open":    ungated,
	"checkpoint":        ungated,

	"provider_list":                 ungated,
	"provider_usage":                ungated,
	"provider_models":               ungated,
	"settings_get":                  ungated,
	"settings_update":               ungated,
	"settings_reset_ssh_known_host": ungated,

	"skill_files_list":        ungated,
	"skill_metadata_read":     ungated,
	"skill_text_read":         ungated,
	"skill_manage":            ungated,
	"memory_manage":           ungated,
	"cron_manage":             ungated,
	"managed_process_request": ungated,

	"fs_roots":                 ungated,
	"fs_list_dirs":             ungated,
	"fs_create_project_folder": ungated,
	"fs_list":                  ungated,
	"fs_write_text":            ungated,
	"fs_create_dir":            ungated,
	"fs_rename":                ungated,
	"fs_delete":                ungated,
	"fs_read_editable_text":    ungated,
	"fs_read_workspace_image":  ungated,
	"file_mention_list":        ungated,
	"uploaded_image_preview":   ungated,
	"workspace_root_grants":    ungated,

	"sftp_request":    {anyAction: {gates: agents.GateSSH, shut: agents.ErrSFTPShut}},
	"tunnel_mutation": {anyAction: {gates: agents.GateTunnels, shut: agents.ErrTunnelsShut}},

	"git_request": rules{}.
		with(open, `status discover_repositories branches list_remote_branches log commit_details
			compare_commit_with_remote commit_diff diff clone_tasks open_system_file_location`).
		with(git, `clone clone_start clone_cancel clone_dismiss init switch_branch create_branch
			create_worktree stage stage_all unstage unstage_all discard discard_all add_to_gitignore commit
			fetch pull set_remote push delete_branch rename_branch remove_worktree stash_push stash_pop`),

	"terminal_request": rules{}.
		with(terminal, `create shell_options attach detach snapshot input resize`).
		with(either, `list close_project`).
		with(session, `rename close`).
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

// Check returns why r may not pass to an agent with these gates open.
// sessionGate is the gate of the terminal session that r names.
func Check(r Request, gates, sessionGate agents.Gates) error {
	if r.Arm == "" {
		return ErrNoArm
	}
	arm, ok := policy[r.Arm]
	if !ok {
		return ErrUnsupported
	}
	rule, ok := arm[anyAction]
	if !ok {
		if rule, ok = arm[r.Action]; !ok {
			return fmt.Errorf("unsupported %s action %.64q", r.Arm, r.Action)
		}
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
