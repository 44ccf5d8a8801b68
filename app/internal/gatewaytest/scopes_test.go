package gatewaytest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/patchbay/patchbay/adapters/httpapi"
	"github.com/patchbay/patchbay/proto/pb"
)

// These tables say a second time who may do what. Each is held against the product's own
// list of arms, methods or routes, so a new one fails here until someone has given it a rule.

// What a request can need besides a scope.
const (
	anyToken = "any token"
	noToken  = "no token"
	nobody   = "nobody"
	nodeRole = "role node"
)

var everyScope = []string{"read", "write", "approvals", "terminal", "admin"}

// rules takes, for each need, the requests that have it, apart by white space.
func rules(byNeed map[string]string) map[string]string {
	needs := map[string]string{}
	for need, requests := range byNeed {
		for request := range strings.FieldsSeq(requests) {
			needs[request] = need
		}
	}
	return needs
}

func allows(scope, need string) bool {
	return need == anyToken || need == noToken || scope == need || scope == "write" && need == "read" || scope == "admin" && slices.Contains(everyScope, need)
}

// covers fails unless the rules name exactly what exists. A rule's name may go on after a #.
func covers(t *testing.T, needs map[string]string, existing []string) {
	t.Helper()
	ruled := map[string]bool{}
	for request := range needs {
		name, _, _ := strings.Cut(request, "#")
		if ruled[name] = true; !slices.Contains(existing, name) {
			t.Errorf("%s has a rule here, but does not exist", name)
		}
	}
	for _, name := range existing {
		if !ruled[name] {
			t.Errorf("%s has no rule here: decide which scope it needs", name)
		}
	}
}

func armsOf(m proto.Message) (names []string) {
	arms := m.ProtoReflect().Descriptor().Oneofs().ByName("payload").Fields()
	for i := range arms.Len() {
		names = append(names, string(arms.Get(i).Name()))
	}
	return names
}

func armOf(m proto.Message) protoreflect.Name {
	return m.ProtoReflect().WhichOneof(m.ProtoReflect().Descriptor().Oneofs().ByName("payload")).Name()
}

var browserRules = rules(map[string]string{
	anyToken: `hello pong agent_request`,
	"read":   `status_get agent_list chat_activities chat_subscribe chat_unsubscribe inbox_watch`,
	"write":  `chat_prepare chat_command workspace_subscribe workspace_unsubscribe inbox_seen chat_withdraw`,
})

func TestEveryBrowserArmNeedsItsScopeAndAgent(t *testing.T) {
	t.Parallel()
	covers(t, browserRules, armsOf(&pb.WebClientFrame{}))
	g := startGateway(t)
	g.Agent("mine")
	for _, scope := range everyScope {
		v := g.ViewerWith(g.Token(scope).Secret)
		for arm, need := range browserRules {
			if arm == "pong" { // it has no answer
				continue
			}
			refusal := v.Ask("desk", "%s{}", arm).GetLocalError().GetMessage()
			if lacks(t, refusal, "no access rule"); allows(scope, need) {
				lacks(t, refusal, "missing scope")
			} else {
				equal(t, arm+" with "+scope, refusal, "missing scope: "+need)
			}
		}
	}
	limited := g.ViewerWith(g.Token("admin", `"agents":["mine"]`).Secret)
	for arm := range browserRules {
		if !slices.Contains([]string{"hello", "pong", "agent_list", "chat_activities", "inbox_watch"}, arm) {
			limited.Refused(outOfReach, "desk", "%s{}", arm)
		}
	}
}

// relayRules has an arm's action after a #.
var relayRules = rules(map[string]string{
	"read": `history_list history_get history_prefix history_workdirs history_search chat_queue#get`,
	"write": `history_rename history_delete history_pin history_set_cwd history_share_get history_share_set history_branch
		trajectory_fetch chat_file_open checkpoint provider_list provider_usage settings_get memory_manage
		skill_files_list skill_metadata_read skill_text_read file_mention_list uploaded_image_preview
		fs_roots fs_list_dirs fs_create_project_folder fs_list fs_write_text fs_create_dir fs_rename fs_delete
		fs_read_editable_text fs_read_workspace_image git_request#status git_request#diff git_request#push
		chat_queue#get_item chat_queue#run_now chat_queue#move chat_queue#remove chat_queue#compact_now
		engine_request#describe engine_request#sessions engine_request#open_session
		chat_queue#edit_begin chat_queue#edit_commit chat_queue#edit_cancel`,
	"approvals": `chat_queue#tool_approval chat_queue#tool_answer chat_queue#plan_decision`,
	"terminal": `terminal_request#create terminal_request#list terminal_request#snapshot terminal_request#create_ssh
		engine_request#definitions engine_request#define engine_request#undefine
		sftp_request tunnel_mutation managed_process_request#snapshot`,
	"admin": `provider_models settings_update settings_reset_ssh_known_host workspace_root_grants skill_manage cron_manage
		engine_request#test chat_queue#GET chat_queue#newer_action`,
	nobody: `chat_command ping upload_readable_files import_directory history_share_resolve chat_ingress_ack
		tunnel_state tunnel_frame workspace_watch git_request#gc engine_request#exec terminal_request#exec`,
})

func TestEveryRequestToAnAgentNeedsItsScope(t *testing.T) {
	t.Parallel()
	covers(t, relayRules, armsOf(&pb.GatewayEnvelope{}))
	// The gateway checks these arms' content.
	content := map[string]string{
		"chat_file_open":        `conversation_id:"c" workdir:"/w" path:"p" source:"relative"`,
		"checkpoint":            `action:"list" conversation_id:"c"`,
		"workspace_root_grants": `action:"list" project_id:"p" project_path:"/p"`,
	}
	g := startGateway(t)
	desk := g.Agent("desk")
	desk.Open("Terminal", "SshTerminal", "Git", "Tunnels")
	desk.Serve(acceptAll)
	for _, scope := range everyScope {
		v := g.ViewerWith(g.Token(scope).Secret)
		for request, need := range relayRules {
			arm, action, hasAction := strings.Cut(request, "#")
			if hasAction {
				content[arm] = fmt.Sprintf("action:%q", action)
			}
			switch reply := v.Ask("desk", `agent_request{%s{%s}}`, arm, content[arm]); {
			case allows(scope, need):
				equal(t, fmt.Sprint(request, " with ", scope, " got ", reply), armOf(reply), "agent_response")
			case need == nobody:
				contains(t, reply.GetLocalError().GetMessage(), "unsupported")
			default:
				equal(t, request+" with "+scope, reply.GetLocalError().GetMessage(), "missing scope: "+need)
			}
		}
	}
}

// pushRules has the arms that a viewer is sent unasked. Any other follows from a request, and has the scope of that.
var pushRules = rules(map[string]string{
	"read":     `status chat_activity history_event chat_queue_event`,
	"write":    `settings_event`,
	"terminal": `terminal_event sftp_event process_state tunnel_state`,
	nobody: `hello ping local_error ack agent_response agent_list workspace_activity chat_subscribed chat_subscription_reset
		chat_event chat_activities chat_accepted chat_command_update chat_cancelled inbox_listing inbox_entry`,
})

// pushEverything makes each kind of push but a status and a run's activity.
func (a *agent) pushEverything() {
	a.t.Helper()
	a.Open("Terminal", "SshTerminal", "Tunnels")
	a.desire(tunnelSpec("site", ""))
	for _, push := range []string{
		`history_sync{kind:"upsert" conversation_id:"d"}`, `chat_queue_event{conversation_id:"c"}`, `workspace_activity{workdir:"/w"}`,
		`terminal_event{kind:"created" session{id:"s"}}`, `sftp_event{kind:"progress"}`, `managed_process_snapshot{revision:1}`,
	} {
		a.Send("%s", push)
	}
}

func TestEveryPushNeedsItsScope(t *testing.T) {
	t.Parallel()
	covers(t, pushRules, armsOf(&pb.WebServerFrame{}))
	g := startGateway(t)
	early := map[string]*viewer{}
	for _, scope := range everyScope {
		early[scope] = g.ViewerWith(g.Token(scope).Secret)
	}
	desk := g.Agent("desk")
	desk.pushEverything()
	desk.Run("run", "c").Stored(token("hi"))

	pushed := func(v *viewer) map[string]bool {
		// Each scope allows one of these, whose answer waits its turn among the pushes.
		v.Ask("desk", `agent_request{history_list{}}`)
		v.Ask("desk", `agent_request{managed_process_request{action:"snapshot"}}`)
		v.Ask("desk", `agent_request{chat_queue{action:"tool_answer"}}`)
		arms := map[string]bool{}
		for _, frame := range v.Arrived(``) {
			arms[string(armOf(frame))] = true
		}
		return arms
	}
	desk.Serve(acceptAll)
	for scope, v := range early {
		live, snapshot := pushed(v), pushed(g.ViewerWith(g.Token(scope).Secret))
		for arm, need := range pushRules {
			equal(t, arm+" reaches "+scope, live[arm], allows(scope, need))
			equal(t, arm+" is in the snapshot against the rule for "+scope, snapshot[arm] && !allows(scope, need), false)
		}
	}
}

func TestTerminalAndAgentLinksAreGuardedByTheirHello(t *testing.T) {
	t.Parallel()
	// A new arm here needs a rule only if the hello's does not suit it.
	equal(t, "arms of the terminal link", armsOf(&pb.TerminalClientFrame{}), []string{"hello", "frame"})
	equal(t, "arms of the agent link", armsOf(&pb.AgentClientFrame{}), []string{"hello", "envelope"})
	g, desk, host := terminalRig(t)
	for _, scope := range everyScope {
		secret := g.Token(scope).Secret
		g.DialAgent("desk", secret, reliable).refused("unauthorized")
		g.DialTerminal(asAgent, "desk", secret).refused("unauthorized")
		for _, role := range []pb.ClientRole{asBrowser, 0} {
			l := g.DialTerminal(role, "desk", secret)
			l.Send(`kind:"attach" session_id:"s" stream_id:%q`, scope)
			if allows(scope, "terminal") {
				host.Next(`kind:"attach" stream_id:%q`, scope)
			} else {
				l.refused("missing scope: terminal")
			}
		}
	}
	desk.Settle()
}

var methodRules = rules(map[string]string{
	anyToken: `health`,
	nodeRole: `node.event`,
	"read": `status agents.list models.list commands.list chat.history sessions.list sessions.subscribe sessions.unsubscribe
		sessions.messages.subscribe sessions.messages.unsubscribe`,
	"write": `chat.send agent chat.abort`,
	"admin": `sessions.patch`,
})

func TestEveryJSONMethodNeedsItsScopeRoleAndAgent(t *testing.T) {
	t.Parallel()
	g, _ := jsonRig(t)
	node := g.Script(asNode, asAdmin)
	covers(t, methodRules, node.Hello.Payload.Features.Methods)
	const params = `"agentId":"desk","key":"c","sessionKey":"c","message":"hi","idempotencyKey":"k","runId":"none",` +
		`"event":"chat.subscribe","payload":{"sessionKey":"agent:desk:c"}`
	for _, scope := range everyScope {
		s := g.ScriptWith(g.Token(scope).Secret, asAdmin)
		for method, need := range methodRules {
			switch reply := s.Ask(method, params); {
			case allows(scope, need):
				reply.Has(``)
			case need == nodeRole:
				reply.Invalid("unauthorized role: operator")
			default:
				reply.Invalid("missing scope: operator." + need)
			}
		}
	}

	g.Archivist("mine")
	secret := g.Token("admin", `"agents":["mine"]`).Secret
	limited := g.ScriptWith(secret, asAdmin)
	namesNoAgent := strings.Fields(`health status agents.list models.list commands.list sessions.subscribe sessions.unsubscribe`)
	for method, need := range methodRules {
		if reply := node.Ask(method, params); need == anyToken || need == nodeRole {
			reply.Has(``)
		} else {
			reply.Invalid("unauthorized role: node")
		}
		switch {
		case need == nodeRole:
			g.ScriptWith(secret, asNode).Ask(method, params).Invalid("unknown agent: desk")
		case slices.Contains(namesNoAgent, method):
			lacks(t, limited.Ask(method, params).Has(``).text, "desk")
		default:
			limited.Ask(method, params).Invalid("unknown agent: desk")
		}
	}
}

// routeRules has a route's method before its path. The links take their token in their first frame.
var routeRules = rules(map[string]string{
	noToken: `GET/healthz GET/readyz GET/ws/v2 GET/ws/v2/agent GET/ws/v2/terminal GET/ws/v2/stt GET/ws/openclaw GET/image-proxy
		GET/api/admission GET/api/public/history-shares GET/api/public/history-shares/:token POST/api/public/pair ANY/*`,
	anyToken: `ANY/api/*`,
	"read": `GET/api/status GET/api/v2/stt/settings DELETE/api/device
		GET/api/push/key PUT/api/push/subscription DELETE/api/push/subscription POST/api/push/test`,
	"write": `POST/api/files/import POST/api/files/import-directory`,
	"admin": `GET/metrics GET/api/agents POST/api/agents/:id/token PATCH/api/agents/:id DELETE/api/agents/:id
		GET/api/tokens POST/api/tokens DELETE/api/tokens/:id POST/api/pairings PUT/api/v2/stt/settings POST/api/v2/stt/settings/test`,
})

// ruleFor names a route as routeRules does. HEAD and a trailing slash must make no difference.
func ruleFor(r *echo.Route) string {
	if strings.HasSuffix(r.Path, "*") {
		return "ANY" + r.Path
	}
	return strings.Replace(r.Method, http.MethodHead, http.MethodGet, 1) + strings.TrimSuffix(r.Path, "/")
}

func TestEveryRouteNeedsItsScopeAndAgent(t *testing.T) {
	t.Parallel()
	routes := httpapi.New(httpapi.Parts{}).(interface{ Routes() []*echo.Route }).Routes()
	var names []string
	for _, r := range routes {
		names = append(names, ruleFor(r))
	}
	covers(t, routeRules, names)

	g := startGateway(t)
	g.Issue(laptop, "")
	secrets, limited := map[string]string{}, g.Token("admin", `"agents":["`+laptop+`"]`).Secret
	for _, scope := range everyScope {
		secrets[scope] = g.Token(scope).Secret
	}
	openToLimited := strings.Fields(`GET/api/status GET/api/agents GET/api/v2/stt/settings PUT/api/v2/stt/settings POST/api/v2/stt/settings/test
		DELETE/api/device GET/api/push/key PUT/api/push/subscription DELETE/api/push/subscription POST/api/push/test`)
	for _, r := range routes {
		name, need := ruleFor(r), routeRules[ruleFor(r)]
		path := strings.NewReplacer(":id", "absent", ":token", "absent", "*", "absent").Replace(r.Path) + "?agent_id=absent"
		status := func(secret string) int { return g.APIWith(secret, r.Method, path, "").Status }
		refused := func(secret string) bool { return slices.Contains([]int{0, 401, 403}, status(secret)) }
		equal(t, r.Method+" "+path+" refuses a stranger", slices.Contains([]int{401, 429}, status("")), need != noToken)
		for scope, secret := range secrets {
			if allows(scope, need) {
				equal(t, r.Method+" "+path+" refuses "+scope, refused(secret), false)
			} else {
				equal(t, r.Method+" "+path+" with "+scope, status(secret), http.StatusForbidden)
			}
		}
		equal(t, r.Method+" "+path+" refuses a limited admin", refused(limited), slices.Contains(everyScope, need) && !slices.Contains(openToLimited, name))
	}
}

func TestReadOnlyTokenWatchesARunOnBothLinks(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	secret := g.Token("read").Secret
	wall, s := g.ViewerWith(secret), g.ScriptWith(secret, asAdmin)
	r := g.Script(asWriter).Chat(desk, "c", "k")
	wall.Await(`chat_activity{conversation_id:"c" state:"running"}`)
	wall.Subscribe("desk", "c", 0, "")

	wall.Refused("missing scope: write", "desk", cancelCommand, "c")
	s.Ask("chat.abort", `"sessionKey":"c"`).Invalid("missing scope: operator.write")
	r.Stored(token("Hello"))
	r.End("completed", "Hello")
	wall.Event(3, `{"text":"Hello"}`)
	s.Await(`{"event":"chat","payload":{"state":"final","message":{"content":[{"text":"Hello"}]}}}`)
	desk.None(g.Viewer(), `chat_command{}`)
}
