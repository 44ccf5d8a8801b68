package routing

import (
	"strings"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

// Role is the kind of a client. Every viewer of a protobuf link is an Operator.
type Role string

// The roles. A Node hears only of the sessions that it subscribes to.
const (
	Operator Role = "operator"
	Node     Role = "node"
)

type eventRule struct {
	// scope is what an operator needs.
	scope credentials.Scopes
	nodes bool
}

// eventRules has the events of all links. Those of the protobuf link go by the names of their arms.
var eventRules = rulesOf(map[eventRule]string{
	{nodes: true}: `tick health presence heartbeat shutdown update.available`,
	{scope: credentials.Read}: `chat agent chat.send_timing chat.side_result sessions.changed session.tool session.message
		session.operation cron talk.event status chat_activity history_event chat_queue_event inbox_entry`,
	{scope: credentials.Read, nodes: true}: `voicewake.changed voicewake.routing.changed`,
	{scope: credentials.Write}:             `talk.mode plugin.* settings_event`,
	{scope: credentials.Approvals}:         `exec.approval.requested exec.approval.resolved plugin.approval.requested plugin.approval.resolved`,
	{scope: credentials.Terminal}:          `terminal_event sftp_event process_state tunnel_state`,
	{scope: credentials.Pairing}:           `device.pair.requested device.pair.resolved node.pair.requested node.pair.resolved`,
})

func rulesOf(grouped map[eventRule]string) map[string]eventRule {
	rules := map[string]eventRule{}
	for rule, events := range grouped {
		for event := range strings.FieldsSeq(events) {
			rules[event] = rule
		}
	}
	return rules
}

// Admits reports whether a client may be told of an event. agent is whom the event
// is about, if anyone. An event without a rule reaches nobody.
func Admits(role Role, grant credentials.Grant, event string, agent agents.ID) bool {
	rule, known := eventRules[event]
	if !known && strings.HasPrefix(event, "plugin.") {
		rule, known = eventRules["plugin.*"]
	}
	if role == Node {
		return rule.nodes && grant.Check(0, agent) == nil
	}
	return known && grant.Check(rule.scope, agent) == nil
}
