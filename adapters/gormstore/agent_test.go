package gormstore_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/gormstore"
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func openAgentAt(t *testing.T, dir string) *gormstore.AgentStore {
	t.Helper()
	store, err := gormstore.OpenAgent(filepath.Join(dir, "agent.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func TestAgentHistoryContract(t *testing.T) {
	porttest.HistoryStore(t, func(t *testing.T) ports.HistoryStore { return openAgentAt(t, t.TempDir()) })
}

func TestAgentSettingsContract(t *testing.T) { porttest.SettingsStore(t, openAgentAt(t, t.TempDir())) }

func TestAgentFileIsPrivateAndHasOneUser(t *testing.T) {
	dir := t.TempDir()
	first := openAgentAt(t, dir)
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range append(files, filepath.Join(dir, "agent.db")) {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: got %v and %v, want mode 0600", file, info, err)
		}
	}
	if _, err := gormstore.OpenAgent(filepath.Join(dir, "agent.db")); err == nil || !strings.HasPrefix(err.Error(), "another agent is using") {
		t.Fatalf("got %v, want the second open refused", err)
	}
	_ = first.Close()
	openAgentAt(t, dir)
}

func TestAgentFormat1StillReads(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	script, readErr := os.ReadFile("testdata/agent-format-1.sql")
	db, err := sql.Open("sqlite", filepath.Join(dir, "agent.db"))
	if err = errors.Join(readErr, err); err == nil {
		_, err = db.Exec(string(script))
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	store := openAgentAt(t, dir)
	expect := func(got any, err error) func(want any) {
		return func(want any) {
			t.Helper()
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v and %v, want %+v", got, err, want)
			}
		}
	}
	ms, model := time.UnixMilli, transcript.Model{ProviderID: "p", ProviderType: "codex", Name: "m"}
	failure := transcript.Outcome{State: transcript.Failed, Code: "provider_error", Message: "no credit"}
	cutShort := failure
	cutShort.CutShort = true

	expect(store.AgentID(ctx))("agent-fixture")
	expect(store.Settings(ctx))([]byte(`{"customProviders":[{"id":"p","type":"codex","apiKey":"sk-1"}]}`))
	expect(store.Conversation(ctx, "c"))(history.Conversation{
		ID: "c", Title: "Title", Workdir: "/work", Model: model, MessageCount: 5, Session: "session-1", CreatedAt: ms(1000), UpdatedAt: ms(2000), PinnedAt: ms(3000),
	})
	expect(store.Turns(ctx, "c", 9, 9))([]transcript.Turn{
		{RunID: "r2", ConversationID: "c", MessageID: "user-2", Offset: 4, Prompt: "second", StartedAt: ms(2000), Model: model, Events: []transcript.Event{{Text: "Hel"}, {Text: "lo"}}},
		{RunID: "r1", ConversationID: "c", MessageID: "user-1", Prompt: "first", StartedAt: ms(1000), Model: model, Outcome: cutShort, Events: []transcript.Event{
			{Thinking: "hm"},
			{Call: &transcript.Call{ID: "1", Name: "Bash", Arguments: json.RawMessage(`{"command":"ls"}`), Approval: "ls"}},
			{Result: &transcript.Result{CallID: "1", Text: "denied", IsError: true}},
			{Usage: &transcript.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4, Total: 10}},
		}},
	})
	expect(store.UnreportedRuns(ctx))([]history.Run{
		{ID: "r1", ClientRequestID: "k1", ConversationID: "c", Phase: history.Ended, Outcome: failure, UpdatedAt: ms(1500)},
		{ID: "r2", ClientRequestID: "k2", ConversationID: "c", Phase: history.Running, UpdatedAt: ms(2000)},
	})
	expect(store.ConversationOfSession(ctx, "p", "session-1"))("c")
	if found, err := store.Search(ctx, history.Search{"hello"}, 9); err != nil || len(found) != 1 || found[0].RunID != "r2" {
		t.Errorf("got %+v and %v, want the old turn found", found, err)
	}
	expect(store.Queues(ctx))([]promptqueue.Queue{{ConversationID: "c", Held: true, Items: []promptqueue.Item{{Prompt: promptqueue.Prompt{
		RunID: "r3", ClientRequestID: "k3", ConversationID: "c", Text: "third", Model: model, Workdir: "/work", ReceivedAt: ms(2500).UTC(),
		Replaces: &transcript.Ref{MessageIndex: 4, SegmentID: "segment-0", MessageID: "user-2", Role: "user", ContentHash: "h"},
	}}}}})
}
