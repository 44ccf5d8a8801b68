package uplink

import (
	"strings"

	"github.com/patchbay/patchbay/domain/processes"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/proto/pb"
)

// Processes serves the commands that engines have left running.
type Processes interface {
	Table() processes.Table
	Stop(id string) (wasRunning bool, err error)
	Log(id string, maxBytes int) (log processes.Log, path string, err error)
	Clear(id string) error
}

func (c *connection) manageProcess(request *pb.ManagedProcessRequest) (_ *pb.AgentEnvelope, err error) {
	id := strings.TrimSpace(request.GetProcessId())
	response := &pb.ManagedProcessResponse{Action: strings.TrimSpace(request.GetAction())}
	switch response.Action {
	case "snapshot":
	case "stop":
		response.Stopped, err = c.agent.Processes.Stop(id)
	case "read_log":
		var log processes.Log
		log, response.LogPath, err = c.agent.Processes.Log(id, int(request.GetMaxBytes()))
		response.LogContent, response.LogTruncated, response.LogPath = log.Text, log.Cut, validText(response.LogPath)
	case "clear":
		err = c.agent.Processes.Clear(id)
	default:
		err = refusal.New(refusal.Unsupported, "this agent does not support the process action %.40q", response.Action)
	}
	response.Snapshot = encodeProcesses(c.agent.Processes.Table())
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ManagedProcessResponse{ManagedProcessResponse: response}}, err
}

func encodeProcesses(table processes.Table) *pb.ManagedProcessSnapshot {
	snapshot := &pb.ManagedProcessSnapshot{Revision: table.Revision}
	for _, p := range table.Processes {
		record := &pb.ManagedProcessRecord{
			Id: p.ID, Command: validText(p.Command), Cwd: validText(p.Workdir), Pid: uint32(p.PID), LogPath: validText(p.LogPath),
			StartedAt: p.StartedAt.UnixMilli(), Running: p.Running(),
		}
		if !p.Running() {
			record.FinishedAt = new(p.FinishedAt.UnixMilli())
		}
		if p.ExitCode != nil {
			record.ExitCode = new(int32(*p.ExitCode))
		}
		snapshot.Processes = append(snapshot.Processes, record)
	}
	return snapshot
}
