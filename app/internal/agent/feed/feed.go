// Package feed holds what an agent has to tell its gateway, for the link to
// take at its own pace. Nothing here waits for the link, and all of it is
// bounded, so work goes on while the gateway is slow or away. A Feed is safe
// for concurrent use, with one link at a time calling Connect and Next.
package feed

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/producer"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/ports"
)

const (
	// A gateway calls the agent unready after 15 s without a status.
	statusPeriod = 3 * time.Second
	// Beyond this the oldest notice is lost; clients read history when they need it.
	maxNotices = 2048
)

// Feed is an agent's outgoing news.
type Feed struct {
	store ports.HistoryStore
	wake  chan struct{}

	mu       sync.Mutex // guards the fields below
	runs     []*run     // oldest first
	finished []producer.RunStatus
	notices  []notice
	resume   []producer.Resume
	statusAt time.Time // when the next status is due
	// These are sent again on every new link.
	settings []byte
	queues   map[string]promptqueue.Queue
	standing map[string]ports.AgentReport // by key
	endings  []ending
}

// notice is a report of which only the latest under its key matters.
type notice struct {
	key    string
	report ports.AgentReport
}

// ending is a notice that something is gone. A link that has died unnoticed
// may have taken it, and the gateway would then keep that thing.
type ending struct {
	notice
	at time.Time
}

// New returns an empty feed. It notes in store which runs the gateway has in full.
func New(store ports.HistoryStore) *Feed {
	return &Feed{store: store, wake: make(chan struct{}, 1), queues: map[string]promptqueue.Queue{}, standing: map[string]ports.AgentReport{}}
}

// Settings announces the settings as clients may see them.
func (f *Feed) Settings(public []byte) {
	defer f.change()()
	f.settings = public
	f.post("settings", ports.AgentReport{Settings: public})
}

// Saved announces a new or changed conversation.
func (f *Feed) Saved(conversation history.Conversation) {
	defer f.change()()
	f.post("history/"+conversation.ID, ports.AgentReport{Saved: &conversation})
}

// Deleted announces that a conversation is gone.
func (f *Feed) Deleted(conversationID string) {
	defer f.change()()
	f.postEnding(notice{"history/" + conversationID, ports.AgentReport{Deleted: conversationID}})
}

// Queue announces a conversation's queue.
func (f *Feed) Queue(queue promptqueue.Queue) {
	defer f.change()()
	if len(queue.Items) == 0 {
		delete(f.queues, queue.ConversationID)
		f.postEnding(queueNotice(queue))
	} else {
		f.queues[queue.ConversationID] = queue
		f.postQueue(queue)
	}
}

// Step announces how far a command has come.
func (f *Feed) Step(record history.Run, step producer.Step) {
	defer f.change()()
	f.postStep(record, step)
}

// Connect starts over for a new link.
func (f *Feed) Connect() {
	defer f.change()()
	f.statusAt, f.resume = time.Time{}, nil
	if f.settings != nil {
		f.post("settings", ports.AgentReport{Settings: f.settings})
	}
	f.postStanding()
	for _, e := range f.endings { // first, so that a queue that has filled again replaces its ending
		f.post(e.key, e.report)
	}
	for _, queue := range f.queues {
		f.postQueue(queue)
		for _, item := range queue.Items {
			f.postStep(history.Run{ID: item.RunID, ClientRequestID: item.ClientRequestID, ConversationID: item.ConversationID}, producer.Queued)
		}
	}
	for _, r := range f.runs {
		// A run that has ended must not look as if it had started again.
		r.announced = r.announced && r.ended()
		if resume, ok := r.stream.Reconnect(time.Now()); ok {
			resume.RunID, resume.ConversationID = r.record.ID, r.record.ConversationID
			f.resume = append(f.resume, resume)
		}
	}
}

// Next waits until there is something to send, and returns it in order.
func (f *Feed) Next(ctx context.Context) ([]ports.AgentReport, error) {
	for {
		reports, statusAt := f.take(time.Now())
		if len(reports) > 0 {
			return reports, nil
		}
		select {
		case <-f.wake:
		case <-time.After(time.Until(statusAt)):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (f *Feed) take(now time.Time) (reports []ports.AgentReport, statusAt time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.notices {
		reports = append(reports, n.report)
	}
	// The status says "ready", so it follows the settings, which open the gates.
	if !now.Before(f.statusAt) {
		reports, f.statusAt = append(reports, ports.AgentReport{Status: f.status(now)}), now.Add(statusPeriod)
	}
	if len(f.resume) > 0 {
		reports = append(reports, ports.AgentReport{Resume: f.resume})
	}
	f.notices, f.resume = nil, nil
	// Only here, so that they last through an outage of any length.
	f.endings = slices.DeleteFunc(f.endings, func(e ending) bool { return now.Sub(e.at) > finishedFor })
	return append(reports, f.takeRuns(now)...), f.statusAt
}

// change takes the lock. The function that it returns releases it and wakes Next.
func (f *Feed) change() func() {
	f.mu.Lock()
	return func() {
		f.mu.Unlock()
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
}

func (f *Feed) post(key string, report ports.AgentReport) {
	f.notices = slices.DeleteFunc(f.notices, func(n notice) bool { return n.key == key })
	f.notices = keepLast(append(f.notices, notice{key, report}), maxNotices)
}

func (f *Feed) postEnding(n notice) {
	f.endings = slices.DeleteFunc(f.endings, func(e ending) bool { return e.key == n.key })
	f.endings = keepLast(append(f.endings, ending{n, time.Now()}), maxFinished)
	f.post(n.key, n.report)
}

func queueNotice(queue promptqueue.Queue) notice {
	return notice{"queue/" + queue.ConversationID, ports.AgentReport{Queue: new(queue.Snapshot())}}
}

func (f *Feed) postQueue(queue promptqueue.Queue) {
	n := queueNotice(queue)
	f.post(n.key, n.report)
}

func (f *Feed) postStep(record history.Run, step producer.Step) {
	f.post(string(step)+"/"+record.ID, control(record, step))
}

func control(record history.Run, step producer.Step) ports.AgentReport {
	return ports.AgentReport{Control: &producer.Control{
		RunID: record.ID, ClientRequestID: record.ClientRequestID, ConversationID: record.ConversationID,
		Step: step, Code: record.Outcome.Code, Message: record.Outcome.Message,
	}}
}

func keepLast[T any](items []T, n int) []T { return slices.Delete(items, 0, max(0, len(items)-n)) }
