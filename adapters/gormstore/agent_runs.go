package gormstore

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

type agentRun struct {
	ID              string
	ClientRequestID string
	ConversationID  string
	Phase           history.Phase
	Outcome         transcript.Outcome `gorm:"serializer:json"`
	UpdatedMs       int64
}

func (agentRun) TableName() string { return "runs" }

func (r agentRun) run() history.Run {
	return history.Run{
		ID: r.ID, ClientRequestID: r.ClientRequestID, ConversationID: r.ConversationID,
		Phase: r.Phase, Outcome: r.Outcome, UpdatedAt: time.UnixMilli(r.UpdatedMs),
	}
}

type agentQueue struct {
	ConversationID string            `gorm:"primaryKey"`
	Queue          promptqueue.Queue `gorm:"serializer:json"`
}

func (agentQueue) TableName() string { return "queues" }

// Commit implements ports.HistoryStore.
func (s *AgentStore) Commit(ctx context.Context, change ports.HistoryChange) error {
	return s.session(ctx).Transaction(func(tx *gorm.DB) (err error) {
		if change.Conversation != nil {
			err = saveAgentConversation(tx, *change.Conversation)
		}
		if err == nil && change.Begin != nil {
			err = beginAgentTurn(tx, *change.Begin)
		}
		for _, turn := range change.Whole {
			if err == nil {
				err = beginAgentTurn(tx, turn)
			}
			if err == nil {
				err = endAgentTurn(tx, turn)
			}
		}
		if err == nil && change.End != nil {
			err = endAgentTurn(tx, *change.End)
		}
		if err == nil && change.Queue != nil {
			err = saveAgentQueue(tx, *change.Queue)
		}
		for _, r := range change.Runs {
			if err == nil {
				err = replaceAgentRow(tx, &agentRun{r.ID, r.ClientRequestID, r.ConversationID, r.Phase, r.Outcome, r.UpdatedAt.UnixMilli()})
			}
		}
		return err
	})
}

func saveAgentQueue(tx *gorm.DB, queue promptqueue.Queue) error {
	if len(queue.Items) == 0 {
		return tx.Where("conversation_id = ?", queue.ConversationID).Delete(&agentQueue{}).Error
	}
	return replaceAgentRow(tx, &agentQueue{queue.ConversationID, queue})
}

// Run implements ports.HistoryStore.
func (s *AgentStore) Run(ctx context.Context, id, clientRequestID string) (history.Run, error) {
	var row agentRun
	err := rowsOr(s.session(ctx).Where("id = ?", id).Find(&row), history.ErrNoRun)
	if errors.Is(err, history.ErrNoRun) && clientRequestID != "" {
		err = rowsOr(s.session(ctx).Where("client_request_id = ?", clientRequestID).Limit(1).Find(&row), history.ErrNoRun)
	}
	return row.run(), err
}

// UnreportedRuns implements ports.HistoryStore.
func (s *AgentStore) UnreportedRuns(ctx context.Context) ([]history.Run, error) {
	var rows []agentRun
	// Within a millisecond, a run that has ended came before one that still runs.
	err := s.session(ctx).Where("phase IN ?", []history.Phase{history.Running, history.Ended}).Order("updated_ms, phase").Find(&rows).Error
	var runs []history.Run
	for _, row := range rows {
		runs = append(runs, row.run())
	}
	return runs, err
}

// MarkReported implements ports.HistoryStore.
func (s *AgentStore) MarkReported(ctx context.Context, runID string) error {
	return s.session(ctx).Model(&agentRun{}).Where("id = ? AND phase = ?", runID, history.Ended).Update("phase", history.Reported).Error
}

// ForgetRuns implements ports.HistoryStore.
func (s *AgentStore) ForgetRuns(ctx context.Context, before time.Time) error {
	settled := []history.Phase{history.Reported, history.Dropped}
	return s.session(ctx).Where("phase IN ? AND updated_ms < ?", settled, before.UnixMilli()).Delete(&agentRun{}).Error
}

// Queues implements ports.HistoryStore.
func (s *AgentStore) Queues(ctx context.Context) ([]promptqueue.Queue, error) {
	var rows []agentQueue
	err := s.session(ctx).Find(&rows).Error
	var queues []promptqueue.Queue
	for _, row := range rows {
		queues = append(queues, row.Queue)
	}
	return queues, err
}
