package gormstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
)

// The first format is the LiveAgent gateway's own, so its database opens as it is.
// PostgreSQL runs these too, through inPostgresTypes, so they keep to SQL that both know.
var credentialMigrations = []string{`
CREATE TABLE IF NOT EXISTS agents (
	agent_id        TEXT PRIMARY KEY,
	name            TEXT NOT NULL DEFAULT '' CHECK (length(name) <= 64),
	token_sha256    TEXT,
	created_at      INTEGER NOT NULL,
	token_issued_at INTEGER,
	CHECK ((token_sha256 IS NULL) = (token_issued_at IS NULL))
);
CREATE INDEX IF NOT EXISTS idx_agents_created_at_agent_id ON agents (created_at, agent_id);
`, `
CREATE TABLE claims (
	id            INTEGER PRIMARY KEY,
	secret_sha256 TEXT NOT NULL UNIQUE,
	agent_id      TEXT NOT NULL REFERENCES agents (agent_id) ON DELETE CASCADE
);
CREATE INDEX claims_by_agent ON claims (agent_id, id);
`, `
CREATE TABLE tokens (
	id            TEXT PRIMARY KEY,
	name          TEXT NOT NULL,
	secret_sha256 TEXT NOT NULL UNIQUE,
	scopes        TEXT NOT NULL, -- a JSON array of names
	agents        TEXT,          -- a JSON array of ids; NULL reaches all
	created_at    INTEGER NOT NULL,
	expires_at    INTEGER
);
CREATE TABLE sessions (
	agent_id        TEXT NOT NULL REFERENCES agents (agent_id) ON DELETE CASCADE,
	name            TEXT NOT NULL,
	conversation_id TEXT NOT NULL,
	pending_key     TEXT NOT NULL,
	spawned_by      TEXT NOT NULL,
	verbosity       TEXT NOT NULL,
	PRIMARY KEY (agent_id, name)
);
CREATE INDEX sessions_by_conversation ON sessions (agent_id, conversation_id, name);
`, devicesMigration}

type registrationRow struct {
	AgentID       agents.ID `gorm:"primaryKey"`
	Name          string
	TokenSHA256   *credentials.Hash `gorm:"column:token_sha256"`
	CreatedAt     int64             `gorm:"autoCreateTime:false"`
	TokenIssuedAt *int64
}

func (registrationRow) TableName() string { return "agents" }

func (row registrationRow) registration() credentials.Registration {
	r := credentials.Registration{Agent: row.AgentID, Name: row.Name, CreatedAt: time.Unix(row.CreatedAt, 0)}
	if row.TokenSHA256 != nil && row.TokenIssuedAt != nil {
		r.Token, r.TokenIssuedAt = *row.TokenSHA256, time.Unix(*row.TokenIssuedAt, 0)
	}
	return r
}

// Credentials is a ports.CredentialStore. Every change is synced to the disk.
type Credentials struct{ db *gorm.DB }

// OpenCredentials opens or creates the database at path.
func OpenCredentials(path string) (*Credentials, error) {
	db, err := openSQLite(path, survivesPowerCut, credentialMigrations)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return &Credentials{db}, nil
}

// Close releases the file.
func (c *Credentials) Close() error { return closeSQLite(c.db) }

func (c *Credentials) agent(ctx context.Context, id agents.ID) *gorm.DB {
	return c.db.WithContext(ctx).Model(&registrationRow{}).Where("agent_id = ?", id)
}

// Find implements ports.CredentialStore.
func (c *Credentials) Find(ctx context.Context, id agents.ID) (credentials.Registration, error) {
	var row registrationRow
	switch err := c.agent(ctx, id).Take(&row).Error; {
	case errors.Is(err, gorm.ErrRecordNotFound):
		return credentials.Registration{}, credentials.ErrUnknownAgent
	case err != nil:
		return credentials.Registration{}, err
	}
	return row.registration(), nil
}

// List implements ports.CredentialStore.
func (c *Credentials) List(ctx context.Context) (list []credentials.Registration, err error) {
	var rows []registrationRow
	err = c.db.WithContext(ctx).Order("created_at, agent_id").Find(&rows).Error
	for _, row := range rows {
		list = append(list, row.registration())
	}
	return list, err
}

// Register implements ports.CredentialStore.
func (c *Credentials) Register(ctx context.Context, id agents.ID, now time.Time) error {
	return c.db.WithContext(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&registrationRow{AgentID: id, CreatedAt: now.Unix()}).Error
}

// SetToken implements ports.CredentialStore.
func (c *Credentials) SetToken(ctx context.Context, id agents.ID, token credentials.Hash, name *string, now time.Time) error {
	row := registrationRow{AgentID: id, TokenSHA256: &token, CreatedAt: now.Unix(), TokenIssuedAt: new(now.Unix())}
	replaced := []string{"token_sha256", "token_issued_at"}
	if name != nil {
		row.Name, replaced = *name, append(replaced, "name")
	}
	upsert := clause.OnConflict{Columns: []clause.Column{{Name: "agent_id"}}, DoUpdates: clause.AssignmentColumns(replaced)}
	return c.db.WithContext(ctx).Clauses(upsert).Create(&row).Error
}

// Rename implements ports.CredentialStore.
func (c *Credentials) Rename(ctx context.Context, id agents.ID, name string) error {
	return rowsOr(c.agent(ctx, id).Update("name", name), credentials.ErrUnknownAgent)
}

// Delete implements ports.CredentialStore.
func (c *Credentials) Delete(ctx context.Context, id agents.ID) error {
	return rowsOr(c.agent(ctx, id).Delete(&registrationRow{}), credentials.ErrUnknownAgent)
}

type claimRow struct {
	ID           int64
	SecretSHA256 credentials.Hash `gorm:"column:secret_sha256"`
	AgentID      agents.ID
}

func (claimRow) TableName() string { return "claims" }

// Claim implements ports.CredentialStore. The secret's unique index decides between nodes that claim at once.
func (c *Credentials) Claim(ctx context.Context, secret credentials.Hash, id agents.ID) (agents.ID, error) {
	db := c.db.WithContext(ctx)
	for {
		if owner, err := ownerOf(db, secret); err != nil || owner != "" {
			return owner, err
		}
		added := db.Clauses(clause.OnConflict{DoNothing: true}).Create(&claimRow{SecretSHA256: secret, AgentID: id})
		if added.Error != nil {
			return "", added.Error
		}
		if added.RowsAffected > 0 {
			newestDropped := db.Model(&claimRow{}).Select("id").Where("agent_id = ?", id).Order("id DESC").Offset(ports.MaxClaims).Limit(1)
			return id, db.Where("agent_id = ? AND id <= (?)", id, newestDropped).Delete(&claimRow{}).Error
		}
	}
}

// Owner implements ports.CredentialStore.
func (c *Credentials) Owner(ctx context.Context, secret credentials.Hash) (agents.ID, error) {
	return ownerOf(c.db.WithContext(ctx), secret)
}

func ownerOf(db *gorm.DB, secret credentials.Hash) (agents.ID, error) {
	var row claimRow
	err := db.Where("secret_sha256 = ?", secret).Limit(1).Find(&row).Error
	return row.AgentID, err
}
