package ports

import (
	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/previews"
	"github.com/patchbay/patchbay/domain/processes"
	"github.com/patchbay/patchbay/domain/producer"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/shells"
	"github.com/patchbay/patchbay/domain/tunnels"
)

// AgentReport is something that an agent tells its gateway unasked. One field is set.
type AgentReport struct {
	Status   *producer.Status
	Control  *producer.Control
	Resume   []producer.Resume
	Batch    *producer.Batch
	Queue    *promptqueue.Snapshot
	Settings []byte
	// Saved is a conversation after a change; Deleted is the id of one that is gone.
	Saved   *history.Conversation
	Deleted string

	Terminal  *shells.Event
	Activity  *files.Activity
	Tunnels   *previews.List
	Probes    map[string]tunnels.Health // by tunnel id
	Processes *processes.Table
}
