package gormstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/patchbay/patchbay/domain/previews"
)

// A turn's events are rows of JSON arrays: one for each save while it runs,
// replaced by a single one when it ends. Times are Unix milliseconds.
var agentMigrations = []string{`
CREATE TABLE agent_values (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE conversations (
	id TEXT PRIMARY KEY, title TEXT NOT NULL, workdir TEXT NOT NULL, model TEXT NOT NULL,
	message_count INTEGER NOT NULL, session TEXT NOT NULL,
	created_ms INTEGER NOT NULL, updated_ms INTEGER NOT NULL, pinned_ms INTEGER NOT NULL
);
CREATE INDEX conversations_in_order ON conversations (pinned_ms DESC, updated_ms DESC, id);
CREATE TABLE turns (
	run_id TEXT PRIMARY KEY,
	conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
	position INTEGER NOT NULL, message_id TEXT NOT NULL, started_ms INTEGER NOT NULL,
	model TEXT NOT NULL, outcome TEXT NOT NULL, prompt TEXT NOT NULL,
	UNIQUE (conversation_id, position)
);
CREATE TABLE turn_events (
	id INTEGER PRIMARY KEY, run_id TEXT NOT NULL REFERENCES turns ON DELETE CASCADE, events TEXT NOT NULL
);
CREATE INDEX turn_events_by_run ON turn_events (run_id);
CREATE TABLE runs (
	id TEXT PRIMARY KEY, client_request_id TEXT NOT NULL, conversation_id TEXT NOT NULL,
	phase TEXT NOT NULL, outcome TEXT NOT NULL, updated_ms INTEGER NOT NULL
);
CREATE INDEX runs_by_request ON runs (client_request_id);
CREATE TABLE queues (
	conversation_id TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE, queue TEXT NOT NULL
);`,
	`ALTER TABLE turns ADD COLUMN files TEXT;`, `
ALTER TABLE conversations ADD COLUMN mode TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN share TEXT NOT NULL DEFAULT '{}';
CREATE INDEX conversations_by_share ON conversations (share ->> 'token');
CREATE TABLE engine_sessions (
	provider_id TEXT NOT NULL, session TEXT NOT NULL, conversation_id TEXT NOT NULL, PRIMARY KEY (provider_id, session)
);
INSERT OR IGNORE INTO engine_sessions SELECT model ->> 'providerId', session, id FROM conversations WHERE session <> '';
CREATE TABLE indexed_turns (id INTEGER PRIMARY KEY, run_id TEXT NOT NULL UNIQUE REFERENCES turns ON DELETE CASCADE);
CREATE VIRTUAL TABLE turn_words USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'ascii');
CREATE TRIGGER forget_turn_words AFTER DELETE ON indexed_turns BEGIN DELETE FROM turn_words WHERE rowid = old.id; END;`,
}

// AgentStore is an agent's ports.HistoryStore and ports.SettingsStore.
type AgentStore struct {
	db   *gorm.DB
	lock *flock.Flock
}

// OpenAgent opens or creates an agent's file, and keeps other processes from it:
// a second agent would take the first one's runs for crashed.
func OpenAgent(path string) (*AgentStore, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("make the agent's data folder: %w", err)
	}
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	if !locked {
		return nil, fmt.Errorf("another agent is using %s: stop it, or give this one its own --data-dir", filepath.Dir(path))
	}
	db, err := openSQLite(path, survivesKill, agentMigrations)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), lock.Unlock())
	}
	store := &AgentStore{db, lock}
	if err := store.indexOldTurns(context.Background()); err != nil {
		return nil, errors.Join(fmt.Errorf("index %s: %w", path, err), store.Close())
	}
	return store, nil
}

// Close releases the file.
func (s *AgentStore) Close() error { return errors.Join(closeSQLite(s.db), s.lock.Unlock()) }

// session ignores cancellation. Every statement is short, and interrupting one
// would also hit whatever uses the single connection next.
func (s *AgentStore) session(ctx context.Context) *gorm.DB {
	return s.db.WithContext(context.WithoutCancel(ctx))
}

type agentValue struct {
	Name  string `gorm:"primaryKey"`
	Value string
}

// AgentID implements ports.SettingsStore.
func (s *AgentStore) AgentID(ctx context.Context) (string, error) { return s.value(ctx, "id") }

// SaveAgentID implements ports.SettingsStore.
func (s *AgentStore) SaveAgentID(ctx context.Context, id string) error {
	return replaceAgentRow(s.session(ctx), &agentValue{"id", id})
}

// Settings implements ports.SettingsStore.
func (s *AgentStore) Settings(ctx context.Context) ([]byte, error) {
	stored, err := s.value(ctx, "settings")
	return []byte(stored), err
}

// SaveSettings implements ports.SettingsStore.
func (s *AgentStore) SaveSettings(ctx context.Context, stored []byte) error {
	return replaceAgentRow(s.session(ctx), &agentValue{"settings", string(stored)})
}

// Tunnels implements ports.SettingsStore.
func (s *AgentStore) Tunnels(ctx context.Context) (list previews.List, err error) {
	stored, err := s.value(ctx, "tunnels")
	if err == nil && stored != "" {
		err = json.Unmarshal([]byte(stored), &list)
	}
	return list, err
}

// SaveTunnels implements ports.SettingsStore.
func (s *AgentStore) SaveTunnels(ctx context.Context, list previews.List) error {
	stored, _ := json.Marshal(list) // strings and numbers cannot fail
	return replaceAgentRow(s.session(ctx), &agentValue{"tunnels", string(stored)})
}

const documentPrefix = "document/"

// Document implements ports.SettingsStore.
func (s *AgentStore) Document(ctx context.Context, name string) ([]byte, error) {
	stored, err := s.value(ctx, documentPrefix+name)
	return []byte(stored), err
}

// SaveDocument implements ports.SettingsStore.
func (s *AgentStore) SaveDocument(ctx context.Context, name string, data []byte) error {
	if len(data) == 0 {
		return s.session(ctx).Delete(&agentValue{Name: documentPrefix + name}).Error
	}
	return replaceAgentRow(s.session(ctx), &agentValue{documentPrefix + name, string(data)})
}

func (s *AgentStore) value(ctx context.Context, name string) (string, error) {
	var row agentValue
	err := s.session(ctx).Where("name = ?", name).Find(&row).Error
	return row.Value, err
}

func replaceAgentRow(db *gorm.DB, row any) error {
	return db.Clauses(clause.OnConflict{UpdateAll: true}).Create(row).Error
}
