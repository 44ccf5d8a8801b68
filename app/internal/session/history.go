package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

// lookupTimeout is the time for an agent to answer a question that holds up a prompt or a list.
const lookupTimeout = 10 * time.Second

// look asks an agent for the conversation with an id in any letter case.
func (s *Service) look(ctx context.Context, agent agents.ID, id string, limit int) (summary sessions.Summary, messagesJSON string, err error) {
	if limit == 1 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
	}
	summary, messagesJSON, err = s.Archive.History(ctx, agent, id, limit)
	if !errors.As(err, new(sessions.Refusal)) {
		return summary, messagesJSON, err
	}
	// A desktop gives "not found" the same code as any fault, so only its list can tell them apart.
	all, listErr := s.Archive.Conversations(ctx, agent)
	switch i := slices.IndexFunc(all, func(c sessions.Summary) bool { return strings.EqualFold(c.ID, id) }); {
	case listErr != nil:
	case i < 0:
		err = sessions.ErrUnknown
	case all[i].ID != id:
		return s.Archive.History(ctx, agent, all[i].ID, limit)
	}
	return summary, "", err
}

// History answers with a session's newest messages. The deltas that follow go on from the run that it shows in flight.
func (s *Service) History(ctx context.Context, c *routing.Client, address sessions.Address, limit int, answer func(routing.Transcript)) error {
	session, err := s.find(ctx, c, address)
	if err != nil {
		return err
	}
	summary, messagesJSON, err := s.look(ctx, session.Agent, cmp.Or(session.Conversation, session.Name), limit)
	if err != nil && !errors.Is(err, sessions.ErrUnknown) {
		return err
	}
	messages, err := sessions.ReadMessages(messagesJSON, limit)
	if err != nil {
		return err
	}
	session.Conversation = cmp.Or(session.Conversation, summary.ID)
	s.Router.Wait(func(d *routing.Dispatcher, now time.Time) {
		answer(routing.Transcript{Row: d.Current(session.Key, s.row(session, summary)), Messages: messages, InFlight: d.InFlight(session.Key, now)})
	})
	return nil
}

type listed struct {
	key sessions.Key
	row sessions.Row
}

// List returns a page of the sessions of the online agents, newest first, and how many there are.
// An agent that does not answer is left out, unless none does.
func (s *Service) List(ctx context.Context, c *routing.Client, query sessions.Query, offset, limit int) (rows []sessions.Row, total int, err error) {
	asked, err := s.toAsk(ctx, c, query.AgentID)
	if err != nil {
		return nil, 0, err
	}
	lists, failures := make([][]listed, len(asked)), make([]error, len(asked))
	var asking sync.WaitGroup
	for i, agent := range asked {
		asking.Go(func() { lists[i], failures[i] = s.listOf(ctx, agent) })
	}
	if asking.Wait(); len(asked) > 0 && !slices.Contains(failures, nil) {
		return nil, 0, failures[0]
	}
	all := slices.DeleteFunc(slices.Concat(lists...), func(l listed) bool { return !query.Selects(l.key, l.row) })
	slices.SortFunc(all, func(a, b listed) int {
		return cmp.Or(cmp.Compare(b.row.UpdatedAt, a.row.UpdatedAt), cmp.Compare(a.row.Key, b.row.Key))
	})
	page := all[min(offset, len(all)):]
	rows = []sessions.Row{}
	s.Router.Wait(func(d *routing.Dispatcher, _ time.Time) {
		for _, l := range page[:min(limit, len(page))] {
			rows = append(rows, d.Current(l.key, l.row))
		}
	})
	return rows, len(all), nil
}

func (s *Service) toAsk(ctx context.Context, c *routing.Client, agentID string) (asked []agents.ID, err error) {
	roster, err := s.Roster(ctx, c.Grant)
	if err != nil {
		return nil, err
	}
	var only agents.ID
	if strings.TrimSpace(agentID) != "" {
		if only, err = roster.Agent(agentID); err != nil {
			return nil, err
		}
	}
	for _, member := range roster.Agents {
		if (only == "" || only == member.ID) && s.Presence.Online(member.ID) {
			asked = append(asked, member.ID)
		}
	}
	return asked, nil
}

func (s *Service) listOf(ctx context.Context, agent agents.ID) (list []listed, err error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	summaries, err := s.Archive.Conversations(ctx, agent)
	if err != nil {
		return nil, err
	}
	stored, err := s.Store.Sessions(ctx, agent)
	if err != nil {
		return nil, err
	}
	for session, summary := range sessions.Pair(agent, stored, summaries) {
		list = append(list, listed{session.Key, s.row(session, summary)})
	}
	return list, nil
}
