package chat

import (
	"context"
	"errors"
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// Absence is what chat needs to serve those who are away: agents that sleep, and people who are not looking.
type Absence struct {
	// Registered reports whether an agent exists, so that prompts may wait for it.
	Registered func(ctx context.Context, agent agents.ID) (bool, error)
	// Alert hears, once it is committed, of news that nobody has seen. It must not wait.
	Alert func(agent agents.ID, entry runs.Entry)
}

// ServeAbsent must be called before Load. Without it no prompt waits and nobody is alerted.
func (s *Service) ServeAbsent(absence Absence) { s.absence = absence }

// reach wakes a command's agent, or reports that the command may wait for it.
func (s *Service) reach(ctx context.Context, agent agents.ID, wait time.Duration) (away bool, err error) {
	err = s.wake(ctx, agent, true)
	// A machine that has just gone to sleep still has a link, and answers nothing.
	asleep := errors.Is(err, agents.ErrOffline) || errors.Is(err, agents.ErrLeft) || errors.Is(err, agents.ErrTimeout)
	if !asleep || wait <= 0 || s.absence.Registered == nil {
		return false, err
	}
	// If the directory cannot be read, the sender keeps the prompt and tries again.
	if registered, lookupErr := s.absence.Registered(ctx, agent); lookupErr != nil || !registered {
		return false, err
	}
	return true, nil
}

// Withdraw takes back a prompt that waits for its agent. Repeating it changes nothing.
func (s *Service) Withdraw(agent agents.ID, runID string) error {
	d := s.book.Load().find(agent)
	if d == nil {
		return runs.ErrNotWaiting
	}
	var withdrawn bool
	err := await(func(done func(error)) error {
		return d.change(func(st *step) error {
			st.entry.done = done
			if t := d.threadOf(runID); t != nil {
				st.apply(t, runs.Withdraw{RunID: runID})
				withdrawn = t.conversation.Withdrawn(runID)
			}
			return nil
		})
	}, func() {})
	if err == nil && !withdrawn {
		return runs.ErrNotWaiting
	}
	return err
}

// Seen notes that a person has a run's news on screen.
func (s *Service) Seen(agent agents.ID, seen runs.Seen) {
	if d := s.book.Load().find(agent); d != nil {
		if t := d.threadOf(seen.RunID); t != nil {
			d.applyTo(t, seen)
		}
	}
}

// Deleted takes the runs of a conversation that its agent has deleted out of the inbox.
func (s *Service) Deleted(agent agents.ID, conversation string) {
	d := s.book.Load().find(agent)
	if d == nil || conversation == drafts {
		return
	}
	_ = d.change(func(st *step) error { // while the journal fails, they stay for their day
		if t := d.threads[conversation]; t != nil {
			st.apply(t, runs.Deleted{})
		}
		return nil
	})
}

// Inbox lists the runs of all agents. Each body is a runs.Entry.
func (s *Service) Inbox() []*ports.Message { return s.hub.Retained(delivery.SlotInbox) }

func (s *Service) alert(agent agents.ID, entries []runs.Entry) {
	for _, entry := range entries {
		if s.absence.Alert != nil {
			s.absence.Alert(agent, entry)
		}
	}
}
