package transcript

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// Approvals have no deadline, but stock clients need one. This is as far
	// as a browser's timer can count.
	approvalHorizon = 24 * 24 * time.Hour
	// File contents are shortened while a run streams; history has them whole.
	maxLiveFieldBytes = 4000
)

// Opening returns the run's first delta. replaces is the edited prompt, if any.
func (t *Transcript) Opening(replaces *Ref) []byte {
	event := object{
		"message": t.turn.Prompt, "message_id": t.turn.MessageID,
		"message_ref": eventRef(t.turn.Ref()), "uploaded_files": t.turn.attachments(),
	}
	if replaces != nil {
		event["base_message_ref"], event["reason"] = eventRef(*replaces), "edit_resend"
	}
	return t.event("user_message", event)
}

func eventRef(ref Ref) object {
	return object{
		"segment_index": ref.SegmentIndex, "message_index": ref.MessageIndex, "segment_id": ref.SegmentID,
		"message_id": ref.MessageID, "role": ref.Role, "content_hash": ref.ContentHash,
	}
}

func (t *Transcript) delta(p *part, prose string) []byte {
	switch p.kind {
	case textPart:
		return t.event("token", object{"text": prose, "round": p.round})
	case thinkingPart:
		return t.event("thinking", object{"text": prose, "round": p.round})
	}
	event := object{"id": p.call.ID, "name": p.call.Name, "arguments": t.liveArguments(p.call), "round": p.round}
	if p.kind == callPart {
		return t.event("tool_call", event)
	}
	event["content"], event["details"], event["isError"] = textBlocks(p.result.Text), fieldsOrNone(p.result.Details), p.result.IsError
	return t.event("tool_result", event)
}

func fieldsOrNone(details json.RawMessage) any {
	if len(details) == 0 {
		return object{}
	}
	return details
}

func (t *Transcript) closingDelta() []byte {
	event := t.meta(t.round)
	event["text"], event["round"] = "", t.round
	return t.event("token", event)
}

func (t *Transcript) event(kind string, event object) []byte {
	event["type"], event["conversation_id"] = kind, t.turn.ConversationID
	return encode(event)
}

// Projection returns the run so far as a JSON array of entries. A failure is
// not among them: the run's end carries it.
func (t *Transcript) Projection() []byte {
	entries := []object{{
		"id": t.turn.MessageID, "kind": "user", "text": t.turn.Prompt,
		"attachments": t.turn.attachments(), "messageId": t.turn.MessageID, "messageRef": t.turn.Ref(),
	}}
	described := 0
	for i, p := range t.parts {
		entry := object{"id": fmt.Sprintf("%s-%d", t.turn.RunID, i), "round": p.round}
		switch p.kind {
		case textPart:
			entry["kind"], entry["text"] = "assistant", string(p.prose)
			if described < p.round {
				entry["meta"], described = t.meta(p.round), p.round
			}
		case thinkingPart:
			entry["kind"], entry["text"] = "thinking", string(p.prose)
		case callPart:
			arguments := t.liveArguments(p.call)
			entry["kind"], entry["summary"], entry["text"] = "tool_call", p.call.Name, string(encode(arguments))
			entry["toolCall"] = callBlock(p.call, arguments)
		case resultPart:
			entry["kind"], entry["summary"], entry["text"] = "tool_result", p.call.Name, p.result.Text
			entry["toolResult"] = t.resultMessage(p)
		}
		entries = append(entries, entry)
	}
	return encode(entries)
}

// liveArguments adds the markers that history lacks. A call that awaits
// approval is never shortened: the user must see what they allow.
func (t *Transcript) liveArguments(call Call) object {
	members := fields(call.Arguments)
	arguments := object{}
	for name, value := range members {
		arguments[name] = value
	}
	if call.Asking {
		arguments["__askUserQuestionDeadlineAt"] = t.turn.StartedAt.Add(approvalHorizon).UnixMilli()
	}
	if call.Approval != "" {
		arguments["__toolApprovalPending"] = true
		arguments["__toolApprovalDeadlineAt"] = t.turn.StartedAt.Add(approvalHorizon).UnixMilli()
		arguments["__toolApprovalSummary"] = call.Approval
		return arguments
	}
	shortened := object{}
	for _, name := range []string{"content", "old_string", "new_string"} {
		var text string
		if json.Unmarshal(members[name], &text) == nil && len(text) > maxLiveFieldBytes {
			arguments[name] = Cut(text, maxLiveFieldBytes)
			shortened[name] = object{"chars": utf8.RuneCountInString(text), "lines": strings.Count(text, "\n") + 1, "truncated": true}
		}
	}
	if len(shortened) > 0 {
		arguments["__liveagent_stream_preview"] = object{"v": 2, "progress": len(call.Arguments), "fields": shortened}
	}
	return arguments
}
