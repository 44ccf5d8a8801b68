package session

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
)

// Send starts a run, once for each idempotency key. It calls accepted before the
// run's events and, unless it is nil, ended after the last of them.
func (s *Service) Send(ctx context.Context, c *routing.Client, prompt sessions.Prompt, accepted func(routing.Receipt), ended func(routing.Result)) error {
	received := time.Now()
	command := commandOf(prompt)
	if err := command.Normalise(); err != nil {
		return sessions.Invalid(err.Error())
	}
	session, err := s.find(ctx, c, prompt.Address)
	if err != nil {
		return err
	}
	if _, repeated := s.Chat.Find(session.Agent, command.Key); !repeated {
		release, err := s.Peers.Take(ctx, session.Key)
		if err != nil {
			return err
		}
		defer release()
		if session, err = s.prepare(ctx, session.Key, command.Key); err != nil {
			return err
		}
		if session.Conversation == "" {
			defer s.settle(ctx, session.Key)
		}
	}
	command.Conversation, command.Audience.Session = session.Conversation, session.Name

	over := make(chan *finished, 1)
	sender := &receiptTaker{func(got ports.ChatAccepted) {
		s.Router.Do(func(d *routing.Dispatcher, now time.Time) {
			id := routing.Run{Agent: session.Agent, ID: got.RunID}
			receipt := routing.Receipt{Key: session.Key, AtMilli: got.AtMilli, Repeated: got.Deduped}
			var past *finished
			if got.Deduped {
				past = s.rejoin(d, c, id, got.Receipt, now)
			} else {
				link := routing.LinkOf(runs.Note{Audience: command.Audience, Key: command.Key})
				d.Expect(c, id, link, &routing.Timing{Sender: c, Received: received, Answered: now}, now)
			}
			if past != nil {
				receipt.Result = &past.Result
			} else if ended != nil {
				d.Await(c, id, ended)
			}
			accepted(receipt)
			over <- past
		})
	}}
	if err := s.Chat.Submit(ctx, ports.Caller{Viewer: sender, Agent: session.Agent}, command); err != nil {
		return err
	}
	if past := <-over; past != nil && ended != nil {
		return s.recall(*past, ended)
	}
	return nil
}

func commandOf(prompt sessions.Prompt) *runs.Command {
	command := &runs.Command{
		Type: runs.TypeSubmit, Key: prompt.IdempotencyKey, Message: prompt.Message, Mode: "tools", Audience: runs.Audience{Hidden: prompt.Hidden},
	}
	if level := strings.ToLower(strings.TrimSpace(prompt.Thinking)); level != "" {
		command.Controls = &runs.Controls{Thinking: level != "off", Reasoning: level}
	}
	return command
}

// receiptTaker is the outbox of a prompt's sender. All else that the sender is due comes through the dispatcher.
type receiptTaker struct{ take func(ports.ChatAccepted) }

func (r *receiptTaker) Send(m *ports.Message) error {
	if accepted, ok := m.Body.(ports.ChatAccepted); ok {
		r.take(accepted)
	}
	return nil
}

func (*receiptTaker) Close(ports.CloseReason) {}

// prepare finds the conversation for a prompt, or notes that the prompt is to make one.
func (s *Service) prepare(ctx context.Context, key sessions.Key, idempotencyKey string) (sessions.Session, error) {
	if !s.Presence.Online(key.Agent) {
		return sessions.Session{}, agents.ErrOffline
	}
	session, err := s.awaitBinding(ctx, key)
	if err != nil {
		return session, err
	}
	// A conversation that was deleted while the gateway was away shows itself by failing a run.
	last, _ := s.lastEnded(session)
	doubtful := last.End != nil && routing.ResultOf(last.End.Ending).Status == sessions.Failed
	if session.Conversation != "" && !doubtful {
		return session, nil
	}
	switch summary, _, err := s.look(ctx, key.Agent, cmp.Or(session.Conversation, key.Name), 1); {
	case err == nil:
		session.Conversation = summary.ID
		return session, nil
	case errors.Is(err, sessions.ErrUnknown):
	case session.Conversation != "":
		return session, nil
	case uuid.Validate(key.Name) == nil: // as an alias it could hide a conversation for good
		return session, err
	}
	return s.edit(ctx, key, func(session sessions.Session) (sessions.Session, error) {
		session.Conversation, session.PendingKey = "", idempotencyKey
		return session, nil
	})
}

// finished is a run whose end clients have been told of.
type finished struct {
	routing.Result
	run          routing.Run
	conversation string
}

// rejoin takes a repeated prompt. It returns nil if its run is still under way.
func (s *Service) rejoin(d *routing.Dispatcher, c *routing.Client, id routing.Run, receipt runs.Receipt, now time.Time) *finished {
	note, conversation, known := s.Chat.Locate(id.Agent, id.ID)
	past := &finished{routing.Result{Status: sessions.Done}, id, conversation}
	switch {
	case d.Live(id) || known && note.Open():
		d.Expect(c, id, routing.LinkOf(note), nil, now)
		return nil
	case note.End != nil:
		past.Result = routing.ResultOf(note.End.Ending)
	case receipt.Conversation == "" && receipt.Update != nil:
		past.Result = routing.ResultOf(runs.Ending{ErrorCode: receipt.Update.ErrorCode, Message: receipt.Update.Message})
	}
	return past
}

func (s *Service) recall(past finished, ended func(routing.Result)) error {
	return s.Chat.Backlog(journal.Key{Agent: past.run.Agent, Conversation: past.conversation}, func(backlog runs.Backlog) {
		s.Router.Do(func(d *routing.Dispatcher, now time.Time) {
			past.Text = d.Recall(past.run, backlog, now)
			ended(past.Result)
		})
	})
}
