package runs

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// maxEventBytes keeps a full window's replay inside one reply. Desktops stop at 64 KiB.
	maxEventBytes = 4 << 20
	// toolPreviewBytes is how much of a tool's output travels live; the projection has all of it.
	toolPreviewBytes   = 200
	maxToolStatusBytes = 1024
	previewKey         = "__liveagent_stream_preview"
)

// The types of event that the gateway makes or looks into.
const (
	typeUserMessage = "user_message"
	typeRebased     = "rebased"
	typeStarted     = "run_started"
	typeQueued      = "run_queued"
	typeContent     = "run_content_snapshot"
	typeFinished    = "run_finished"
	typeSnapshot    = "snapshot"
	typeToolResult  = "tool_result"
	typeToolStatus  = "tool_status"
)

// delta is an agent's event, without the members that the gateway sets itself.
type delta struct {
	kind    string
	members []byte
}

// DeltaRecord reads the event of a delta. workerID may be empty.
func DeltaRecord(eventJSON []byte, workerID string) Record {
	if len(eventJSON) > maxEventBytes {
		return faulty("event_too_large", fmt.Sprintf("an event must not exceed %d MiB; send a checkpoint", maxEventBytes>>20))
	}
	if !startsWith(eventJSON, '{') || !utf8.Valid(eventJSON) {
		return faulty("invalid_delta_json", "event_json is not a JSON object")
	}
	d := parseDelta(eventJSON, "", strings.TrimSpace(workerID))
	switch {
	case d.kind == "":
		return faulty("invalid_delta_type", "event_json has no type")
	case d.reserved():
		return faulty("reserved_delta_type", "only the gateway makes "+d.kind+" events")
	case d.kind == "run_heartbeat", d.forged():
		return HeartbeatRecord()
	}
	return Record{kind: recordDelta, delta: d}
}

func (d delta) reserved() bool {
	return d.kind == typeStarted || d.kind == typeFinished || d.kind == typeContent || d.kind == "done" || d.kind == "error"
}

// forged events would rewrite a viewer's transcript. They are acknowledged, so that the agent moves on.
func (d delta) forged() bool {
	return d.kind == typeQueued || d.kind == typeRebased || d.kind == typeSnapshot
}

// parseDelta takes a valid JSON object, whose own type wins over kind.
func parseDelta(object []byte, kind, workerID string) delta {
	const workerMember = `,"worker_id":`
	if len(workerID) > MaxIDBytes {
		workerID = ""
	}
	d := delta{kind: kind, members: make([]byte, 0, len(object)+len(workerMember)+len(workerID))}
	for m := range objectMembers(object) {
		switch key := string(m.key); {
		case key == "type":
			if own := strings.TrimSpace(stringValue(m.value)); own != "" {
				d.kind = own
			}
		case key == "conversation_id", key == "run_id", key == "seq", key == "worker_id" && workerID != "":
		default:
			d.members = append(append(d.members, ','), m.whole...)
		}
	}
	if workerID != "" {
		d.members = appendString(append(d.members, workerMember...), workerID)
	}
	if d.kind == typeToolResult {
		d.members = previewed(d.object(), "content")
	}
	return d
}

func (d delta) object() []byte { return objectOf(d.members) }

func objectOf(members []byte) []byte {
	if len(members) == 0 {
		return []byte("{}")
	}
	return append(append([]byte{'{'}, members[1:]...), '}')
}

// previewed returns the members of object, with the text under key cut short.
// An array under "content" holds blocks, each with a "text".
func previewed(object []byte, key string) (members []byte) {
	var note, earlierNotes []byte
	for m := range objectMembers(object) {
		switch {
		case string(m.key) == previewKey:
			earlierNotes = m.value
			continue
		case string(m.key) != key:
		case m.value[0] == '[' && key == "content":
			m.whole = append([]byte(`"content":`), previewedBlocks(m.value)...)
		default:
			if text := stringValue(m.value); len(text) > toolPreviewBytes {
				m.whole = appendString([]byte(`"`+key+`":`), cut(text, toolPreviewBytes))
				note = fmt.Appendf(nil, `{"chars":%d,"lines":%d,"truncated":true}`, utf8.RuneCountInString(text), countLines(text))
			}
		}
		members = append(append(members, ','), m.whole...)
	}
	if note != nil {
		earlierNotes = withField(earlierNotes, key, note)
	}
	if earlierNotes != nil {
		members = append(append(members, `,"`+previewKey+`":`...), earlierNotes...)
	}
	return members
}

func previewedBlocks(array []byte) []byte {
	var blocks []json.RawMessage
	_ = json.Unmarshal(array, &blocks) // the array is valid
	for i, block := range blocks {
		if block[0] == '{' {
			blocks[i] = objectOf(previewed(block, "text"))
		}
	}
	return encode(blocks)
}

// withField sets fields.<key> in a preview note, and replaces whatever is not an object.
func withField(notes []byte, key string, note []byte) []byte {
	asObject := func(text []byte) (object map[string]json.RawMessage) {
		if json.Unmarshal(text, &object) != nil || object == nil {
			return map[string]json.RawMessage{}
		}
		return object
	}
	outer := asObject(notes)
	fields := asObject(outer["fields"])
	fields[key] = note
	outer["fields"] = encode(fields)
	return encode(outer)
}

// cut shortens text to at most limit bytes without splitting a character.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

func countLines(text string) int {
	return 1 + strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

// decode fills the fields of into that d has with the right type; agents may send anything.
func (d delta) decode(into any) { _ = json.Unmarshal(d.object(), into) }

// publish appends an event of the current run.
func (c *Conversation) publish(r *run, d delta) {
	switch d.kind {
	case typeUserMessage:
		if !c.admitUserMessage(r, d) {
			return
		}
	case "tool_call", "tool_call_delta", typeToolResult:
		c.noteCall(r, d)
	case typeToolStatus:
		var status struct {
			Status       string
			IsCompaction bool
		}
		d.decode(&status)
		r.ToolStatus, r.dirty = ToolStatus{cut(status.Status, maxToolStatusBytes), status.IsCompaction}, true
		c.announce(r, true)
	}
	c.append(r, d.kind, d.members)
}

// admitUserMessage decides on the agent's copy of a prompt, and marks an edit made on the agent.
func (c *Conversation) admitUserMessage(r *run, d delta) bool {
	var message struct {
		ID   string          `json:"message_id"`
		Text string          `json:"message"`
		Ref  Ref             `json:"message_ref"`
		Base json.RawMessage `json:"base_message_ref"`
	}
	if d.decode(&message); r.Title == "" {
		r.Title, r.dirty = titleOf(message.Text, nil), true
	}
	if r.Prompt == promptEchoed || r.Prompt == promptShown && strings.TrimSpace(message.ID+message.Ref.MessageID) == "" {
		return false
	}
	if r.Prompt == promptShown {
		r.Prompt, r.dirty = promptEchoed, true
	}
	var base Ref
	_ = json.Unmarshal(message.Base, &base) // a ref that is absent or malformed names nothing
	if strings.TrimSpace(base.MessageID+base.ContentHash) != "" {
		c.rebase(r, message.Base)
	}
	return true
}
