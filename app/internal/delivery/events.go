package delivery

import (
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/terminals"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

var noticeEvents = map[ports.NoticeKind]string{
	ports.NoticeHistory:   "history_event",
	ports.NoticeTerminal:  "terminal_event",
	ports.NoticeTransfer:  "sftp_event",
	ports.NoticeQueue:     "chat_queue_event",
	ports.NoticeProcesses: "process_state",
}

// eventOf names a broadcast as the rules of package routing do.
func eventOf(m *ports.Message) string {
	switch body := m.Body.(type) {
	case agents.Status:
		return "status"
	case runs.Activity:
		return "chat_activity"
	case runs.Entry:
		return "inbox_entry"
	case ports.Settings:
		return "settings_event"
	case terminals.Session:
		return "terminal_event"
	case tunnels.State:
		return "tunnel_state"
	case ports.Notice:
		return noticeEvents[body.Kind]
	}
	return ""
}

func admits(grant credentials.Grant, m *ports.Message) bool {
	return routing.Admits(routing.Operator, grant, eventOf(m), m.Agent)
}

// admitted is the part of a snapshot that a viewer may see, without nesting.
func admitted(grant credentials.Grant, snapshot ports.Snapshot) (visible ports.Snapshot) {
	for _, m := range snapshot {
		if nested, ok := m.Body.(ports.Snapshot); ok {
			visible = append(visible, admitted(grant, nested)...)
		} else if admits(grant, m) {
			visible = append(visible, m)
		}
	}
	return visible
}
