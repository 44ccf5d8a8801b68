package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// turn passes what an engine says during one prompt to its audience.
type turn struct {
	ctx      context.Context
	end      context.CancelFunc
	audience ports.Audience
	jobs     *jobs
	asking   sync.WaitGroup

	mu      sync.Mutex // guards the fields below, and keeps events in order
	closed  bool
	tools   map[sdk.ToolCallId]*tool
	reused  int
	planned bool
}

func newTurn(ctx context.Context, audience ports.Audience) *turn {
	ctx, end := context.WithCancel(ctx)
	return &turn{ctx: ctx, end: end, audience: audience, tools: map[sdk.ToolCallId]*tool{}}
}

// close returns once nothing uses the audience any more.
func (t *turn) close() {
	t.end()
	t.mu.Lock()
	if t.planned && !t.closed {
		t.audience.Hear(transcript.Event{Result: &transcript.Result{CallID: planID}})
	}
	t.closed = true
	t.mu.Unlock()
	t.asking.Wait()
}

func (t *turn) update(update sdk.SessionUpdate) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.closed:
	case update.AgentMessageChunk != nil:
		t.audience.Hear(transcript.Event{Text: blockText(update.AgentMessageChunk.Content)})
	case update.AgentThoughtChunk != nil:
		t.audience.Hear(transcript.Event{Thinking: blockText(update.AgentThoughtChunk.Content)})
	case update.Plan != nil:
		t.plan(update.Plan.Entries)
	case update.ToolCall != nil:
		u := update.ToolCall
		// An engine may ask about a call first, and announce it while the user decides.
		known := t.tools[u.ToolCallId]
		call := t.tool(u.ToolCallId, known == nil || known.stage != waiting)
		call.merge(toolNews{valueOf(u.Name), u.Title, u.Kind, u.Status, u.RawInput, u.RawOutput, u.Content, u.Locations})
		t.show(call)
	case update.ToolCallUpdate != nil:
		u := update.ToolCallUpdate
		call := t.tool(u.ToolCallId, false)
		call.merge(newsOf(sdk.ToolCallUpdate{
			Name: u.Name, Title: u.Title, Kind: u.Kind, Status: u.Status,
			RawInput: u.RawInput, RawOutput: u.RawOutput, Content: u.Content, Locations: u.Locations,
		}))
		t.show(call)
	}
}

const planID = "patchbay-plan"

// plan makes a turn's plan one call that is updated, which every client can show.
func (t *turn) plan(entries []sdk.PlanEntry) {
	steps := []map[string]string{}
	for _, entry := range entries {
		steps = append(steps, map[string]string{"content": entry.Content, "status": string(entry.Status)})
	}
	encoded, _ := json.Marshal(arguments{"entries": steps}) // strings cannot fail
	t.planned = true
	t.audience.Hear(transcript.Event{Call: &transcript.Call{ID: planID, Name: transcript.PlanTool, Arguments: encoded}})
}

// tool returns the call with an engine's id. If that call is over and begins
// is set, the engine is using the id again, and viewers need a new one.
func (t *turn) tool(id sdk.ToolCallId, begins bool) *tool {
	known := t.tools[id]
	if known != nil && (!begins || known.stage == working) {
		return known
	}
	call := &tool{id: string(id)}
	if known != nil || id == "" {
		t.reused++
		call.id = fmt.Sprintf("%s#%d", id, t.reused)
	}
	t.tools[id] = call
	return call
}

func (t *turn) show(call *tool) {
	// An update must not take the buttons off a call that waits for the user.
	if call.stage != working {
		return
	}
	if shown := call.describe(); !reflect.DeepEqual(shown, call.shown) {
		call.shown = shown
		t.audience.Hear(transcript.Event{Call: &shown})
	}
	if call.status == sdk.ToolCallStatusCompleted || call.status == sdk.ToolCallStatusFailed {
		call.content = t.jobs.withOutput(call.content)
		t.audience.Hear(transcript.Event{Result: new(call.result())})
		*call = tool{id: call.id, stage: over}
	}
}

// permit puts an engine's request to the user. ctx ends if the engine withdraws it.
func (t *turn) permit(ctx context.Context, request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	t.mu.Lock()
	if t.closed {
		t.mu.Unlock()
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	t.asking.Add(1)
	defer t.asking.Done()
	call := t.tool(request.ToolCall.ToolCallId, true)
	call.merge(newsOf(request.ToolCall))
	call.stage, call.shown = waiting, call.describe()
	asked := call.shown
	asked.Approval = call.approvalSummary()
	t.mu.Unlock()

	waitingCtx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	approved := t.audience.Approve(waitingCtx, asked)

	t.mu.Lock()
	defer t.mu.Unlock()
	if call.stage = over; approved {
		call.stage = working
		t.show(call)
	}
	switch {
	case waitingCtx.Err() != nil:
		return sdk.NewRequestPermissionOutcomeCancelled()
	case approved:
		// "Always" is the last resort: an engine may keep it beyond this conversation.
		return choose(request.Options, sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways)
	}
	return choose(request.Options, sdk.PermissionOptionKindRejectOnce, sdk.PermissionOptionKindRejectAlways)
}

// choose goes by kind, because engines name their options as they like.
func choose(options []sdk.PermissionOption, kinds ...sdk.PermissionOptionKind) sdk.RequestPermissionOutcome {
	for _, kind := range kinds {
		for _, option := range options {
			if option.Kind == kind {
				return sdk.NewRequestPermissionOutcomeSelected(option.OptionId)
			}
		}
	}
	return sdk.NewRequestPermissionOutcomeCancelled()
}

func blockText(block sdk.ContentBlock) string {
	switch {
	case block.Text != nil:
		return block.Text.Text
	case block.ResourceLink != nil:
		return block.ResourceLink.Uri
	case block.Image != nil:
		return "[an image, not shown]"
	}
	return "[content that is not text, not shown]"
}
