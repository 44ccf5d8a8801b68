package transcript

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/patchbay/patchbay/domain/uploads"
)

// Messages returns the turn as history: the prompt, then for each round the
// assistant's message and its tool results.
func (t *Transcript) Messages() []json.RawMessage {
	var messages []json.RawMessage
	add := func(id, role, text string, message object) {
		message["id"], message["role"], message["runId"] = id, role, t.turn.RunID
		message["timestamp"] = t.turn.StartedAt.UnixMilli()
		message["liveAgentHistoryRef"] = newRef(t.turn.Offset+len(messages), id, role, text)
		messages = append(messages, encode(message))
	}
	nextID := func() string { return fmt.Sprintf("%s-%d", t.turn.MessageID, len(messages)) }

	prompt := object{"content": uploads.Listed(t.turn.Prompt, t.turn.Files)}
	if len(t.turn.Files) > 0 {
		prompt["liveAgentAttachments"], prompt["liveAgentDisplayContent"] = t.turn.Files, t.turn.Prompt
	}
	add(t.turn.MessageID, "user", t.turn.Prompt, prompt)
	for i, round := range t.rounds() {
		message := t.meta(i + 1)
		message["content"] = round.blocks
		add(nextID(), "assistant", string(round.text), message)
		for _, p := range round.results {
			add(nextID(), "toolResult", p.result.Text, t.resultMessage(p))
		}
	}
	if outcome := t.turn.Outcome; outcome.State == Failed {
		text, message := "Request failed: "+outcome.Message, t.meta(t.round)
		message["content"], message["errorMessage"], message["usage"] = textBlocks(text), outcome.Message, Usage{}
		add(nextID(), "assistant", text, message)
	}
	return messages
}

type round struct {
	blocks  []object
	text    []byte
	results []*part
}

func (t *Transcript) rounds() []round {
	if len(t.parts) == 0 {
		return nil
	}
	rounds := make([]round, t.round)
	for _, p := range t.parts {
		r := &rounds[p.round-1]
		switch p.kind {
		case textPart:
			r.blocks, r.text = append(r.blocks, textBlocks(string(p.prose))...), append(r.text, p.prose...)
		case thinkingPart:
			r.blocks = append(r.blocks, object{"type": "thinking", "thinking": string(p.prose)})
		case callPart:
			r.blocks = append(r.blocks, t.storedCall(p.call))
		case resultPart:
			r.results = append(r.results, p)
		}
	}
	return rounds
}

func (t *Transcript) storedCall(call Call) object {
	arguments := object{}
	for name, value := range fields(call.Arguments) {
		arguments[name] = value
	}
	block := callBlock(call, arguments)
	if t.redacted {
		delete(block, "arguments")
		block["redacted"] = true
	}
	return block
}

func (t *Transcript) resultMessage(p *part) object {
	message := object{
		"role": "toolResult", "toolCallId": p.call.ID, "toolName": p.call.Name, "timestamp": t.turn.StartedAt.UnixMilli(),
		"content": textBlocks(p.result.Text), "isError": p.result.IsError,
	}
	if len(p.result.Details) > 0 {
		message["details"] = p.result.Details
	}
	if t.redacted {
		message["details"] = object{"kind": "redacted_tool_content"}
	}
	return message
}

func callBlock(call Call, arguments object) object {
	return object{"type": "toolCall", "id": call.ID, "name": call.Name, "arguments": arguments}
}

func textBlocks(text string) []object { return []object{{"type": "text", "text": text}} }

// Exchange is a past turn in plain text, for an engine that does not remember it.
type Exchange struct {
	Prompt string
	Files  []uploads.File
	Answer string
}

// An engine needs to know what was done, not every byte of it.
const maxRecalledToolBytes = 1000

// Exchange returns the turn without its thinking, and with tool calls in brief.
func (t *Transcript) Exchange() Exchange {
	var answer strings.Builder
	for _, p := range t.parts {
		switch p.kind {
		case textPart:
			answer.Write(p.prose)
		case resultPart:
			verdict := "result"
			if p.result.IsError {
				verdict = "error"
			}
			fmt.Fprintf(&answer, "\n[tool %s %s; %s: %s]\n", p.call.Name,
				Cut(string(p.call.Arguments), maxRecalledToolBytes), verdict, Cut(p.result.Text, maxRecalledToolBytes))
		}
	}
	return Exchange{Prompt: t.turn.Prompt, Files: t.turn.Files, Answer: answer.String()}
}

// Answer returns what the engine wrote, without its thinking and its tools.
func (t *Transcript) Answer() string {
	var paragraphs []string
	for _, p := range t.parts {
		if p.kind == textPart {
			paragraphs = append(paragraphs, string(p.prose))
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
