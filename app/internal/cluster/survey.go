package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
)

// survey asks an agent's node for what follows the cursors, in the conversations that the asker wants.
type survey struct {
	Cursors map[string]int64
	// For what is Heard and not Briefed it asks for the whole windows of runs under way, and for no other past without a cursor.
	Heard, Briefed routing.Interest
	// Commands has the latest update that the asker knows of each, by key.
	Commands map[string]runs.Update
}

type findings struct {
	Epoch    string
	Backlogs []runs.Backlog
	Updates  []runs.Update
}

func (q survey) answer(c *call) error {
	wanted := func(conversation string) bool {
		c.node.mu.RLock()
		defer c.node.mu.RUnlock()
		return c.node.wanted(c.from, journal.Key{Agent: c.agent, Conversation: conversation})
	}
	updates := newerUpdates(c, q.Commands) // read first, so that they are committed by the time of the reply
	return c.chat.Survey(c.agent, maps.Keys(q.Cursors), wanted, func(epoch string, backlogs []runs.Backlog) {
		found := findings{Epoch: epoch, Updates: updates}
		for _, b := range backlogs {
			at, known := q.Cursors[b.Conversation]
			switch brief := q.Heard.Covers(b.Key) && !q.Briefed.Covers(b.Key); {
			case brief && b.Unsettled:
			case brief && !known:
				b = runs.Backlog{Key: b.Key, Epoch: b.Epoch, EvictedThrough: b.LatestSeq()}
			case known && at >= b.LatestSeq() && len(endedUnseen(b, at)) == 0:
				continue
			default:
				b.Events, b.EvictedThrough, b.Snapshot = journal.After(b.Events, at), min(max(b.EvictedThrough, at), b.LatestSeq()), nil
			}
			found.Backlogs = append(found.Backlogs, b)
		}
		c.reply(found)
	})
}

// endedUnseen lists the runs whose end is not among the events after a cursor, yet may be news.
func endedUnseen(b runs.Backlog, at int64) []runs.Note {
	return slices.DeleteFunc(slices.Clone(b.Notes), func(n runs.Note) bool {
		return n.End == nil || n.End.Seq != 0 && (n.End.Seq <= at || n.End.Seq > b.EvictedThrough)
	})
}

// resync notes that events may have been missed, and fetches them.
func (s *seat) resync() {
	if s.feed.lapses++; s.feed.surveying == nil {
		s.feed.surveying = make(chan struct{})
		s.spawn(s.keepSurveying)
	}
}

// keepSurveying ends once nothing is missing, or the agent has no node. Its next node will cause a resync.
func (s *seat) keepSurveying() {
	for {
		s.mu.Lock()
		f, r := &s.feed, s.route()
		if !f.behind() || !r.found() || s.ctx.Err() != nil {
			close(f.surveying)
			f.surveying = nil
			s.mu.Unlock()
			return
		}
		s.dropIdleCursors()
		q, lapses := survey{Cursors: maps.Clone(f.cursors), Heard: f.heard, Briefed: f.briefed, Commands: f.commands.latest()}, f.lapses
		s.mu.Unlock()

		ctx, cancel := context.WithTimeout(s.ctx, time.Minute)
		err := r.ask(ctx, q, func(result any) error {
			s.mend(q, result.(findings), lapses)
			return nil
		})
		if cancel(); err != nil {
			time.Sleep(retryPeriod)
		}
	}
}

func (s *seat) mend(q survey, found findings, lapses int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &s.feed
	if found.Epoch != f.epoch {
		for conversation := range f.cursors {
			s.Hub.Reset(delivery.Topic{Agent: s.agent, Conversation: conversation})
		}
		clear(f.cursors)
		f.epoch = found.Epoch
	}
	if missed := f.commands.missed(q.Commands, found.Updates); len(missed) > 0 {
		s.Hub.Show(&delivery.Step{Committed: routing.Committed{Key: journal.Key{Agent: s.agent}}, Updates: missed}, false)
	}
	// A briefing must be of the moment at which events start to reach the router.
	current := lapses == f.lapses
	for _, b := range found.Backlogs {
		if s.follows(b.Conversation) {
			s.fill(b, current && f.unbriefed(b.Key))
		}
	}
	if f.mended = lapses; current {
		f.briefed = f.heard
	}
}

// fill shows the hub the part of a conversation that it has missed.
func (s *seat) fill(b runs.Backlog, briefing bool) {
	f := &s.feed
	at := f.cursors[b.Conversation]
	if f.cursors[b.Conversation] = max(at, b.LatestSeq()); at < b.EvictedThrough {
		s.Hub.Reset(topicOf(b.Key))
	}
	missed := routing.Committed{Key: b.Key, Epoch: b.Epoch, Events: journal.After(b.Events, at), Notes: b.Notes}
	s.Hub.Show(&delivery.Step{Committed: missed}, f.briefed.Covers(b.Key))
	if !f.unbriefed(b.Key) {
		s.Usage.EventsFilled.Add(int64(len(missed.Events)))
	}
	switch {
	case briefing && b.Unsettled:
		s.Router.Do(func(d *routing.Dispatcher, now time.Time) { d.Refill(b, now) })
	case f.briefed.Covers(b.Key):
		s.Router.Do(func(d *routing.Dispatcher, now time.Time) {
			over := slices.DeleteFunc(endedUnseen(b, at), func(n runs.Note) bool { return !d.Live(routing.Run{Agent: s.agent, ID: n.RunID}) })
			d.Take(routing.Committed{Key: b.Key, Epoch: b.Epoch, Unseen: over}, now)
		})
	}
}
