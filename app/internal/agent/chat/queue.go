package chat

import (
	"context"
	"fmt"
	"time"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
)

// Act applies a queue action or an approval. It returns the queue afterwards,
// also with a refusal, and the item where the action asks for one.
func (s *Service) Act(ctx context.Context, request promptqueue.Request) (snapshot promptqueue.Snapshot, item []byte, err error) {
	id := request.ConversationID
	if id == "" {
		return snapshot, nil, refusal.New(refusal.Invalid, "conversation_id is required")
	}
	err = s.do(ctx, func(ctx context.Context) (err error) {
		if err = s.act(ctx, request); err == nil && (request.Action == "get_item" || request.Action == "edit_begin") {
			item, err = s.queue(id).ItemJSON(request.ItemID)
		}
		s.advance(ctx, id)
		snapshot = s.queue(id).Snapshot()
		return err
	})
	return snapshot, item, err
}

func (s *Service) act(ctx context.Context, request promptqueue.Request) (err error) {
	queue := s.queue(request.ConversationID)
	switch request.Action {
	case "get", "get_item":
		return nil
	case "tool_approval", "tool_answer":
		return s.answer(request)
	case "remove":
		return s.withdraw(ctx, queue, request.ItemID)
	case "run_now":
		queue, err = queue.Promote(request.ItemID)
	case "move":
		queue, err = queue.Move(request.ItemID, request.Direction == "down")
	case "edit_begin":
		queue, err = queue.BeginEdit(request.ItemID, time.Now())
	case "edit_commit":
		if queue, err = s.withEditedFiles(queue, request); err == nil {
			queue, err = queue.CommitEdit(request.ItemID, request.DraftJSON, request.Revision)
		}
	case "edit_cancel":
		queue, err = queue.CancelEdit(request.ItemID)
	default:
		err = refusal.New(refusal.Unsupported, "this agent does not support the action %.40q", request.Action)
	}
	if err == nil {
		err = s.commit(ctx, ports.HistoryChange{Queue: &queue})
	}
	if current := s.running[request.ConversationID]; err == nil && current != nil && request.Action == "run_now" {
		current.stop(cancelled)
	}
	return err
}

// advance starts a conversation's next prompt if it is idle, dropping those
// that can no longer start. What finds no room waits for the next sweep.
func (s *Service) advance(ctx context.Context, id string) {
	for s.running[id] == nil && len(s.running) < maxRuns {
		rest, prompt, ok := s.queue(id).Next()
		if !ok {
			return
		}
		cause := s.start(ctx, prompt, &rest)
		if cause == nil {
			return
		}
		if err := s.drop(ctx, rest, dropped(prompt, s.failure(prompt, cause))); err != nil {
			s.parts.Log.Error("cannot advance a queue", "conversation_id", id, "error", err)
			return
		}
	}
}

func (s *Service) hold(ctx context.Context, id string) error {
	queue := s.queue(id)
	if len(queue.Items) == 0 {
		return nil
	}
	queue.Held = true
	s.queues[id] = queue // Stop must hold the queue even if that cannot be stored
	return s.commit(ctx, ports.HistoryChange{Queue: &queue})
}

func (s *Service) withdraw(ctx context.Context, queue promptqueue.Queue, itemID string) error {
	rest, prompt, err := queue.Remove(itemID)
	if err != nil {
		return err
	}
	return s.drop(ctx, rest, dropped(prompt, cancelled))
}

func (s *Service) withdrawAll(ctx context.Context, id string) error {
	for _, item := range s.queue(id).Items {
		if err := s.withdraw(ctx, s.queue(id), promptqueue.ItemID(item.RunID)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) drop(ctx context.Context, rest promptqueue.Queue, record history.Run) error {
	if err := s.commit(ctx, ports.HistoryChange{Runs: []history.Run{record}, Queue: &rest}); err != nil {
		return err
	}
	s.parts.Feed.Drop(record)
	return nil
}

// commit stores a change, and only then lets its queue take effect.
func (s *Service) commit(ctx context.Context, change ports.HistoryChange) error {
	if err := s.parts.Store.Commit(ctx, change); err != nil {
		return fmt.Errorf("write history: %w", err)
	}
	if change.Queue != nil {
		s.adopt(*change.Queue)
	}
	return nil
}

func (s *Service) adopt(queue promptqueue.Queue) {
	s.revision++
	queue.Revision = s.revision
	s.queues[queue.ConversationID] = queue
	if len(queue.Items) == 0 {
		delete(s.queues, queue.ConversationID)
	}
	s.parts.Feed.Queue(queue)
}

func (s *Service) queue(id string) promptqueue.Queue {
	if queue, ok := s.queues[id]; ok {
		return queue
	}
	return promptqueue.Queue{ConversationID: id, Revision: s.revision}
}
