package gormstore

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/domain/uploads"
)

type agentTurn struct {
	RunID          string `gorm:"primaryKey"`
	ConversationID string
	Position       int
	MessageID      string
	StartedMs      int64
	Model          transcript.Model   `gorm:"serializer:json"`
	Outcome        transcript.Outcome `gorm:"serializer:json"`
	Prompt         string
	Files          []uploads.File `gorm:"serializer:json"`
}

func (agentTurn) TableName() string { return "turns" }

func beginAgentTurn(tx *gorm.DB, t transcript.Turn) error {
	if err := tx.Where("conversation_id = ? AND position >= ?", t.ConversationID, t.Offset).Delete(&agentTurn{}).Error; err != nil {
		return err
	}
	err := tx.Create(&agentTurn{
		RunID: t.RunID, ConversationID: t.ConversationID, Position: t.Offset, MessageID: t.MessageID,
		StartedMs: t.StartedAt.UnixMilli(), Model: t.Model, Prompt: t.Prompt, Files: t.Files,
	}).Error
	if err != nil {
		return err
	}
	return indexAgentTurn(tx, t)
}

func endAgentTurn(tx *gorm.DB, t transcript.Turn) error {
	ended := tx.Model(&agentTurn{}).Where("run_id = ?", t.RunID).Select("outcome").Updates(&agentTurn{Outcome: t.Outcome})
	if err := rowsOr(ended, history.ErrNoTurn); err != nil {
		return err
	}
	if err := tx.Exec("DELETE FROM turn_events WHERE run_id = ?", t.RunID).Error; err != nil {
		return err
	}
	if err := indexAgentTurn(tx, t); err != nil {
		return err
	}
	return appendAgentEvents(tx, t.RunID, t.Events)
}

// Append implements ports.HistoryStore.
func (s *AgentStore) Append(ctx context.Context, runID string, events []transcript.Event) error {
	return appendAgentEvents(s.session(ctx), runID, events)
}

func appendAgentEvents(db *gorm.DB, runID string, events []transcript.Event) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // tool arguments must come back byte for byte
	if err := encoder.Encode(events); err != nil {
		return err
	}
	return db.Exec("INSERT INTO turn_events (run_id, events) VALUES (?, ?)", runID, encoded.String()).Error
}

// Turns implements ports.HistoryStore.
func (s *AgentStore) Turns(ctx context.Context, conversationID string, before, limit int) ([]transcript.Turn, error) {
	return s.turns(ctx, limit, "conversation_id = ? AND position < ?", conversationID, before)
}

// TurnOfMessage implements ports.HistoryStore.
func (s *AgentStore) TurnOfMessage(ctx context.Context, conversationID, messageID string) (transcript.Turn, error) {
	return s.turn(ctx, "conversation_id = ? AND message_id = ?", conversationID, messageID)
}

// TurnOfRun implements ports.HistoryStore.
func (s *AgentStore) TurnOfRun(ctx context.Context, runID string) (transcript.Turn, error) {
	return s.turn(ctx, "run_id = ?", runID)
}

func (s *AgentStore) turn(ctx context.Context, where string, args ...any) (transcript.Turn, error) {
	turns, err := s.turns(ctx, 1, where, args...)
	if err != nil {
		return transcript.Turn{}, err
	}
	if len(turns) == 0 {
		return transcript.Turn{}, history.ErrNoTurn
	}
	return turns[0], nil
}

// turns reads in one transaction, so that a turn never has the outcome of one
// moment and the events of another.
func (s *AgentStore) turns(ctx context.Context, limit int, where string, args ...any) ([]transcript.Turn, error) {
	var rows []agentTurn
	var batches []struct{ RunID, Events string }
	err := s.session(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Where(where, args...).Order("position DESC").Limit(limit).Find(&rows).Error; err != nil {
			return err
		}
		ids := make([]string, len(rows))
		for i, row := range rows {
			ids[i] = row.RunID
		}
		return tx.Table("turn_events").Select("run_id, events").Where("run_id IN ?", ids).Order("id").Scan(&batches).Error
	})
	if err != nil {
		return nil, err
	}
	events := map[string][]transcript.Event{}
	for _, batch := range batches {
		var decoded []transcript.Event
		if err := json.Unmarshal([]byte(batch.Events), &decoded); err != nil {
			return nil, fmt.Errorf("read the events of run %s: %w", batch.RunID, err)
		}
		events[batch.RunID] = append(events[batch.RunID], decoded...)
	}
	var turns []transcript.Turn
	for _, row := range rows {
		turns = append(turns, transcript.Turn{
			RunID: row.RunID, ConversationID: row.ConversationID, MessageID: row.MessageID, Offset: row.Position,
			Prompt: row.Prompt, Files: row.Files, StartedAt: time.UnixMilli(row.StartedMs), Model: row.Model, Events: events[row.RunID], Outcome: row.Outcome,
		})
	}
	return turns, nil
}
