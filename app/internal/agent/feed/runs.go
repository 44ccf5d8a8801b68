package feed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/producer"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

const (
	maxFinished = 32
	finishedFor = 10 * time.Minute
)

// run is a run whose end the gateway has not stored yet.
type run struct {
	record    history.Run
	stream    *producer.Stream
	content   *transcript.Transcript // nil if the turn has left history
	announced bool                   // control "started" went out on this link
	reported  chan struct{}
}

func (r *run) ended() bool { return r.record.Outcome.State != "" }

func (r *run) project() []byte {
	if r.content == nil {
		return []byte("[]")
	}
	return r.content.Projection()
}

// Begin opens a run whose turn is stored. replaces is the edited prompt, if any.
func (f *Feed) Begin(record history.Run, turn transcript.Turn, replaces *transcript.Ref) {
	r := &run{record: record, stream: producer.New(), content: transcript.New(turn), reported: make(chan struct{})}
	r.stream.Add(r.content.Opening(replaces))
	defer f.change()()
	f.runs, f.statusAt = append(f.runs, r), time.Time{}
}

// Publish adds stored events to a run.
func (f *Feed) Publish(runID string, events []transcript.Event) {
	defer f.change()()
	r := f.find(runID)
	if r == nil {
		return
	}
	for _, event := range events {
		if delta := r.content.Apply(event); delta != nil {
			r.stream.Add(delta)
		}
	}
}

// End closes a run.
func (f *Feed) End(runID string, outcome transcript.Outcome) {
	defer f.change()()
	r := f.find(runID)
	if r == nil {
		return
	}
	for _, delta := range r.content.End(outcome) {
		r.stream.Add(delta)
	}
	r.record.Outcome = outcome
	r.stream.End(outcome)
}

// Recover sends the end of a run that is over, unless it is on its way. turn
// is nil if history no longer has it.
func (f *Feed) Recover(record history.Run, turn *transcript.Turn) {
	r := &run{record: record, stream: producer.Recovered(record.Outcome), announced: true, reported: make(chan struct{})}
	if turn != nil {
		r.content = transcript.New(*turn)
	}
	defer f.change()()
	if f.find(record.ID) == nil {
		f.runs = append(f.runs, r)
	}
}

// Restate repeats that a run has started.
func (f *Feed) Restate(runID string) {
	defer f.change()()
	if r := f.find(runID); r != nil && !r.ended() {
		r.announced = false
	}
}

// Drop announces the outcome of a command that never became a run.
func (f *Feed) Drop(record history.Run) {
	defer f.change()()
	f.postStep(record, producer.Step(record.Outcome.State))
	f.finish(record)
}

// Acknowledge applies the gateway's answer to a run's records.
func (f *Feed) Acknowledge(ctx context.Context, ack producer.Ack) error {
	r := f.acknowledge(ack)
	if r == nil {
		return nil
	}
	defer close(r.reported)
	if err := f.store.MarkReported(ctx, ack.RunID); err != nil {
		return fmt.Errorf("note that run %s is reported: %w", ack.RunID, err)
	}
	return nil
}

// acknowledge returns the run if this was its last ack.
func (f *Feed) acknowledge(ack producer.Ack) *run {
	defer f.change()()
	r := f.find(ack.RunID)
	if r == nil {
		return nil
	}
	if r.stream.Acknowledge(ack, time.Now()); !r.stream.Done() {
		return nil
	}
	f.runs, f.statusAt = slices.DeleteFunc(f.runs, func(other *run) bool { return other == r }), time.Time{}
	if r.ended() {
		f.finish(r.record)
	}
	return r
}

// Drain waits until the gateway has the end of every present run, or ctx ends.
func (f *Feed) Drain(ctx context.Context) {
	f.mu.Lock()
	runs := slices.Clone(f.runs)
	f.mu.Unlock()
	for _, r := range runs {
		select {
		case <-r.reported:
		case <-ctx.Done():
			return
		}
	}
}

// takeRuns serves only the oldest run of each conversation: a gateway that
// hears of the next one first would take the earlier one as superseded.
func (f *Feed) takeRuns(now time.Time) (reports []ports.AgentReport) {
	served := map[string]bool{}
	for _, r := range f.runs {
		if served[r.record.ConversationID] {
			continue
		}
		served[r.record.ConversationID] = true
		if !r.announced {
			started := r.record
			started.Outcome, r.announced = transcript.Outcome{}, true
			reports = append(reports, control(started, producer.Started))
		}
		if records := r.stream.Take(now, r.project); len(records) > 0 {
			batch := producer.Batch{RunID: r.record.ID, ConversationID: r.record.ConversationID, Records: records}
			reports = append(reports, ports.AgentReport{Batch: &batch})
		}
	}
	return reports
}

// status counts a run as active until the gateway has its terminal record, so
// that the status can never end a run ahead of its content.
func (f *Feed) status(now time.Time) *producer.Status {
	f.finished = slices.DeleteFunc(f.finished, func(r producer.RunStatus) bool { return now.Sub(r.At) > finishedFor })
	status := &producer.Status{Finished: slices.Clone(f.finished)}
	for _, r := range f.runs {
		status.Active = append(status.Active, producer.RunStatus{RunID: r.record.ID, ConversationID: r.record.ConversationID, At: now})
	}
	return status
}

func (f *Feed) finish(record history.Run) {
	f.finished = slices.DeleteFunc(f.finished, func(r producer.RunStatus) bool { return r.RunID == record.ID })
	entry := producer.RunStatus{RunID: record.ID, ConversationID: record.ConversationID, Outcome: record.Outcome, At: time.Now()}
	f.finished, f.statusAt = keepLast(append(f.finished, entry), maxFinished), time.Time{}
}

func (f *Feed) find(runID string) *run {
	for _, r := range f.runs {
		if r.record.ID == runID {
			return r
		}
	}
	return nil
}
