package gormstore

import (
	"context"
	"errors"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/sessions"
)

type sessionRow struct {
	AgentID        agents.ID `gorm:"primaryKey"`
	Name           string    `gorm:"primaryKey"`
	ConversationID string
	PendingKey     string
	SpawnedBy      string
	Verbosity      sessions.Verbosity
}

func (sessionRow) TableName() string { return "sessions" }

func (row sessionRow) session() sessions.Session {
	return sessions.Session{
		Key:          sessions.Key{Agent: row.AgentID, Name: row.Name},
		Conversation: row.ConversationID, PendingKey: row.PendingKey, SpawnedBy: row.SpawnedBy, Verbosity: row.Verbosity,
	}
}

func sessionsOf(db *gorm.DB, agent agents.ID) *gorm.DB {
	return db.Model(&sessionRow{}).Where("agent_id = ?", agent).Order("name")
}

func firstSession(query *gorm.DB) (sessions.Session, error) {
	var row sessionRow
	err := query.Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = sessions.ErrUnknown
	}
	return row.session(), err
}

// Session implements ports.SessionStore.
func (c *Credentials) Session(ctx context.Context, key sessions.Key) (sessions.Session, error) {
	return firstSession(sessionsOf(c.db.WithContext(ctx), key.Agent).Where("name = ?", key.Name))
}

// SessionOf implements ports.SessionStore.
func (c *Credentials) SessionOf(ctx context.Context, agent agents.ID, conversation string) (sessions.Session, error) {
	return firstSession(sessionsOf(c.db.WithContext(ctx), agent).Where("conversation_id = ?", conversation))
}

// Sessions implements ports.SessionStore.
func (c *Credentials) Sessions(ctx context.Context, agent agents.ID) (list []sessions.Session, err error) {
	var rows []sessionRow
	err = sessionsOf(c.db.WithContext(ctx), agent).Find(&rows).Error
	for _, row := range rows {
		list = append(list, row.session())
	}
	return list, err
}

// SaveSession implements ports.SessionStore.
func (c *Credentials) SaveSession(ctx context.Context, s sessions.Session) error {
	row := sessionRow{AgentID: s.Agent, Name: s.Name, ConversationID: s.Conversation, PendingKey: s.PendingKey, SpawnedBy: s.SpawnedBy, Verbosity: s.Verbosity}
	return c.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		// Nodes take turns on the agent's row, or each could add the last session that fits.
		if err := tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}).Where("agent_id = ?", s.Agent).Find(&registrationRow{}).Error; err != nil {
			return err
		}
		var others int64
		if err := sessionsOf(tx, s.Agent).Where("name <> ?", s.Name).Count(&others).Error; err != nil {
			return err
		}
		if others >= sessions.MaxPerAgent {
			return sessions.ErrTooMany
		}
		return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&row).Error
	})
}

// DeleteSession implements ports.SessionStore.
func (c *Credentials) DeleteSession(ctx context.Context, key sessions.Key) error {
	return c.db.WithContext(ctx).Where("agent_id = ? AND name = ?", key.Agent, key.Name).Delete(&sessionRow{}).Error
}
