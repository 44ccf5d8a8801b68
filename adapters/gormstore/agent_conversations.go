package gormstore

import (
	"context"
	"encoding/json"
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
	Mode         string
	Share        history.Share `gorm:"serializer:json"`
	CreatedMs    int64
	UpdatedMs    int64
	PinnedMs     int64
}

func (agentConversation) TableName() string { return "conversations" }

func (r agentConversation) conversation() history.Conversation {
	c := history.Conversation{
		ID: r.ID, Title: r.Title, Workdir: r.Workdir, Model: r.Model, MessageCount: r.MessageCount, Session: r.Session,
		Mode: r.Mode, Share: r.Share, CreatedAt: time.UnixMilli(r.CreatedMs), UpdatedAt: time.UnixMilli(r.UpdatedMs),
	}
	if r.PinnedMs != 0 {
		c.PinnedAt = time.UnixMilli(r.PinnedMs)
	}
	return c
}

func saveAgentConversation(tx *gorm.DB, c history.Conversation) error {
	if c.Session != "" {
		if err := tx.Exec("INSERT OR REPLACE INTO engine_sessions VALUES (?, ?, ?)", c.Model.ProviderID, c.Session, c.ID).Error; err != nil {
			return err
		}
	}
	return tx.Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "id"}},
		DoUpdates: clause.AssignmentColumns([]string{"workdir", "model", "message_count", "session", "mode", "updated_ms"}),
	}).Create(&agentConversation{
		ID: c.ID, Title: c.Title, Workdir: c.Workdir, Model: c.Model, MessageCount: c.MessageCount, Session: c.Session,
		Mode: c.Mode, CreatedMs: c.CreatedAt.UnixMilli(), UpdatedMs: c.UpdatedAt.UnixMilli(),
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
		if query.Shared {
			db = db.Where("share ->> 'token' IS NOT NULL")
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

// SetShare implements ports.HistoryStore.
func (s *AgentStore) SetShare(ctx context.Context, id string, share history.Share) error {
	encoded, _ := json.Marshal(share) // strings and numbers cannot fail
	return s.amend(ctx, id, "share", string(encoded))
}

// ConversationOfShare implements ports.HistoryStore.
func (s *AgentStore) ConversationOfShare(ctx context.Context, token string) (history.Conversation, error) {
	var row agentConversation
	err := rowsOr(s.session(ctx).Where("share ->> 'token' = ?", token).Find(&row), history.ErrNoShare)
	return row.conversation(), err
}

// ConversationOfSession implements ports.HistoryStore.
func (s *AgentStore) ConversationOfSession(ctx context.Context, providerID, session string) (id string, err error) {
	err = s.session(ctx).Raw("SELECT conversation_id FROM engine_sessions WHERE provider_id = ? AND session = ?", providerID, session).Scan(&id).Error
	return id, err
}

func (s *AgentStore) amend(ctx context.Context, id, column string, value any) error {
	return rowsOr(s.session(ctx).Model(&agentConversation{}).Where("id = ?", id).Update(column, value), history.ErrNoConversation)
}

// Delete implements ports.HistoryStore.
func (s *AgentStore) Delete(ctx context.Context, id string) error {
	return rowsOr(s.session(ctx).Where("id = ?", id).Delete(&agentConversation{}), history.ErrNoConversation)
}
