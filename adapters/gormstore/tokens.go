package gormstore

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

type tokenRow struct {
	ID           string `gorm:"primaryKey"`
	Name         string
	SecretSHA256 credentials.Hash `gorm:"column:secret_sha256"`
	Scopes       []string         `gorm:"serializer:json"`
	Agents       []agents.ID      `gorm:"serializer:json"`
	CreatedAt    int64            `gorm:"autoCreateTime:false"`
	ExpiresAt    *int64
	Device       bool
}

func (tokenRow) TableName() string { return "tokens" }

func (row tokenRow) token() credentials.Token {
	t := credentials.Token{Name: row.Name, Hash: row.SecretSHA256, CreatedAt: time.Unix(row.CreatedAt, 0), Device: row.Device}
	t.TokenID, t.Agents = row.ID, row.Agents
	for _, name := range row.Scopes {
		t.Scopes |= credentials.ScopeNamed(name)
	}
	if row.ExpiresAt != nil {
		t.ExpiresAt = time.Unix(*row.ExpiresAt, 0)
	}
	return t
}

// AddToken implements ports.CredentialStore.
func (c *Credentials) AddToken(ctx context.Context, t credentials.Token) error {
	row := tokenRow{ID: t.TokenID, Name: t.Name, SecretSHA256: t.Hash, Scopes: t.Scopes.Names(), Agents: t.Agents, CreatedAt: t.CreatedAt.Unix(), Device: t.Device}
	if !t.ExpiresAt.IsZero() {
		row.ExpiresAt = new(t.ExpiresAt.Unix())
	}
	return c.db.WithContext(ctx).Create(&row).Error
}

// FindToken implements ports.CredentialStore.
func (c *Credentials) FindToken(ctx context.Context, secret credentials.Hash) (credentials.Token, error) {
	var row tokenRow
	err := c.db.WithContext(ctx).Where("secret_sha256 = ?", secret).Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = credentials.ErrUnknownToken
	}
	return row.token(), err
}

// Tokens implements ports.CredentialStore.
func (c *Credentials) Tokens(ctx context.Context) (list []credentials.Token, err error) {
	var rows []tokenRow
	err = c.db.WithContext(ctx).Order("created_at, id").Find(&rows).Error
	for _, row := range rows {
		list = append(list, row.token())
	}
	return list, err
}

// DeleteToken implements ports.CredentialStore.
func (c *Credentials) DeleteToken(ctx context.Context, id string) error {
	return rowsOr(c.db.WithContext(ctx).Where("id = ?", id).Delete(&tokenRow{}), credentials.ErrUnknownToken)
}
