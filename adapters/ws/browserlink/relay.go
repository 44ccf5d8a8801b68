package browserlink

import (
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/relay"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

var (
	errNoRequestID = errors.New("request id is required")
	errManyArms    = errors.New("agent_request must have exactly one payload")

	agentRequestField  = wire.Number(&pb.WebClientFrame{}, "agent_request")
	agentResponseField = wire.Number(&pb.WebServerFrame{}, "agent_response")
	requestArms        = (&pb.GatewayEnvelope{}).ProtoReflect().Descriptor().Oneofs().ByName("payload")
)

func (v *viewer) relay(from ports.Caller, decoded *pb.GatewayEnvelope, message []byte) error {
	if from.RequestID == "" {
		return errNoRequestID
	}
	request := policyRequest(decoded)
	envelope, err := outboundEnvelope(decoded, message)
	if err != nil {
		return err
	}
	if err := v.calls.begin(relayBudget, from.RequestID); err != nil {
		return err
	}
	v.Relay.Forward(v.ctx, from, request, envelope, func(reply ports.Reply, err error) {
		v.calls.finish(relayBudget, from.RequestID, func() {
			if v.outbox.fail(from.RequestID, err); err == nil {
				_ = v.outbox.answer(from.RequestID, responseFrame(from, reply))
			}
		})
	})
	return nil
}

// outboundEnvelope copies the request's own bytes, without its id. The policy
// judges the decoded form, so bytes that could decode two ways are refused.
func outboundEnvelope(decoded *pb.GatewayEnvelope, message []byte) (out []byte, err error) {
	var arm wire.Field
	arms := 0
	err = wire.Scan(message, func(outer wire.Field) {
		if outer.Number != agentRequestField {
			return
		}
		_ = wire.Scan(outer.Value, func(f wire.Field) { // it has been decoded
			switch {
			case requestArms.Fields().ByNumber(f.Number) != nil:
				arm = f
				arms++
			case f.Number != wire.RequestID && f.Number != wire.Timestamp:
				out = append(out, f.Whole...)
			}
		})
	})
	if err != nil || arms == 0 {
		return nil, err
	}
	if arms > 1 {
		return nil, errManyArms
	}
	timestamp := decoded.Timestamp
	if timestamp == 0 {
		timestamp = time.Now().Unix()
	}
	out = protowire.AppendVarint(protowire.AppendTag(out, wire.Timestamp, protowire.VarintType), uint64(timestamp))
	if list := decoded.GetHistoryList(); list != nil {
		list.Page, list.PageSize = relay.HistoryPage(list.Page, list.PageSize)
		return wire.Append(out, arm.Number, wire.Marshal(list)), nil
	}
	// The last arm wins, so an unknown field cannot be a newer agent's arm in disguise.
	return append(out, arm.Whole...), nil
}

func policyRequest(e *pb.GatewayEnvelope) (r relay.Request) {
	if arm := e.ProtoReflect().WhichOneof(requestArms); arm != nil {
		r.Arm = string(arm.Name())
	}
	switch p := e.Payload.(type) {
	case *pb.GatewayEnvelope_GitRequest:
		r.Action = p.GitRequest.Action
	case *pb.GatewayEnvelope_EngineRequest:
		r.Action = p.EngineRequest.Action
	case *pb.GatewayEnvelope_ChatQueue:
		r.Action = p.ChatQueue.Action
	case *pb.GatewayEnvelope_TerminalRequest:
		t := p.TerminalRequest
		r.Action, r.SessionID, r.Project = t.Action, strings.TrimSpace(t.SessionId), strings.TrimSpace(t.ProjectPathKey)
	case *pb.GatewayEnvelope_ManagedProcessRequest:
		r.Action, r.Fields = p.ManagedProcessRequest.Action, relay.Process{ID: p.ManagedProcessRequest.ProcessId}
	case *pb.GatewayEnvelope_ChatFileOpen:
		f := p.ChatFileOpen
		r.Fields = relay.FileLink{Conversation: f.ConversationId, Workdir: f.Workdir, Path: f.Path, Source: f.Source, Line: f.Line, EndLine: f.EndLine, Column: f.Column}
	case *pb.GatewayEnvelope_WorkspaceRootGrants:
		grants := relay.RootGrants{ProjectID: p.WorkspaceRootGrants.ProjectId, ProjectPath: p.WorkspaceRootGrants.ProjectPath}
		for _, g := range p.WorkspaceRootGrants.Grants {
			grants.Grants = append(grants.Grants, relay.RootGrant{ID: g.Id, Alias: g.Alias, DisplayPath: g.DisplayPath, Access: g.Access})
		}
		r.Action, r.Fields = p.WorkspaceRootGrants.Action, grants
	case *pb.GatewayEnvelope_Checkpoint:
		checkpoint := relay.Checkpoint{Conversation: p.Checkpoint.ConversationId, TurnSeq: p.Checkpoint.TurnSeq, Roots: p.Checkpoint.AuthorizedRoots}
		for _, e := range p.Checkpoint.Expected {
			checkpoint.Expected = append(checkpoint.Expected, relay.Expectation{Key: e.Key, Hash: e.CurrentHash})
		}
		r.Action, r.Fields = p.Checkpoint.Action, checkpoint
	}
	r.Action = strings.TrimSpace(r.Action)
	return r
}

// responseFrame wraps the agent's bytes, with the viewer's own id in both frame and envelope.
func responseFrame(to ports.Caller, reply ports.Reply) socket.Frame {
	body := reply.Envelope
	if len(reply.HiddenSessions) > 0 {
		body = withoutSessions(body, reply.HiddenSessions)
	}
	id := wire.Append(nil, wire.RequestID, to.RequestID)
	head := wire.Append(slices.Clone(id), agentIDField, string(to.Agent))
	head = append(wire.AppendPrefix(head, agentResponseField, len(id)+len(body)), id...)
	return socket.Frame{Class: socket.Data, Head: append(wire.AppendHeader(nil, len(head)+len(body)), head...), Body: body}
}

func withoutSessions(envelope []byte, hidden []string) []byte {
	decoded := new(pb.AgentEnvelope)
	_ = proto.Unmarshal(envelope, decoded) // the agent link has decoded it before
	if response := decoded.GetTerminalResponse(); response != nil {
		response.Sessions = slices.DeleteFunc(response.Sessions, func(s *pb.TerminalSession) bool {
			return slices.Contains(hidden, strings.TrimSpace(s.Id))
		})
	}
	return wire.Marshal(decoded)
}
