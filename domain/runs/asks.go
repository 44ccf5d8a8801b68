package runs

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	// maxAsks is how many of a run's open calls are listed. Its stream has them all.
	maxAsks          = 32
	maxToolNameBytes = 200

	approvalMarker = "__toolApprovalPending"
	questionMarker = "__askUserQuestionDeadlineAt"
)

// Ask is a tool call that waits for an approval, or for answers. Its JSON form is stored in the journal.
type Ask struct {
	CallID   string `json:"call_id"`
	Tool     string `json:"tool"`
	Question bool   `json:"question,omitempty"`
}

// readCall takes a valid JSON object: the event of a call or a result, or a projection's call.
func readCall(object []byte) (ask Ask, waits bool) {
	for m := range objectMembers(object) {
		switch key := string(m.key); {
		case key == "id":
			ask.CallID = stringValue(m.value)
		case key == "name":
			ask.Tool = cut(stringValue(m.value), maxToolNameBytes)
		case key == "arguments" && m.value[0] == '{':
			for argument := range objectMembers(m.value) {
				name := string(argument.key)
				ask.Question = ask.Question || name == questionMarker
				waits = waits || ask.Question || name == approvalMarker && string(argument.value) == "true"
			}
		}
	}
	return ask, waits && len(ask.CallID) <= MaxIDBytes
}

// withCall never modifies asks, which entries share.
func withCall(asks []Ask, ask Ask, waits bool) []Ask {
	switch i := slices.IndexFunc(asks, func(a Ask) bool { return a.CallID == ask.CallID }); {
	case i >= 0 && !waits:
		return slices.Concat(asks[:i], asks[i+1:])
	case i < 0 && waits && len(asks) < maxAsks:
		return append(slices.Clip(asks), ask)
	}
	return asks
}

// noteCall follows the event of a tool's call or result.
func (c *Conversation) noteCall(r *run, d delta) {
	ask, waits := readCall(d.object())
	c.setAsks(r, withCall(r.Asks, ask, waits && d.kind != typeToolResult))
}

// noteContent follows a projection, which stands in for any event that is too large to send.
func (c *Conversation) noteContent(r *run, entriesJSON string) {
	var entries []struct {
		ToolCall   json.RawMessage
		ToolResult *struct{ ToolCallID string }
	}
	if strings.Contains(entriesJSON, approvalMarker) || strings.Contains(entriesJSON, questionMarker) {
		_ = json.Unmarshal([]byte(entriesJSON), &entries) // what has another shape asks nothing
	}
	var asks []Ask
	for _, entry := range entries {
		if entry.ToolResult != nil {
			asks = withCall(asks, Ask{CallID: entry.ToolResult.ToolCallID}, false)
		} else if startsWith(entry.ToolCall, '{') {
			ask, waits := readCall(entry.ToolCall)
			asks = withCall(asks, ask, waits)
		}
	}
	c.setAsks(r, asks)
}

func (c *Conversation) setAsks(r *run, asks []Ask) {
	if slices.Equal(asks, r.Asks) {
		return
	}
	if slices.ContainsFunc(asks, func(a Ask) bool { return !slices.Contains(r.Asks, a) }) {
		c.makeNews(r)
	}
	r.Asks, r.dirty = asks, true
}
