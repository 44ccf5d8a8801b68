package browserlink

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/patchbay/patchbay/adapters/internal/bounded"
	"github.com/patchbay/patchbay/adapters/internal/throttle"
	"github.com/patchbay/patchbay/adapters/ws/internal/convert"
	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

const maxRequestIDBytes = 512

// Refusals, in the words that stock clients show.
var (
	errSecondHello   = errors.New("already authenticated")
	errNoPayload     = errors.New("frame payload is required")
	errDirectory     = errors.New("agent directory unavailable")
	errRequestIDSize = fmt.Errorf("request id must not exceed %d bytes", maxRequestIDBytes)
)

func (v *viewer) receive(message []byte) error {
	frame := new(pb.WebClientFrame)
	if err := bounded.Unmarshal(message, frame); err != nil {
		return err
	}
	id := strings.TrimSpace(frame.RequestId)
	var err error
	switch {
	case !v.frames.Allow():
		err = throttle.ErrRate
	case len(id) > maxRequestIDBytes:
		err = errRequestIDSize
	default:
		err = v.dispatch(id, frame, message)
	}
	if len(id) > maxRequestIDBytes {
		id = ""
	}
	if v.outbox.fail(id, err); v.frames.Flooding() {
		v.outbox.Close(ports.CloseFlooding)
	}
	return nil
}

// dispatch serves one frame. An error is the frame's answer.
func (v *viewer) dispatch(id string, frame *pb.WebClientFrame, message []byte) error {
	if frame.GetPong() != nil {
		return nil
	}
	v.usage.BrowserRequests.Add(1)
	if err := checkScope(v.grant, frame); err != nil {
		return err
	}
	switch frame.Payload.(type) {
	case *pb.WebClientFrame_Hello:
		return errSecondHello
	case *pb.WebClientFrame_AgentList:
		return v.listAgents(id)
	case *pb.WebClientFrame_InboxWatch:
		v.watchInbox(id)
		return nil
	case *pb.WebClientFrame_ChatActivities:
		activities := credentials.Visible(v.grant, v.Chat.Activities(), func(m *ports.Message) agents.ID { return m.Agent })
		v.outbox.reply(socket.Data, ports.Caller{RequestID: id}, activitiesFrame(activities))
		return nil
	}
	agent, err := agents.ParseID(frame.AgentId)
	if err != nil {
		return err
	}
	if !v.grant.Reaches(agent) {
		return credentials.ErrOutOfReach
	}
	return v.dispatchTargeted(ports.Caller{Viewer: v.outbox, RequestID: id, Agent: agent, Grant: v.grant}, frame, message)
}

func (v *viewer) dispatchTargeted(from ports.Caller, frame *pb.WebClientFrame, message []byte) error {
	switch p := frame.Payload.(type) {
	case *pb.WebClientFrame_StatusGet:
		status := v.Presence.Status(from.Agent)
		from.Agent = status.Agent
		v.outbox.reply(socket.Data, from, statusFrame(status))
	case *pb.WebClientFrame_AgentRequest:
		return v.relay(from, p.AgentRequest, message)
	case *pb.WebClientFrame_ChatPrepare:
		return v.prepare(from)
	case *pb.WebClientFrame_ChatCommand:
		if strings.TrimSpace(p.ChatCommand.Type) == runs.TypeCancel {
			return v.cancel(from, p.ChatCommand)
		}
		return v.submit(from, p.ChatCommand)
	case *pb.WebClientFrame_ChatSubscribe:
		conversation, err := runs.ParseConversationID(p.ChatSubscribe.ConversationId)
		if err != nil {
			return err
		}
		cursor := subscriptions.Cursor{Epoch: strings.TrimSpace(p.ChatSubscribe.StreamEpoch), AfterSeq: p.ChatSubscribe.AfterSeq, Packed: p.ChatSubscribe.AcceptPacked}
		return v.Chat.Subscribe(from, conversation, cursor)
	case *pb.WebClientFrame_ChatUnsubscribe:
		conversation, err := runs.ParseConversationID(p.ChatUnsubscribe.ConversationId)
		if err != nil {
			return err
		}
		v.Chat.Unsubscribe(from, conversation)
		v.acknowledge(from)
	case *pb.WebClientFrame_ChatWithdraw:
		return v.withdraw(from, p.ChatWithdraw)
	case *pb.WebClientFrame_InboxSeen:
		v.Inbox.Seen(from.Agent, runs.Seen{RunID: strings.TrimSpace(p.InboxSeen.RunId), News: p.InboxSeen.News})
		v.acknowledge(from)
	case *pb.WebClientFrame_WorkspaceSubscribe:
		if err := v.Workspace.Subscribe(from, strings.TrimSpace(p.WorkspaceSubscribe.Workdir)); err != nil {
			return err
		}
		v.acknowledge(from)
	case *pb.WebClientFrame_WorkspaceUnsubscribe:
		v.Workspace.Unsubscribe(from, strings.TrimSpace(p.WorkspaceUnsubscribe.Workdir))
		v.acknowledge(from)
	default:
		return errNoPayload
	}
	return nil
}

func (v *viewer) acknowledge(to ports.Caller) {
	v.outbox.reply(socket.Data, to, ackFrame())
}

// ask serves a request beside the reader, and answers with work's frame or error.
func (v *viewer) ask(b budget, class socket.Class, from ports.Caller, work func() (*pb.WebServerFrame, error)) error {
	if err := v.calls.begin(b, from.RequestID); err != nil {
		return err
	}
	go func() {
		frame, err := work()
		v.calls.finish(b, from.RequestID, func() {
			if v.outbox.fail(from.RequestID, err); err == nil && frame != nil {
				v.outbox.reply(class, from, frame)
			}
		})
	}()
	return nil
}

func (v *viewer) listAgents(id string) error {
	return v.ask(directoryBudget, socket.Data, ports.Caller{RequestID: id}, func() (*pb.WebServerFrame, error) {
		statuses, err := v.Directory.Agents(v.ctx)
		if err != nil {
			if v.ctx.Err() == nil {
				v.log.Error("cannot read the agent directory", "error", err)
			}
			return nil, errDirectory
		}
		return agentListFrame(credentials.Visible(v.grant, statuses, func(s agents.Status) agents.ID { return s.Agent })), nil
	})
}

func (v *viewer) prepare(from ports.Caller) error {
	return v.ask(chatBudget, socket.Control, from, func() (*pb.WebServerFrame, error) {
		status, err := v.Chat.Prepare(v.ctx, from.Agent)
		return statusFrame(status), err
	})
}

func (v *viewer) submit(from ports.Caller, command *pb.ChatCommandRequest) error {
	return v.ask(chatBudget, socket.Control, from, func() (*pb.WebServerFrame, error) {
		// A prompt that has arrived goes through even if its tab closes.
		return nil, v.Chat.Submit(context.WithoutCancel(v.ctx), from, convert.CommandFrom(command))
	})
}

func (v *viewer) cancel(from ports.Caller, command *pb.ChatCommandRequest) error {
	conversation, err := runs.ParseConversationID(command.GetCancel().GetConversationId())
	if err != nil {
		return err
	}
	return v.ask(cancelBudget, socket.Control, from, func() (*pb.WebServerFrame, error) {
		runID, err := v.Chat.Cancel(from.Agent, conversation, strings.TrimSpace(command.GetCancel().GetRunId()))
		result := &pb.ChatCancelResult{Ok: true, RunId: runID, ConversationId: conversation}
		return &pb.WebServerFrame{Payload: &pb.WebServerFrame_ChatCancelled{ChatCancelled: result}}, err
	})
}
