package gormstore_test

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/gormstore"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func openCredentials(t *testing.T, path string) *gormstore.Credentials {
	t.Helper()
	store, err := gormstore.OpenCredentials(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func TestCredentialsContract(t *testing.T) {
	// These characters mean something in SQLite's file: addresses.
	porttest.CredentialStore(t, openCredentials(t, filepath.Join(t.TempDir(), "my data #1? 100%", "gateway.db")))
}

func databaseFrom(t *testing.T, fixture, more string, values ...any) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "gateway.db")
	script, readErr := os.ReadFile(filepath.Join("testdata", fixture))
	db, openErr := sql.Open("sqlite", path)
	_, execErr := db.Exec(string(script)+more, values...)
	if err := errors.Join(readErr, openErr, execErr, db.Close()); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEarlierDatabasesOpenWhole(t *testing.T) {
	want := []credentials.Registration{
		{Agent: "old desktop", CreatedAt: time.Unix(1740000000, 0)},
		{
			Agent: "agent-0f8fad5b-d9cb-469f-a165-70867728950e", Name: "书房的电脑", CreatedAt: time.Unix(1750000000, 0),
			Token: credentials.HashOf("agt_" + strings.Repeat("A", 43)), TokenIssuedAt: time.Unix(1750000100, 0),
		},
	}
	for fixture, owner := range map[string]string{
		"liveagent-gateway.sql": string(want[1].Agent), "gateway-format-2.sql": "old desktop", "gateway-format-3.sql": "old desktop",
	} {
		path := databaseFrom(t, fixture, "")
		store := openCredentials(t, path)
		if got, err := store.List(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", fixture, got, err)
		}
		if got, err := store.Claim(t.Context(), "hash-of-a-slug", want[1].Agent); err != nil || string(got) != owner {
			t.Errorf("%s: the slug is %q's, %v, want %q's", fixture, got, err, owner)
		}
		if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
			t.Errorf("%s: mode %v", fixture, info.Mode())
		}
	}
}

func TestTokensAndSessionsOfFormat3OpenWhole(t *testing.T) {
	store := openCredentials(t, databaseFrom(t, "gateway-format-3.sql", ""))
	const desktop = "old desktop"
	all := credentials.Read | credentials.Write | credentials.Approvals | credentials.Terminal | credentials.Admin
	for _, want := range []credentials.Token{
		{
			Name: "客厅 wall", Hash: credentials.HashOf("pbt_" + strings.Repeat("B", 43)), CreatedAt: time.Unix(1750000200, 0),
			Grant: credentials.Grant{TokenID: "walldisplay2", Scopes: credentials.Read, Agents: []agents.ID{desktop}, ExpiresAt: time.Unix(4102444800, 0)},
		},
		{
			Name: "ci", Hash: credentials.HashOf("pbt_" + strings.Repeat("C", 43)), CreatedAt: time.Unix(1750000300, 0),
			Grant: credentials.Grant{TokenID: "ciscript2345", Scopes: all},
		},
	} {
		if got, err := store.FindToken(t.Context(), want.Hash); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
	}
	want := []sessions.Session{
		{Key: sessions.KeyOf(desktop, "main"), Conversation: "Conversation-1", Verbosity: sessions.VerboseFull},
		{Key: sessions.KeyOf(desktop, "subagent:x"), PendingKey: "first-prompt", SpawnedBy: "agent:old desktop:main"},
	}
	if got, err := store.Sessions(t.Context(), desktop); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestALiveAgentGatewayCanStillUseItsDatabase(t *testing.T) {
	path := databaseFrom(t, "liveagent-gateway.sql", "")
	openCredentials(t, path)
	db, _ := sql.Open("sqlite", path)
	defer db.Close()
	var speech string
	_, insertErr := db.Exec("INSERT INTO agents (agent_id, created_at) VALUES ('new', 1)")
	if err := errors.Join(insertErr, db.QueryRow("SELECT payload_json FROM stt_settings").Scan(&speech)); err != nil || !strings.Contains(speech, "made-up") {
		t.Errorf("speech settings %q, %v", speech, err)
	}
}

func TestCredentialsFromANewerReleaseAreRefusedUntouched(t *testing.T) {
	path := databaseFrom(t, "gateway-format-2.sql", "PRAGMA user_version = 99;")
	before, _ := os.ReadFile(path)
	_, err := gormstore.OpenCredentials(path)
	if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "upgrade Patchbay") || !bytes.Equal(before, after) {
		t.Errorf("got %v; untouched: %v", err, bytes.Equal(before, after))
	}
}

func TestAnAgentKeepsOnlyItsNewestClaims(t *testing.T) {
	const fill = `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO claims SELECT i, 'claim ' || i, 'old desktop' FROM n;`
	store := openCredentials(t, databaseFrom(t, "gateway-format-2.sql", fill, ports.MaxClaims))
	if _, err := store.Claim(t.Context(), "one more", "old desktop"); err != nil {
		t.Fatal(err)
	}
	oldest, _ := store.Owner(t.Context(), "hash-of-a-slug")
	if next, _ := store.Owner(t.Context(), "claim 2"); oldest != "" || next == "" {
		t.Errorf("the oldest is %q's and the next %q's", oldest, next)
	}
}
