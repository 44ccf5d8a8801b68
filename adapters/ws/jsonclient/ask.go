package jsonclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/google/uuid"
)

const (
	firstRedial = 250 * time.Millisecond
	lastRedial  = 5 * time.Second
	// cancelTimeout is how long a cancel may take to reach the gateway.
	cancelTimeout = 5 * time.Second
)

// Question is a prompt for one run.
type Question struct {
	Prompt string
	// Agent is an id or a name; empty means the gateway's default.
	Agent string
	// Session is a name or a key; empty makes a new one.
	Session string
	// Patience is how long to keep dialling once the link has broken.
	Patience time.Duration
}

// Listener hears how a run goes.
type Listener interface {
	// Text gets the answer so far, or its last 500,000 characters.
	Text(soFar string)
	// Approval is called once for each tool call that waits for the user.
	Approval(tool, summary string)
	// Interrupted is called when the link breaks and is about to be dialled again.
	Interrupted(cause error)
}

// Outcome is how a run ended, as far as it is known.
type Outcome struct {
	SessionKey, RunID string
	Cancelled         bool
}

// asking is the state of one question, which outlasts its links.
type asking struct {
	Question
	Outcome
	listener Listener
	conn     *Conn

	sent      bool    // the prompt may have reached the gateway
	cursor    *string // nil until the first subscription
	missed    bool    // the gateway could no longer replay all that was missed
	approvals map[string]bool
}

// Ask runs a prompt once, and follows it across broken links. Ending ctx cancels the run.
func (config Config) Ask(ctx context.Context, q Question, listener Listener) (Outcome, error) {
	config.Scopes, config.Caps = []string{"operator.write"}, []string{"cursors", "session-scoped-events", "tool-events"}
	a := &asking{Question: q, Outcome: Outcome{RunID: uuid.NewString()}, listener: listener, approvals: map[string]bool{}}
	a.Session = cmp.Or(strings.TrimSpace(a.Session), "ask-"+a.RunID[:13])
	defer a.hangUp()
	var brokenAt time.Time
	for wait := firstRedial; ; wait = min(2*wait, lastRedial) {
		accepted, err := a.attempt(ctx, config)
		refusal, refused := errors.AsType[*Refusal](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return a.Outcome, a.cancel(context.WithoutCancel(ctx), config)
		case err == nil, !a.sent, refused && (!refusal.Retryable || !accepted && brokenAt.IsZero()):
			return a.Outcome, err
		case accepted || brokenAt.IsZero():
			brokenAt, wait = time.Now(), firstRedial
			listener.Interrupted(err)
		case time.Since(brokenAt) > q.Patience:
			return a.Outcome, fmt.Errorf("gave up after %s, and the run may still be going: %w", q.Patience, err)
		}
		a.hangUp()
		select {
		case <-time.After(wait/2 + rand.N(wait/2)):
		case <-ctx.Done():
			return a.Outcome, a.cancel(context.WithoutCancel(ctx), config)
		}
	}
}

func (a *asking) hangUp() {
	if a.conn != nil {
		a.conn.Close()
	}
	a.conn = nil
}

// attempt uses one link. Sending the prompt again is safe, and is how a run's end is learnt.
func (a *asking) attempt(ctx context.Context, config Config) (accepted bool, err error) {
	if a.conn, err = config.Dial(ctx); err != nil {
		return false, err
	}
	if err := a.subscribe(ctx); err != nil {
		return false, err
	}
	a.sent = true
	id, err := a.conn.Request("agent", a.params(map[string]any{"message": a.Prompt, "idempotencyKey": a.RunID}))
	var result struct {
		Status string
		Result struct{ Payloads []struct{ Text string } }
	}
	if err == nil {
		err = a.await(ctx, id, &result)
	}
	if err != nil {
		return false, err
	}
	if err := a.await(ctx, id, &result); err != nil {
		return true, err
	}
	if a.Cancelled = result.Status != "ok"; len(result.Result.Payloads) > 0 {
		a.listener.Text(result.Result.Payloads[0].Text)
	} else if a.missed {
		return false, a.readHistory(ctx)
	}
	return true, nil
}

func (a *asking) params(more map[string]any) map[string]any {
	more["sessionKey"], more["agentId"] = a.Session, a.Agent
	return more
}

func (a *asking) subscribe(ctx context.Context) error {
	if a.cursor == nil {
		if err := a.findAgent(ctx); err != nil {
			return err
		}
	}
	var result struct {
		Key, Cursor string
		Reset       bool
	}
	if err := a.call(ctx, "sessions.messages.subscribe", map[string]any{"key": a.Session, "agentId": a.Agent, "cursor": a.cursor}, &result); err != nil {
		return err
	}
	// The whole key names the agent, so a retry cannot go to one that has become the default since.
	if a.SessionKey, a.cursor, a.missed = result.Key, &result.Cursor, a.missed || result.Reset; strings.HasPrefix(result.Key, "agent:") {
		a.Session = result.Key
	}
	return nil
}

func (a *asking) findAgent(ctx context.Context) error {
	wanted := strings.TrimSpace(a.Agent)
	if wanted == "" {
		return nil
	}
	var roster struct{ Agents []struct{ ID, Name string } }
	if err := a.call(ctx, "agents.list", nil, &roster); err != nil {
		return err
	}
	named := 0
	for _, agent := range roster.Agents {
		if strings.EqualFold(agent.ID, wanted) {
			a.Agent = agent.ID
			return nil
		} else if strings.EqualFold(agent.Name, wanted) {
			a.Agent = agent.ID
			named++
		}
	}
	if named > 1 {
		return fmt.Errorf("%d agents are called %q; give the id", named, wanted)
	}
	return nil
}

func (a *asking) call(ctx context.Context, method string, params, result any) error {
	id, err := a.conn.Request(method, params)
	if err != nil {
		return err
	}
	return a.await(ctx, id, result)
}

// await takes events until the next response with id.
func (a *asking) await(ctx context.Context, id string, result any) error {
	for {
		switch frame, err := a.conn.Next(ctx); {
		case err != nil:
			return err
		case frame.ID != id:
			a.take(frame)
		case frame.Error != nil:
			return frame.Error
		default:
			return json.Unmarshal(frame.Payload, result)
		}
	}
}

type message struct {
	Role    string
	Content []struct{ Type, Text string }
}

func (m message) text() (text string) {
	for _, block := range m.Content {
		if block.Type == "text" {
			text += block.Text
		}
	}
	return text
}

func (a *asking) take(frame Frame) {
	if frame.Cursor != "" {
		a.cursor = &frame.Cursor
	}
	var event struct {
		RunID, State string
		Message      *message
		Data         struct {
			ToolCallID, Name string
			Args             struct {
				Pending bool   `json:"__toolApprovalPending"`
				Summary string `json:"__toolApprovalSummary"`
			}
		}
	}
	_ = json.Unmarshal(frame.Payload, &event) // a field of another shape is not one of these
	switch call := event.Data; {
	case event.RunID != a.RunID:
	case frame.Event == "chat" && event.State != "error" && event.Message != nil:
		a.listener.Text(event.Message.text())
	case frame.Event == "agent" && call.Args.Pending && !a.approvals[call.ToolCallID]:
		a.approvals[call.ToolCallID] = true
		a.listener.Approval(call.Name, call.Args.Summary)
	}
}

// readHistory finds the answer to the prompt's latest asking, once the gateway has let go of the run's events.
func (a *asking) readHistory(ctx context.Context) error {
	var history struct{ Messages []message }
	if err := a.call(ctx, "chat.history", a.params(map[string]any{"limit": 1000}), &history); err != nil {
		return err
	}
	answer, found, within := "", false, false
	for _, m := range history.Messages {
		if m.Role == "user" {
			if within = m.text() == a.Prompt; within {
				answer, found = "", true
			}
		} else if within && m.Role == "assistant" {
			answer += m.text()
		}
	}
	if !found {
		return &Refusal{Message: "the run has ended, but its answer is no longer among the conversation's newest messages"}
	}
	a.listener.Text(answer)
	return nil
}

// cancel stops the run, on a new link if the last one is gone.
func (a *asking) cancel(ctx context.Context, config Config) (err error) {
	if a.Cancelled = true; !a.sent {
		return nil
	}
	ctx, stop := context.WithTimeout(ctx, cancelTimeout)
	defer stop()
	for range 2 {
		if a.conn == nil {
			if a.conn, err = config.Dial(ctx); err != nil {
				break
			}
		}
		if err = a.call(ctx, "chat.abort", a.params(map[string]any{"runId": a.RunID}), new(struct{})); err == nil {
			return nil
		}
		a.hangUp()
	}
	return fmt.Errorf("could not cancel the run, which may still be going: %w", err)
}
