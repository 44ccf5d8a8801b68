//go:build !race

package simulation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/patchbay/patchbay/app/internal/agent/feed"
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/producer"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// drafted is the conversation that the agent makes for a prompt that names none.
const drafted = "new"

// agent is the real feed, with its producers and transcripts, behind an engine that counts.
type agent struct {
	ports.HistoryStore // the feed only calls MarkReported
	world              *world
	feed               *feed.Feed
	jobs               []*job
}

// job is a run as the agent's history has it.
type job struct {
	history.Run
	turn transcript.Turn
	text string
	left int // tokens
}

func newAgent(w *world) *agent {
	a := &agent{world: w}
	a.feed = feed.New(a)
	return a
}

func (a *agent) find(wanted func(*job) bool) *job {
	if i := slices.IndexFunc(a.jobs, wanted); i >= 0 {
		return a.jobs[i]
	}
	return nil
}

func (a *agent) job(runID string) *job { return a.find(func(j *job) bool { return j.ID == runID }) }

func (a *agent) first(conversation string, phase history.Phase) *job {
	return a.find(func(j *job) bool { return j.ConversationID == conversation && j.Phase == phase })
}

func (a *agent) MarkReported(_ context.Context, runID string) error {
	a.job(runID).Phase = history.Reported
	return nil
}

func (a *agent) obey(order runs.Order) {
	j, cancelled := a.job(order.RunID), transcript.Outcome{State: transcript.Cancelled}
	if order.Command != nil {
		a.world.model.named(order.Command.Key, order.RunID)
	}
	isNew := j == nil
	if isNew {
		j = &job{Run: history.Run{ID: order.RunID, ConversationID: cmp.Or(order.Conversation, drafted), Phase: history.Queued}, left: 1 + a.world.random.IntN(8)}
		a.jobs = append(a.jobs, j)
	}
	switch {
	case order.Command == nil && j.Phase == history.Running:
		a.end(j, cancelled)
	case order.Command == nil && j.Phase == history.Queued:
		j.Phase, j.Outcome = history.Dropped, cancelled
		a.feed.Drop(j.Run)
	case isNew && a.first(j.ConversationID, history.Running) == nil:
		a.feed.Step(j.Run, producer.Claimed)
		a.begin(j)
	case j.Phase == history.Queued:
		a.feed.Step(j.Run, producer.Queued)
	case j.Phase == history.Running:
		a.feed.Restate(j.ID)
	case j.Phase == history.Dropped:
		a.feed.Drop(j.Run)
	default:
		a.feed.Recover(j.Run, &j.turn)
	}
}

func (a *agent) begin(j *job) {
	j.Phase, j.turn = history.Running, transcript.Turn{RunID: j.ID, ConversationID: j.ConversationID, MessageID: "user-" + j.ID, Prompt: "count"}
	a.feed.Begin(j.Run, j.turn, nil)
}

// work says one token of a run, or ends it. It reports whether there was a run.
func (a *agent) work() bool {
	running := slices.DeleteFunc(slices.Clone(a.jobs), func(j *job) bool { return j.Phase != history.Running })
	if len(running) == 0 {
		return false
	}
	j := pick(a.world, running)
	if j.left == 0 {
		a.end(j, transcript.Outcome{State: transcript.Completed})
		return true
	}
	token := transcript.Event{Text: fmt.Sprint(j.left, " ")}
	j.left, j.text, j.turn.Events = j.left-1, j.text+token.Text, append(j.turn.Events, token)
	a.feed.Publish(j.ID, []transcript.Event{token})
	return true
}

func (a *agent) end(j *job, outcome transcript.Outcome) {
	j.Phase, j.Outcome, j.turn.Outcome = history.Ended, outcome, outcome
	a.feed.End(j.ID, outcome)
	a.advance(j.ConversationID)
}

func (a *agent) advance(conversation string) {
	if next := a.first(conversation, history.Queued); next != nil && a.first(conversation, history.Running) == nil {
		a.begin(next)
	}
}

// restart keeps only the history.
func (a *agent) restart() {
	a.world.line.cut()
	a.feed = feed.New(a)
	for _, j := range a.jobs {
		if j.Phase == history.Running {
			j.Phase, j.Outcome = history.Ended, transcript.Outcome{State: transcript.Failed, Code: "interrupted"}
			j.turn.Outcome = j.Outcome
		}
		if j.Phase == history.Ended {
			a.feed.Recover(j.Run, &j.turn)
		}
	}
	for _, j := range a.jobs {
		a.advance(j.ConversationID)
	}
}
