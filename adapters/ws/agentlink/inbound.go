package agentlink

import (
	"bytes"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/patchbay/patchbay/adapters/internal/bounded"
	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/terminals"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

// envelope is an agent's message, split but not decoded. Its slices last only until receive returns.
type envelope struct {
	id    string
	arm   wire.Field
	whole []byte
}

// payload is a copy of the arm's bytes, for viewers.
func (e envelope) payload() []byte { return bytes.Clone(e.arm.Value) }

type handler func(*session, envelope) error

// on makes a handler that decodes the arm first.
func on[T any, P interface {
	*T
	proto.Message
}](handle func(*session, envelope, P)) handler {
	return func(s *session, e envelope) error {
		message := P(new(T))
		if err := bounded.Unmarshal(e.arm.Value, message); err != nil {
			return err
		}
		handle(s, e, message)
		return nil
	}
}

// chat marks a handler whose traffic shows that the chat runtime is alive.
func chat(h handler) handler {
	return func(s *session, e envelope) error {
		s.chatted.Store(time.Now().UnixMilli())
		return h(s, e)
	}
}

// settings marks a handler that decodes JSON into a map, whose members count as fields.
func settings(h handler) handler {
	return func(s *session, e envelope) error {
		if bytes.Count(e.arm.Value, []byte(":")) > bounded.MaxFields {
			return bounded.ErrTooManyFields
		}
		return h(s, e)
	}
}

var (
	replyArms = (&pb.AgentEnvelope{}).ProtoReflect().Descriptor().Oneofs().ByName("payload").Fields()
	pongArm   = replyArms.ByName("pong").Number()
	shareArm  = replyArms.ByName("history_share_resolve_resp").Number()

	// handlers has the arms that the gateway reads. Any other answers a request, undecoded.
	handlers = byNumber(map[protoreflect.Name]handler{
		"chat_ingress_batch":    chat(on((*session).batch)),
		"chat_ingress_fragment": chat(on((*session).fragment)),
		"chat_ingress_resume":   chat(on((*session).resume)),
		"chat_control":          chat(on((*session).control)),
		"chat_event":            chat(on((*session).legacyEvent)),
		"chat_runtime_snapshot": chat(on((*session).legacySnapshot)),
		"runtime_status":        on((*session).runtimeStatus),
		"terminal_event":        on((*session).terminalEvent),
		"terminal_response":     on((*session).terminalResponse),
		"tunnel_desired":        on((*session).tunnelsDesired),
		"tunnel_probe_report":   on((*session).tunnelsProbed),
		"tunnel_frame":          on((*session).tunnelFrame),
		"history_sync":          on((*session).historySync),
		"settings_get_resp":     settings(on((*session).settingsResponse)),
		"history_share_get_resp": on(func(s *session, e envelope, m *pb.HistoryShareGetResponse) {
			s.answer(e, ports.Reply{ShareToken: strings.TrimSpace(m.Share.GetToken())})
		}),
		"history_share_set_resp": on(func(s *session, e envelope, m *pb.HistoryShareSetResponse) {
			s.answer(e, ports.Reply{ShareToken: strings.TrimSpace(m.Share.GetToken())})
		}),
		"settings_sync": settings(on(func(s *session, _ envelope, m *pb.SettingsSyncEvent) {
			s.Mirror.Settings(s.agent, m.SettingsJson)
		})),
		"sftp_event": on(func(s *session, e envelope, _ *pb.SftpEvent) {
			s.Mirror.Transfer(s.agent, e.payload())
		}),
		"chat_queue_event": on(func(s *session, e envelope, m *pb.ChatQueueEvent) {
			s.Mirror.Queue(s.agent, strings.TrimSpace(m.ConversationId), m.Revision, e.payload())
		}),
		"managed_process_snapshot": on(func(s *session, e envelope, m *pb.ManagedProcessSnapshot) {
			s.Mirror.Processes(s.agent, m.Revision, e.payload())
		}),
		"workspace_activity": on(func(s *session, e envelope, m *pb.WorkspaceActivityEvent) {
			s.Workspace.Activity(s.agent, strings.TrimSpace(m.Workdir), e.payload())
		}),
	})
)

func byNumber(byName map[protoreflect.Name]handler) map[protowire.Number]handler {
	numbered := map[protowire.Number]handler{}
	for name, h := range byName {
		numbered[replyArms.ByName(name).Number()] = h
	}
	return numbered
}

func (s *session) receive(message []byte) error {
	whole, err := wire.Last(message, wire.Carried)
	if err != nil || whole == nil {
		return err // a repeated hello or an empty frame is ignored
	}
	e := envelope{whole: whole}
	err = wire.Scan(whole, func(f wire.Field) {
		if f.Number == wire.RequestID {
			e.id = strings.TrimSpace(string(f.Value))
		} else if replyArms.ByNumber(f.Number) != nil {
			e.arm = f
		}
	})
	if err != nil || !utf8.ValidString(e.id) {
		return wire.ErrMalformed
	}
	if handle := handlers[e.arm.Number]; handle != nil {
		return handle(s, e)
	}
	s.answer(e, ports.Reply{Pong: e.arm.Number == pongArm, IsShare: e.arm.Number == shareArm})
	return nil
}

// answer passes a reply on with its bytes as they came, less the gateway's own request id.
func (s *session) answer(e envelope, reply ports.Reply) {
	_ = wire.Scan(e.whole, func(f wire.Field) { // receive has scanned it
		if f.Number != wire.RequestID && replyArms.ByNumber(f.Number) == nil {
			reply.Envelope = append(reply.Envelope, f.Whole...)
		}
	})
	reply.Envelope = append(reply.Envelope, e.arm.Whole...)
	s.Presence.Answer(s.link, e.id, reply)
}

func (s *session) terminalEvent(e envelope, m *pb.TerminalEvent) {
	s.Mirror.Terminal(s.agent, terminals.Event{
		Kind: strings.TrimSpace(m.Kind), SessionID: strings.TrimSpace(m.SessionId),
		Project: strings.TrimSpace(m.ProjectPathKey), Session: terminalSession(m.Session),
	}, e.payload())
}

func (s *session) terminalResponse(e envelope, m *pb.TerminalResponse) {
	reply := &terminals.Reply{Session: terminalSession(m.Session)}
	for _, each := range m.Sessions {
		reply.Sessions = append(reply.Sessions, *terminalSession(each))
	}
	s.answer(e, ports.Reply{Terminal: reply})
}

func (s *session) settingsResponse(e envelope, m *pb.SettingsGetResponse) {
	if m.SettingsJson != "" {
		m.SettingsJson = agents.PublicSettings(m.SettingsJson)
	}
	e.arm.Whole = wire.Append(nil, e.arm.Number, wire.Marshal(m))
	s.answer(e, ports.Reply{})
}

func terminalSession(m *pb.TerminalSession) *terminals.Session {
	if m == nil {
		return nil
	}
	return &terminals.Session{
		ID: strings.TrimSpace(m.Id), Project: strings.TrimSpace(m.ProjectPathKey),
		SSH: strings.TrimSpace(m.Kind) == "ssh", CreatedAt: m.CreatedAt, Encoded: wire.Marshal(m),
	}
}
