package chat

import (
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
)

// step is a change to one agent's chat, which is committed whole or not at all.
type step struct {
	desk   *desk
	now    time.Time
	locked []*thread
	entry  entry
}

// change runs build with the desk locked, and queues what it did. A build that
// returns an error must have changed nothing.
func (d *desk) change(build func(*step) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.book.refusal(); err != nil {
		return err
	}
	now := time.Now()
	s := &step{desk: d, now: now, entry: entry{agent: d.agent, arrived: now}}
	defer func() {
		for _, t := range s.locked {
			t.mu.Unlock()
		}
	}()
	if err := build(s); err != nil {
		return err
	}
	return d.book.queue.add(d.book, s.entry)
}

// lock returns t's conversation, which stays locked until the step is queued.
func (s *step) lock(t *thread) *runs.Conversation {
	if !slices.Contains(s.locked, t) {
		t.mu.Lock()
		s.locked = append(s.locked, t)
	}
	return t.conversation
}

func (s *step) apply(t *thread, in runs.Input) runs.Outcome {
	d, c := s.desk, s.lock(t)
	out := t.apply(in, s.now)
	s.entry.add(out)
	s.storeForAgent(d.ledger.Note(&out))
	for _, runID := range out.Forgotten {
		d.byRun.CompareAndDelete(runID, t)
	}
	if c.Busy() {
		d.busy[t] = struct{}{}
	} else {
		delete(d.busy, t)
	}
	return out
}

// applyToRun is apply for an input that may add the run.
func (s *step) applyToRun(t *thread, runID string, in runs.Input) runs.Outcome {
	out := s.apply(t, in)
	if t.conversation.Knows(runID) {
		s.desk.byRun.Store(runID, t)
	}
	return out
}

func (s *step) storeForAgent(records []journal.Record) {
	s.entry.add(runs.Outcome{Change: journal.Change{Key: s.desk.key(drafts), Records: records}})
}

// thread finds or adds a conversation.
func (s *step) thread(id string) (*thread, error) {
	d := s.desk
	if t := d.threads[id]; t != nil {
		return t, nil
	}
	if len(d.threads) > maxConversations && !s.forgetOldest() {
		return nil, errTooManyConversations
	}
	return d.adopt(id, runs.NewConversation(d.key(id), d.seqFloor, d.book.timeouts.Timeouts)), nil
}

// route finds the thread for an agent's message about a run. A run stays in
// its conversation; a draft is bound to the first that is named. It returns
// nil if neither the run nor a conversation is known, or there is no room.
func (s *step) route(runID, named string) *thread {
	home := s.desk.threadOf(runID)
	if named == drafts || home != nil && home.id != drafts {
		return home
	}
	t, err := s.thread(named)
	if err != nil || home == nil {
		return t
	}
	if s.lock(t).Full() {
		return nil
	}
	draft := new(runs.Draft)
	s.apply(home, runs.Release{RunID: runID, Into: draft})
	s.applyToRun(t, runID, runs.Adopt{Draft: draft})
	return t
}
