package cluster

import (
	"maps"
	"slices"
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/routing"
)

// feed gives this node's hub an agent's events once each and without a hole, whichever node commits them.
type feed struct {
	epoch string
	// cursors has the last seq that the hub was shown, for each conversation that it follows.
	cursors map[string]int64
	// heard is the conversations that the router wants, and briefed those of them whose runs under way it knows.
	heard, briefed routing.Interest
	commands       commands

	// lapses counts the times that events may have been missed, and mended those that a survey has covered.
	lapses, mended int
	surveying      chan struct{} // closed when the surveys under way are done
}

func (f *feed) behind() bool { return f.mended != f.lapses }

func (f *feed) unbriefed(key journal.Key) bool { return f.heard.Covers(key) && !f.briefed.Covers(key) }

// step is a commit of the agent's node.
type step struct{ Step *delivery.Step }

// Reveal implements delivery.Peers. The sender of a command may be on any node, so updates go to all.
func (n hubPeers) Reveal(committed *delivery.Step) {
	n.mu.RLock()
	for p := range n.peers {
		if n.wanted(p, committed.Key) {
			n.Usage.EventsCrossed.Add(int64(len(committed.Events)))
			p.send(step{committed})
		} else if len(committed.Updates) > 0 {
			p.send(step{&delivery.Step{Committed: routing.Committed{Key: committed.Key}, Updates: committed.Updates}})
		}
	}
	n.mu.RUnlock()
	n.seatFor(committed.Agent).show(*committed)
}

// A step is true whoever sends it, even a node that has since lost the lease.
func (m step) arrive(p *peer) {
	p.node.Hub.AwaitRouter()
	p.node.seatFor(m.Step.Agent).show(*m.Step)
}

func (s *seat) show(committed delivery.Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if committed.Erased {
		delete(s.feed.cursors, committed.Conversation)
	}
	s.feed.commands.note(committed.Updates)
	if len(committed.Events) > 0 {
		committed.Events = s.unseen(&committed)
	}
	s.Hub.Show(&committed, s.feed.briefed.Covers(committed.Key))
}

// unseen returns the events that come next for this node. Those after a hole are left to a survey.
func (s *seat) unseen(committed *delivery.Step) []journal.Event {
	f, events := &s.feed, committed.Events
	if !s.follows(committed.Conversation) {
		delete(f.cursors, committed.Conversation)
		return nil
	}
	at, known := f.cursors[committed.Conversation]
	if committed.Epoch == f.epoch && (known && events[0].Seq <= at+1 || !known && committed.Opens && !f.unbriefed(committed.Key)) {
		f.cursors[committed.Conversation] = max(at, events[len(events)-1].Seq)
		return journal.After(events, at)
	}
	if !f.behind() {
		s.resync()
	}
	return nil
}

func (s *seat) follows(conversation string) bool {
	key := journal.Key{Agent: s.agent, Conversation: conversation}
	return s.feed.heard.Covers(key) || s.Hub.Followed(topicOf(key))
}

// inStep runs then if a conversation, as the agent's node has just described it, meets this node's events without a gap.
func (s *seat) inStep(conversation, epoch string, latest int64, then func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &s.feed
	at, known := f.cursors[conversation]
	switch known = known && s.follows(conversation); {
	case f.behind():
		return errOutOfStep
	case epoch != f.epoch, known && at != latest:
		s.resync()
		return errOutOfStep
	case !known:
		f.cursors[conversation] = latest
	}
	then()
	return nil
}

// listen changes which of the agent's conversations reach the router.
func (s *seat) listen(heard routing.Interest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &s.feed
	if slices.Equal(f.heard, heard) {
		return
	}
	s.dropIdleCursors()
	briefed := f.briefed.And(heard).In(s.agent)
	if !slices.Equal(briefed, f.briefed) {
		s.Router.Do(func(d *routing.Dispatcher, _ time.Time) { d.Retain(s.agent, briefed) })
	}
	if f.heard, f.briefed = heard, briefed; !slices.Equal(heard, briefed) || f.behind() {
		s.resync()
	}
}

func (s *seat) dropIdleCursors() {
	if !s.feed.heard.Covers(journal.Key{Agent: s.agent}) {
		maps.DeleteFunc(s.feed.cursors, func(conversation string, _ int64) bool { return !s.follows(conversation) })
	}
}
