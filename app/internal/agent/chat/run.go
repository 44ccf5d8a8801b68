package chat

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

const (
	// savePeriod is the least time between two saves of a run. The first event
	// after a pause is saved at once.
	savePeriod = 20 * time.Millisecond
	// Beyond this an engine waits for the disk.
	maxUnsavedEvents = 1024
	maxFailureBytes  = 4000
)

var (
	cancelled   = transcript.Outcome{State: transcript.Cancelled}
	interrupted = failed("agent_restarted", "The agent stopped during this run. What it had answered is kept; send a message to go on.")
	unsaved     = failed("history_persist_failed", "The agent cannot read or write its history. Check its disk and its log.")
	overlong    = failed("provider_error", fmt.Sprintf("The answer passed the limit of %d MiB and was stopped.", transcript.MaxAnswerBytes>>20))
)

func failed(code, message string) transcript.Outcome {
	return transcript.Outcome{State: transcript.Failed, Code: code, Message: message}
}

// stopCause carries the outcome of a run that the agent ends itself.
type stopCause struct{ outcome transcript.Outcome }

func (stopCause) Error() string { return "the run was stopped" }

// run is one turn in progress, and its engine's audience.
type run struct {
	parts     Parts
	engine    ports.ChatEngine
	question  ports.Question
	cancel    context.CancelCauseFunc
	heard     chan transcript.Event
	retired   chan struct{}
	approvals approvals

	// Owned by execute, ids aside.
	record       history.Run
	conversation history.Conversation
	turn         transcript.Turn
	budget       transcript.Budget
	outcome      transcript.Outcome  // may be read once the run is retired
	lost         *transcript.Outcome // set once an event could not be kept
}

func (r *run) stop(outcome transcript.Outcome) { r.cancel(stopCause{outcome}) }

// Hear implements ports.Audience.
func (r *run) Hear(event transcript.Event) { r.heard <- event.Bounded() }

// execute asks the engine until asking ends, and stores with ctx.
func (r *run) execute(ctx, asking context.Context) {
	defer r.cancel(nil)
	var ending ports.Ending
	var err error
	go func() {
		defer close(r.heard)
		r.question.Briefing = r.parts.Notes.Briefing(r.question.Workdir)
		ending, err = r.engine.Answer(asking, r.question, r)
	}()
	r.follow(ctx)
	r.parts.Leftovers.Adopt(ending.Left)

	outcome := transcript.Outcome{State: transcript.Completed, CutShort: ending.CutShort}
	stopped, wasStopped := errors.AsType[stopCause](context.Cause(asking))
	switch {
	case r.lost != nil:
		outcome, ending = *r.lost, ports.Ending{}
	case wasStopped:
		outcome = stopped.outcome
	case err != nil:
		outcome = failed("provider_error", transcript.Cut(err.Error(), maxFailureBytes))
	}
	r.conversation.Session, r.conversation.UpdatedAt = ending.Session, time.Now()
	if ending.Mode != nil {
		r.conversation.Mode = *ending.Mode
	}
	if err := conclude(ctx, r.parts, r.conversation, r.record, r.turn, outcome); err != nil {
		r.parts.Log.Error("cannot save the end of a run", "run_id", r.record.ID, "error", err)
		outcome = unsaved
	}
	r.outcome = outcome
	r.parts.Feed.End(r.record.ID, outcome)
}

// follow saves what the engine says, in batches, until it has returned.
func (r *run) follow(ctx context.Context) {
	var pending []transcript.Event
	var resting <-chan time.Time
	for {
		select {
		case event, open := <-r.heard:
			if !open {
				r.save(ctx, pending)
				return
			}
			if r.budget.Admit(event) {
				pending = append(pending, event)
			} else {
				r.save(ctx, pending)
				pending = nil
				r.lose(overlong)
			}
		case <-resting:
			resting = nil
		}
		if resting == nil && len(pending) > 0 {
			r.save(ctx, pending)
			pending, resting = nil, time.After(savePeriod)
		}
	}
}

// save stores events and only then shows them, so that history always has
// whatever a viewer saw.
func (r *run) save(ctx context.Context, events []transcript.Event) {
	if len(events) == 0 || r.lost != nil {
		return
	}
	events = transcript.Merge(events)
	if err := r.parts.Store.Append(ctx, r.record.ID, events); err != nil {
		r.parts.Log.Error("cannot save an answer", "run_id", r.record.ID, "error", err)
		r.lose(unsaved)
		return
	}
	r.turn.Events = append(r.turn.Events, events...)
	r.parts.Feed.Publish(r.record.ID, events)
}

func (r *run) lose(outcome transcript.Outcome) {
	if r.lost == nil {
		r.lost = &outcome
		r.stop(outcome)
	}
}

// conclude stores the end of a turn and announces its conversation.
func conclude(ctx context.Context, parts Parts, conversation history.Conversation, record history.Run, turn transcript.Turn, outcome transcript.Outcome) error {
	turn.Events, turn.Outcome = transcript.Merge(turn.Events), outcome
	record.Phase, record.Outcome, record.UpdatedAt = history.Ended, outcome, time.Now()
	conversation.MessageCount = max(conversation.MessageCount, turn.Offset+len(transcript.New(turn).Messages()))
	if err := parts.Store.Commit(ctx, ports.HistoryChange{Conversation: &conversation, End: &turn, Runs: []history.Run{record}}); err != nil {
		return err
	}
	_, err := parts.Archive.Announce(ctx, conversation.ID)
	return err
}
