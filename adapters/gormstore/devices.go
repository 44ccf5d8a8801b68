package gormstore

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/push"
)

// devicesMigration is format 4. SQLite and PostgreSQL read it alike.
const devicesMigration = `
ALTER TABLE tokens ADD COLUMN device BOOLEAN NOT NULL DEFAULT FALSE;
CREATE TABLE pairings (
	code_sha256      TEXT PRIMARY KEY,
	name             TEXT NOT NULL,
	scopes           TEXT NOT NULL, -- as in tokens
	agents           TEXT,
	token_expires_at BIGINT,
	expires_at       BIGINT NOT NULL
);
CREATE TABLE push_keys (
	id          INTEGER PRIMARY KEY CHECK (id = 1),
	public_key  TEXT NOT NULL,
	private_key TEXT NOT NULL
);
CREATE TABLE push_subscriptions (
	endpoint     TEXT PRIMARY KEY,
	p256dh       TEXT NOT NULL,
	auth         TEXT NOT NULL,
	owner_sha256 TEXT NOT NULL,
	renewed_at   BIGINT NOT NULL
);
CREATE INDEX push_subscriptions_by_owner ON push_subscriptions (owner_sha256, renewed_at);
`

type pairingRow struct {
	CodeSHA256     credentials.Hash `gorm:"column:code_sha256;primaryKey"`
	Name           string
	Scopes         []string    `gorm:"serializer:json"`
	Agents         []agents.ID `gorm:"serializer:json"`
	TokenExpiresAt *int64
	ExpiresAt      int64
}

func (pairingRow) TableName() string { return "pairings" }

// AddPairing implements ports.PairingStore.
func (c *Credentials) AddPairing(ctx context.Context, p credentials.Invitation, now time.Time) error {
	row := pairingRow{CodeSHA256: p.Code, Name: p.Name, Scopes: p.Grant.Scopes.Names(), Agents: p.Grant.Agents, ExpiresAt: p.ExpiresAt.Unix()}
	if !p.Grant.ExpiresAt.IsZero() {
		row.TokenExpiresAt = new(p.Grant.ExpiresAt.Unix())
	}
	return c.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		kept := tx.Model(&pairingRow{}).Select("code_sha256").Where("expires_at > ?", now.Unix()).Order("expires_at DESC").Limit(credentials.MaxPairings - 1)
		if err := tx.Where("code_sha256 NOT IN (?)", kept).Delete(&pairingRow{}).Error; err != nil {
			return err
		}
		return tx.Create(&row).Error
	})
}

// TakePairing implements ports.PairingStore. Of those who read the row, only one can delete it.
func (c *Credentials) TakePairing(ctx context.Context, code credentials.Hash, now time.Time) (p credentials.Invitation, err error) {
	valid := func() *gorm.DB {
		return c.db.WithContext(ctx).Where("code_sha256 = ? AND expires_at > ?", code, now.Unix())
	}
	var row pairingRow
	if err = valid().Take(&row).Error; errors.Is(err, gorm.ErrRecordNotFound) {
		return p, credentials.ErrUnknownCode
	} else if err != nil {
		return p, err
	}
	if err := rowsOr(valid().Delete(&pairingRow{}), credentials.ErrUnknownCode); err != nil {
		return p, err
	}
	grant := tokenRow{Scopes: row.Scopes, Agents: row.Agents, ExpiresAt: row.TokenExpiresAt}.token().Grant
	return credentials.Invitation{Code: code, Grant: grant, Name: row.Name, ExpiresAt: time.Unix(row.ExpiresAt, 0)}, nil
}

type pushKeysRow struct {
	ID         int `gorm:"primaryKey;autoIncrement:false"`
	PublicKey  string
	PrivateKey string
}

func (pushKeysRow) TableName() string { return "push_keys" }

// PushKeys implements ports.PushStore.
func (c *Credentials) PushKeys(ctx context.Context, fresh push.Keys) (push.Keys, error) {
	db := c.db.WithContext(ctx)
	var row pushKeysRow
	err := db.Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		if err = db.Clauses(clause.OnConflict{DoNothing: true}).Create(&pushKeysRow{1, fresh.Public, fresh.Private}).Error; err == nil {
			err = db.Take(&row).Error
		}
	}
	return push.Keys{Public: row.PublicKey, Private: row.PrivateKey}, err
}

type subscriptionRow struct {
	Endpoint    string `gorm:"primaryKey"`
	P256DH      string `gorm:"column:p256dh"`
	Auth        string
	OwnerSHA256 credentials.Hash `gorm:"column:owner_sha256"`
	RenewedAt   int64
}

func (subscriptionRow) TableName() string { return "push_subscriptions" }

// SaveSubscription implements ports.PushStore.
func (c *Credentials) SaveSubscription(ctx context.Context, s push.Subscription) error {
	return c.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		others := func() *gorm.DB {
			return tx.Model(&subscriptionRow{}).Where("owner_sha256 = ? AND endpoint <> ?", s.Owner, s.Endpoint)
		}
		kept := others().Select("endpoint").Order("renewed_at DESC").Limit(push.MaxSubscriptions - 1)
		if err := others().Where("endpoint NOT IN (?)", kept).Delete(&subscriptionRow{}).Error; err != nil {
			return err
		}
		return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&subscriptionRow{s.Endpoint, s.P256DH, s.Auth, s.Owner, s.RenewedAt.Unix()}).Error
	})
}

// Subscriptions implements ports.PushStore.
func (c *Credentials) Subscriptions(ctx context.Context) (list []push.Subscription, err error) {
	var rows []subscriptionRow
	err = c.db.WithContext(ctx).Order("endpoint").Find(&rows).Error
	for _, row := range rows {
		list = append(list, push.Subscription{Endpoint: row.Endpoint, P256DH: row.P256DH, Auth: row.Auth, Owner: row.OwnerSHA256, RenewedAt: time.Unix(row.RenewedAt, 0)})
	}
	return list, err
}

// DeleteSubscription implements ports.PushStore.
func (c *Credentials) DeleteSubscription(ctx context.Context, owner credentials.Hash, endpoint string) error {
	return c.db.WithContext(ctx).Where("owner_sha256 = ? AND endpoint = ?", owner, endpoint).Delete(&subscriptionRow{}).Error
}
