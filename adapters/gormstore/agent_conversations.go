package gormstore

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/transcript"
)

type agentConversation struct {
	ID           string
	Title        string
	Workdir      string
	Model        transcript.Model `gorm:"serializer:json"`
	MessageCount int
	Session      string
	CreatedMs    int64
	UpdatedMs    int64
	PinnedMs     int64
}

func (agentConversation) TableName() string { return "conversations" }

func (r agentConversation) conversation() history.Conversation {
	c := history.Conversation{
		ID: r.ID, Title: r.Title, Workdir: r.Workdir, Model: r.Model, MessageCount: r.MessageCount, Session: r.Session,
		CreatedAt: time.UnixMilli(r.CreatedMs), UpdatedAt: time.UnixMilli(r.UpdatedMs),
	}
	if r.PinnedMs != 0 {
		c.PinnedAt = time.UnixMilli(r.PinnedMs)
	}
	return c
}

func saveAgentConversation(tx *gorm.DB, c history.Conversation) error {
	return tx.Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "id"}},
		DoUpdates: clause.AssignmentColumns([]string{"workdir", "model", "message_count", "session", "updated_ms"}),
	}).Create(&agentConversation{
		ID: c.ID, Title: c.Title, Workdir: c.Workdir, Model: c.Model, MessageCount: c.MessageCount, Session: c.Session,
		CreatedMs: c.CreatedAt.UnixMilli(), UpdatedMs: c.UpdatedAt.UnixMilli(),
	}).Error
}

// Conversation implements ports.HistoryStore.
func (s *AgentStore) Conversation(ctx context.Context, id string) (history.Conversation, error) {
	var row agentConversation
	err := rowsOr(s.session(ctx).Where("id = ?", id).Find(&row), history.ErrNoConversation)
	return row.conversation(), err
}

// Conversations implements ports.HistoryStore.
func (s *AgentStore) Conversations(ctx context.Context, query history.Query) ([]history.Conversation, int, error) {
	matching := func() *gorm.DB {
		db := s.session(ctx).Model(&agentConversation{})
		if query.Workdir != nil {
			db = db.Where("workdir = ?", *query.Workdir)
		}
		return db
	}
	var total int64
	if err := matching().Count(&total).Error; err != nil {
		return nil, 0, err
	}
	var rows []agentConversation
	err := matching().Order("pinned_ms DESC, updated_ms DESC, id").Offset(query.Skip).Limit(query.Limit).Find(&rows).Error
	var page []history.Conversation
	for _, row := range rows {
		page = append(page, row.conversation())
	}
	return page, int(total), err
}

// Workdirs implements ports.HistoryStore.
func (s *AgentStore) Workdirs(ctx context.Context) ([]history.Workdir, error) {
	var rows []struct {
		Workdir string
		Total   int
		Latest  int64
	}
	err := s.session(ctx).Model(&agentConversation{}).Select("workdir, count(*) AS total, max(updated_ms) AS latest").
		Where("workdir <> ''").Group("workdir").Order("latest DESC, workdir").Scan(&rows).Error
	var workdirs []history.Workdir
	for _, row := range rows {
		workdirs = append(workdirs, history.Workdir{Path: row.Workdir, Conversations: row.Total, UpdatedAt: time.UnixMilli(row.Latest)})
	}
	return workdirs, err
}

// Rename implements ports.HistoryStore.
func (s *AgentStore) Rename(ctx context.Context, id, title string) error {
	return s.amend(ctx, id, "title", title)
}

// Pin implements ports.HistoryStore.
func (s *AgentStore) Pin(ctx context.Context, id string, at time.Time) error {
	return s.amend(ctx, id, "pinned_ms", max(0, at.UnixMilli()))
}

func (s *AgentStore) amend(ctx context.Context, id, column string, value any) error {
	return rowsOr(s.session(ctx).Model(&agentConversation{}).Where("id = ?", id).Update(column, value), history.ErrNoConversation)
}

// Delete implements ports.HistoryStore.
func (s *AgentStore) Delete(ctx context.Context, id string) error {
	return rowsOr(s.session(ctx).Where("id = ?", id).Delete(&agentConversation{}), history.ErrNoConversation)
}
