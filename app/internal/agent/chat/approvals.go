package chat

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
)

var errSettled = refusal.New(refusal.NotFound, "This tool call is not waiting for an answer.")

// allowlist holds the names of the tools that the user approved for the rest
// of a conversation, for as long as the agent runs.
type allowlist = sync.Map

// approvals are the calls of a run that wait for the user.
type approvals struct {
	allowed *allowlist
	// waiting maps a call's id to its openApproval. Whoever removes the entry
	// settles the call, so the first answer wins.
	waiting sync.Map
	// forms does the same for questions, with an openForm.
	forms sync.Map
}

type openApproval struct {
	tool    string
	verdict chan bool
}

// Approve implements ports.Audience.
func (r *run) Approve(ctx context.Context, call transcript.Call) bool {
	settled := call
	settled.Approval = ""
	if _, ok := r.approvals.allowed.Load(call.Name); ok && ctx.Err() == nil {
		r.Hear(transcript.Event{Call: &settled})
		return true
	}
	open := &openApproval{tool: call.Name, verdict: make(chan bool, 1)}
	r.approvals.waiting.Store(call.ID, open)
	r.Hear(transcript.Event{Call: &call})

	approved, reason := false, "The user denied this tool call."
	select {
	case approved = <-open.verdict:
	case <-ctx.Done():
		r.approvals.waiting.CompareAndDelete(call.ID, open)
		reason = "The run ended before this call was approved."
	}
	r.Hear(transcript.Event{Call: &settled})
	if !approved {
		r.Hear(transcript.Event{Result: &transcript.Result{CallID: call.ID, Text: reason, IsError: true}})
	}
	return approved
}

// answer settles an approval or a question. One that was slow to arrive must not settle a later run's call of the same id.
func (s *Service) answer(request promptqueue.Request) error {
	switch r := s.running[request.ConversationID]; {
	case r != nil && request.RunID != "" && request.RunID != r.record.ID:
		return errSettled
	case request.Action == "tool_answer":
		return s.answerQuestion(request.ConversationID, request.ItemID, request.AnswerJSON)
	}
	return s.answerApproval(request.ConversationID, request.ItemID, request.AnswerJSON)
}

func (s *Service) answerApproval(conversationID, callID, answerJSON string) error {
	var answer struct {
		Decision string `json:"decision"`
	}
	_ = json.Unmarshal([]byte(answerJSON), &answer) // what does not parse has no decision
	if answer.Decision != "approve" && answer.Decision != "approve_session" && answer.Decision != "deny" {
		return refusal.New(refusal.BadPayload, "decision must be approve, approve_session or deny")
	}
	r := s.running[conversationID]
	if r == nil {
		return errSettled
	}
	entry, ok := r.approvals.waiting.LoadAndDelete(callID)
	if !ok {
		return errSettled
	}
	open := entry.(*openApproval)
	if answer.Decision == "approve_session" {
		r.approvals.allowed.Store(open.tool, true)
	}
	open.verdict <- answer.Decision != "deny"
	return nil
}
