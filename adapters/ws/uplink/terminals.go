package uplink

import (
	"context"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/shells"
	"github.com/patchbay/patchbay/proto/pb"
)

// Terminals runs terminal sessions. Each method checks the gate.
type Terminals interface {
	Allowed() error
	Options() ([]shells.Option, error)
	List(project string) ([]shells.Session, error)
	Create(spec shells.Spec) (shells.Session, error)
	Rename(ref shells.Ref, title string) (shells.Session, error)
	Close(ref shells.Ref) (shells.Session, error)
	CloseProject(project string) ([]shells.Session, error)

	Snapshot(ref shells.Ref, maxBytes int) (shells.Output, error)
	Input(ref shells.Ref, data []byte) error
	Resize(ref shells.Ref, size shells.Size) error
	Connect()
	Next(ctx context.Context) ([]shells.Output, error)
}

func (c *connection) controlTerminal(request *pb.TerminalRequest) (*pb.AgentEnvelope, error) {
	trim, terminals := strings.TrimSpace, c.agent.Terminals
	ref := shells.Ref{ID: trim(request.GetSessionId()), Project: request.GetProjectPathKey()}
	response := &pb.TerminalResponse{Action: trim(request.GetAction())}
	var one shells.Session
	var many []shells.Session
	var options []shells.Option
	var err error
	switch response.Action {
	case "shell_options":
		options, err = terminals.Options()
	case "list":
		many, err = terminals.List(ref.Project)
	case "create":
		one, err = terminals.Create(shells.Spec{
			Project: ref.Project, Workdir: trim(request.GetCwd()), Shell: trim(request.GetShell()), Title: trim(request.GetTitle()),
			Size: shells.Size{Cols: int(request.GetCols()), Rows: int(request.GetRows())},
		})
	case "rename":
		one, err = terminals.Rename(ref, request.GetTitle())
	case "close":
		one, err = terminals.Close(ref)
	case "close_project":
		many, err = terminals.CloseProject(ref.Project)
	default:
		err = refusal.New(refusal.Unsupported, "this agent does not support the terminal action %.40q", response.Action)
	}
	if one.ID != "" {
		response.Session = encodeSession(one)
	}
	for _, session := range many {
		response.Sessions = append(response.Sessions, encodeSession(session))
	}
	for _, option := range options {
		response.DefaultShell = options[0].ID
		response.ShellOptions = append(response.ShellOptions, &pb.TerminalShellOption{Id: option.ID, Label: option.Label, Command: option.Command})
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_TerminalResponse{TerminalResponse: response}}, err
}

func encodeSession(s shells.Session) *pb.TerminalSession {
	ms := func(t time.Time) uint64 { return uint64(max(0, t.UnixMilli())) }
	return &pb.TerminalSession{
		Id: s.ID, Kind: "local", ProjectPathKey: s.Project, Cwd: validText(s.Workdir), Shell: s.Shell, Title: s.Title,
		Pid: uint32(s.PID), Cols: uint32(s.Size.Cols), Rows: uint32(s.Size.Rows),
		CreatedAt: ms(s.CreatedAt), UpdatedAt: ms(s.UpdatedAt), FinishedAt: ms(s.FinishedAt),
		Running: s.FinishedAt.IsZero(), ExitCode: int32(s.ExitCode),
	}
}

func encodeTerminalEvent(event shells.Event) *pb.TerminalEvent {
	return &pb.TerminalEvent{Kind: string(event.Kind), SessionId: event.Session.ID, ProjectPathKey: event.Session.Project, Session: encodeSession(event.Session)}
}
