package chat

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// updatesFor is how long a command's sender hears what became of it. It covers the longest startup watchdog.
const updatesFor = 2 * time.Minute

var errLegacyAgent = errors.New("desktop chat protocol is incompatible; update LiveAgent desktop")

// Prepare wakes an agent's chat runtime and returns its status.
func (s *Service) Prepare(ctx context.Context, agent agents.ID) (agents.Status, error) {
	if err := s.wake(ctx, agent, false); err != nil && !errors.Is(err, errLegacyAgent) {
		return agents.Status{}, err
	}
	return s.agents.Status(agent), nil
}

func (s *Service) wake(ctx context.Context, agent agents.ID, reuse bool) error {
	if s.agents.Online(agent) && !s.agents.Reliable(agent) {
		return errLegacyAgent
	}
	return s.agents.Wake(ctx, agent, s.timeouts.Prepare, reuse)
}

// await queues an entry through enqueue, and waits for its commit. then runs
// right after it, ahead of anything that a later entry sends.
func await(enqueue func(done func(error)) error, then func()) error {
	result := make(chan error, 1)
	err := enqueue(func(err error) {
		if err == nil {
			then()
		}
		result <- err
	})
	if err != nil {
		return err
	}
	return <-result
}

// Submit stores a prompt and sends it to the agent, once for each key. It
// answers the caller itself, so that the receipt precedes the run's updates.
func (s *Service) Submit(ctx context.Context, from ports.Caller, command *runs.Command) error {
	if err := command.Normalise(); err != nil {
		return err
	}
	if repeated, err := s.repeat(from, command.Key); repeated || err != nil {
		return err
	}
	if err := s.Ready(); err != nil {
		return err
	}
	away, err := s.reach(ctx, from.Agent, command.Wait)
	if err != nil {
		return err
	}
	d := s.book.Load().desk(from.Agent)
	d.shed()
	var accepted ports.ChatAccepted
	return await(func(done func(error)) error {
		return d.change(func(st *step) (err error) {
			st.entry.done = done
			if accepted.Receipt, accepted.Deduped = d.ledger.Find(command.Key); !accepted.Deduped {
				accepted.Receipt, err = st.accept(command, away)
			}
			return err
		})
	}, func() { s.confirm(from, accepted) })
}

// repeat answers a command whose key is known, which needs neither the agent nor a write.
func (s *Service) repeat(from ports.Caller, key string) (repeated bool, err error) {
	b := s.book.Load()
	d := b.find(from.Agent)
	if d == nil {
		return false, nil
	}
	var accepted ports.ChatAccepted
	err = await(func(done func(error)) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		if accepted.Receipt, accepted.Deduped = d.ledger.Find(key); !accepted.Deduped {
			done(nil)
			return nil
		}
		return s.queue.add(b, entry{agent: from.Agent, done: done})
	}, func() {
		if accepted.Deduped {
			s.confirm(from, accepted)
		}
	})
	return accepted.Deduped, err
}

func (s *step) accept(command *runs.Command, agentAway bool) (runs.Receipt, error) {
	if s.desk.bytes.Load() > maxDeskBytes {
		return runs.Receipt{}, errDeskFull
	}
	t, err := s.thread(command.Conversation)
	if err != nil {
		return runs.Receipt{}, err
	}
	if s.lock(t).Full() {
		return runs.Receipt{}, runs.ErrTooManyRuns
	}
	receipt := runs.Receipt{Key: command.Key, RunID: "chat-command-" + uuid.NewString(), Conversation: t.id, AtMilli: s.now.UnixMilli()}
	receipt.AcceptedSeq = s.applyToRun(t, receipt.RunID, runs.Submit{RunID: receipt.RunID, Command: command, AgentAway: agentAway}).AcceptedSeq
	s.storeForAgent(s.desk.ledger.Add(receipt))
	return receipt, nil
}

func (s *Service) confirm(to ports.Caller, accepted ports.ChatAccepted) {
	_ = to.Viewer.Send(&ports.Message{Agent: to.Agent, RequestID: to.RequestID, Body: accepted})
	if accepted.Update != nil {
		_ = to.Viewer.Send(&ports.Message{Agent: to.Agent, Body: *accepted.Update})
	}
	topic := delivery.Topic{Agent: to.Agent, RunID: accepted.RunID}
	s.hub.Subscribe(to.Viewer, topic)
	time.AfterFunc(updatesFor, func() { s.hub.Unsubscribe(to.Viewer, topic) })
}

// Cancel stops a conversation's current run, unless onlyRun names another. It
// returns the run's id, or "" if there was nothing to stop.
func (s *Service) Cancel(agent agents.ID, conversation, onlyRun string) (runID string, err error) {
	if !s.agents.Online(agent) {
		return "", agents.ErrOffline
	}
	d := s.book.Load().desk(agent)
	err = await(func(done func(error)) error {
		return d.change(func(st *step) error {
			st.entry.done = done
			if t := d.threads[conversation]; t != nil {
				if current := st.lock(t).CurrentRun(); current != "" && (onlyRun == "" || onlyRun == current) {
					runID = current
					st.apply(t, runs.Cancel{})
				}
			}
			return nil
		})
	}, func() {})
	return runID, err
}
