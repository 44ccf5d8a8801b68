package routing

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
)

// Committed is a step of a conversation that the journal has stored.
type Committed struct {
	journal.Key
	Epoch  string
	Events []journal.Event
	// Notes covers the runs that have a prompt, a start or an end among Events.
	Notes []runs.Note
	// Unseen is the runs that ended without an event.
	Unseen []runs.Note
}

// Take numbers a conversation's events run by run, and dispatches them.
func (d *Dispatcher) Take(step Committed, now time.Time) {
	for _, stored := range step.Events {
		d.takeEvent(&step, stored, now)
	}
	for _, note := range step.Unseen {
		id := Run{step.Agent, note.RunID}
		// Nobody has heard of a run that the agent only mentioned.
		if d.runs[id] == nil && note.Key == "" {
			continue
		}
		e := d.next(id, step.Conversation, note.End.AtMilli)
		e.Stream, e.Link, e.Life = StreamLifecycle, new(LinkOf(note)), lifeOf(note.End.Ending, e.AtMilli)
		e.Life.EndedAt = e.AtMilli
		d.Dispatch(e, now)
	}
}

// LinkOf is the link that the journal has for a run.
func LinkOf(note runs.Note) Link {
	if note.Session == "" {
		return Link{}
	}
	return Link{Session: note.Session, ClientRunID: note.Key, Hidden: note.Hidden}
}

func (d *Dispatcher) next(id Run, conversation string, atMilli int64) Event {
	e := Event{Run: id, Seq: 1, AtMilli: atMilli, Conversation: conversation}
	if r := d.runs[id]; r != nil {
		e.Seq, e.Generation = r.seq+1, r.generation
	}
	return e
}

func (d *Dispatcher) takeEvent(step *Committed, stored journal.Event, now time.Time) {
	heading := runs.ReadHeading(stored.Payload)
	e := d.next(Run{step.Agent, heading.RunID}, step.Conversation, stored.AtMilli)
	e.Position = Position{Epoch: step.Epoch, Conversation: step.Conversation, Seq: stored.Seq}
	var note runs.Note
	if i := slices.IndexFunc(step.Notes, func(n runs.Note) bool { return n.RunID == heading.RunID }); i >= 0 {
		note = step.Notes[i]
		e.Link = new(LinkOf(note))
	}
	switch r := d.runs[e.Run]; {
	case heading.Type == "run_started":
		e.Stream, e.Generation = StreamLifecycle, stored.Seq
		e.Life = Life{Phase: PhaseStart, StartedAt: e.AtMilli, Revival: note.LostSeq != 0 && stored.Seq > note.LostSeq}
	case heading.Type == "run_finished":
		e.Stream, e.Life = StreamLifecycle, lifeOf(decoded[runs.Ending](stored), e.AtMilli)
	case heading.Type == "user_message":
		e.Stream, e.Seq, e.Text = StreamPrompt, 0, decoded[struct{ Message string }](stored).Message
	case r == nil || !r.readContent(&e, heading, stored):
		return
	}
	d.Dispatch(e, now)
}

// readContent fills in an event of a live run, and reports whether it is one that clients get.
func (r *run) readContent(e *Event, heading runs.Heading, stored journal.Event) bool {
	switch heading.Type {
	case "token":
		e.Stream, e.Text = StreamAssistant, heading.Text
		return e.Text != "" && !heading.IsSummary
	case "thinking":
		e.Stream, e.Text = StreamThinking, heading.Text
		return e.Text != ""
	case "tool_call", "tool_result":
		e.Stream, e.Tool = StreamTool, r.toolOf(heading.Type, decoded[toolEvent](stored))
	case "tool_status", "hosted_search":
		e.Stream, e.Data = heading.Type, stored.Payload
	case "run_content_snapshot":
		content := decoded[struct {
			Entries         string `json:"entries_json"`
			HistoryRequired bool   `json:"history_required"`
		}](stored)
		e.Stream, e.Text = StreamContent, answerIn(content.Entries)
		return !content.HistoryRequired
	default:
		return false
	}
	return true
}

// decoded fills the fields that the event has with the right type; agents may send anything.
func decoded[T any](stored journal.Event) (value T) {
	_ = json.Unmarshal(stored.Payload, &value)
	return value
}

type toolEvent struct {
	ID, Name                    string
	Arguments, Content, Details json.RawMessage
	IsError                     bool
}

// maxCalls bounds the tool calls of one run that wait for a result.
const maxCalls = 4096

func (r *run) toolOf(kind string, call toolEvent) Tool {
	tool := Tool{Phase: ToolStart, ID: call.ID, Name: call.Name}
	if kind == "tool_result" {
		delete(r.calls, call.ID)
		tool.Phase, tool.IsError = ToolResult, &call.IsError
		tool.Result, _ = json.Marshal(struct { // both were just decoded
			Content json.RawMessage `json:"content,omitempty"`
			Details json.RawMessage `json:"details,omitempty"`
		}{call.Content, call.Details})
		return tool
	}
	if _, repeated := r.calls[call.ID]; repeated {
		tool.Phase = ToolUpdate
	} else if len(r.calls) < maxCalls && len(call.ID) <= runs.MaxIDBytes {
		r.calls[call.ID] = struct{}{}
	}
	tool.Args = call.Arguments
	return tool
}

// answerIn joins the assistant's entries of a projection.
func answerIn(entriesJSON string) string {
	var entries []struct{ Kind, Text string }
	_ = json.Unmarshal([]byte(entriesJSON), &entries) // an entry of another shape has no text
	var answer strings.Builder
	for _, entry := range entries {
		if entry.Kind == "assistant" {
			answer.WriteString(entry.Text)
		}
	}
	return answer.String()
}

func lifeOf(end runs.Ending, atMilli int64) Life {
	switch result := ResultOf(end); result.Status {
	case sessions.Done:
		return Life{Phase: PhaseEnd, EndedAt: atMilli}
	case sessions.Killed:
		return Life{Phase: PhaseEnd, EndedAt: atMilli, Aborted: true, StopReason: "rpc"}
	default:
		life := Life{Phase: PhaseError, Error: result.Error, TimedOut: result.Status == sessions.TimedOut}
		// A live agent can disprove these.
		if !slices.Contains([]string{"desktop_run_lost", "stale_run", "agent_offline", "desktop_runtime_lease_expired"}, end.ErrorCode) {
			life.EndedAt = atMilli
		}
		return life
	}
}

// ResultOf is an ending as clients of the JSON link know it, without the text.
func ResultOf(end runs.Ending) Result {
	switch end.Status {
	case "completed":
		return Result{Status: sessions.Done}
	case "cancelled":
		return Result{Status: sessions.Killed}
	}
	result := Result{Status: sessions.Failed, Error: cmp.Or(end.Message, end.ErrorCode, "the run failed")}
	if end.ErrorCode == "startup_timeout" || end.ErrorCode == "stale_run" {
		result.Status = sessions.TimedOut
	}
	return result
}
