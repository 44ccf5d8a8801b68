//go:build unix

package gormstore

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/gormstore/pgtest"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/push"
	"github.com/patchbay/patchbay/domain/sessions"
)

func everythingIn(t *testing.T, store *Credentials) []any {
	t.Helper()
	registered, listErr := store.List(t.Context())
	tokens, tokensErr := store.Tokens(t.Context())
	named, sessionsErr := store.Sessions(t.Context(), "a")
	owner, ownerErr := store.Owner(t.Context(), "slug")
	subscriptions, subscriptionsErr := store.Subscriptions(t.Context())
	keys, keysErr := store.PushKeys(t.Context(), push.Keys{Public: rand.Text(), Private: rand.Text()})
	check(t, errors.Join(listErr, tokensErr, sessionsErr, ownerErr, subscriptionsErr, keysErr))
	return []any{registered, tokens, named, owner, subscriptions, keys}
}

func TestCopyToPostgresKeepsEverything(t *testing.T) {
	t.Parallel()
	ctx, url, dir := t.Context(), pgtest.URL(t), t.TempDir()
	credentialsPath, journalPath := filepath.Join(dir, "gateway.db"), filepath.Join(dir, "journal.db")
	copyAll := func() (Copied, error) { return CopyToPostgres(ctx, credentialsPath, journalPath, url, noLog) }
	refused := func(text string) {
		t.Helper()
		_, err := copyAll()
		wantRefusal(t, err, text)
	}
	refused("no store to copy")
	store, err := OpenCredentials(credentialsPath)
	check(t, err)
	refused("no store to copy")

	pairing := credentials.Invitation{Code: "code", Name: "手机", Grant: credentials.Grant{Scopes: credentials.Read}, ExpiresAt: time.Unix(1<<33, 0)}
	check(t, errors.Join(
		store.AddPairing(ctx, pairing, time.Now()),
		store.AddToken(ctx, credentials.Token{Name: "phone", Hash: "phone", Grant: credentials.Grant{TokenID: "p", Scopes: credentials.Read}, Device: true}),
		store.SaveSubscription(ctx, push.Subscription{Endpoint: "https://push.example/1", P256DH: "key", Auth: "secret", Owner: "phone", RenewedAt: time.Now()}),
		store.SetToken(ctx, "a", "hash", new("书房"), time.Unix(1<<33, 0)), store.Register(ctx, "b", time.Now()),
		store.AddToken(ctx, credentials.Token{Name: "wall", Hash: "wall", Grant: credentials.Grant{TokenID: "t", Scopes: credentials.Read, Agents: []agents.ID{"a"}}}),
		store.SaveSession(ctx, sessions.Session{Key: sessions.KeyOf("a", "main"), Conversation: "c"}),
	))
	_, err = store.Claim(ctx, "slug", "a")
	check(t, err)
	// A journal without its tip begins an epoch, and so has a floor to copy.
	check(t, errors.Join(journalAt(t, journalPath, false).Close(), os.Remove(journalPath+tipSuffix)))
	j := journalAt(t, journalPath, false)
	floor := contentsOf(t, j).SeqFloor
	for seq := range int64(3) {
		changes := saying(floor+seq+1, string(make([]byte, sumPartBytes)))
		changes[0].EvictedThrough = floor
		check(t, j.Commit(ctx, changes))
	}
	keyOfB := journal.Key{Agent: "b"}
	check(t, j.Commit(ctx, []journal.Change{{Key: keyOfB, Records: []journal.Record{{Name: "\x00", Value: []byte("x")}}}}))
	want, contents := everythingIn(t, store), contentsOf(t, j)
	refused("journal.db open: stop it first")
	check(t, j.Close())
	refused("gateway.db open: stop it first")

	// A row that PostgreSQL refuses takes the others with it.
	check(t, errors.Join(store.SaveSession(ctx, sessions.Session{Key: sessions.KeyOf("b", "main"), Conversation: "\x00"}), store.Close()))
	refused("table sessions")
	store, err = OpenCredentials(credentialsPath)
	check(t, err)
	check(t, errors.Join(store.DeleteSession(ctx, sessions.KeyOf("b", "main")), store.Close()))

	copied, err := copyAll()
	check(t, err)
	wantEqual(t, []int64{copied.Rows["agents"], copied.Rows["claims"], int64(copied.Conversations), int64(copied.Events), int64(len(copied.LeftBehind))}, []int64{2, 1, 1, 3, 0})
	refused("already has data")

	store, err = OpenCredentials(credentialsPath)
	check(t, err)
	defer store.Close()
	wantEqual(t, everythingIn(t, store), want)
	wantEqual(t, contentsOf(t, journalAt(t, journalPath, false)), contents)

	p := postgresAt(t, url)
	wantEqual(t, everythingIn(t, p.Credentials()), want)
	taken, err := p.Credentials().TakePairing(ctx, pairing.Code, time.Now())
	check(t, err)
	wantEqual(t, taken, pairing)
	_, err = p.Credentials().Claim(ctx, "another slug", "a")
	check(t, err)
	for _, key := range []journal.Key{testKey, keyOfB} {
		_, adopted, err := p.Leases().Adopt(ctx, key.Agent, "node")
		check(t, err)
		wantEqual(t, loaded(t, adopted), journal.Contents{Epoch: contents.Epoch, SeqFloor: floor, Streams: map[journal.Key]*journal.Stream{key: contents.Streams[key]}})
		check(t, adopted.Commit(ctx, nil))
	}
	wantEqual(t, loaded(t, leased(t, p, "new")).SeqFloor, floor)
}

func TestCopyToPostgresTakesALiveAgentDatabase(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "gateway.db")
	script, readErr := os.ReadFile("testdata/liveagent-gateway.sql")
	db, openErr := sql.Open("sqlite", path)
	_, execErr := db.Exec(string(script))
	check(t, errors.Join(readErr, openErr, execErr, db.Close()))
	copied, err := CopyToPostgres(t.Context(), path, "", pgtest.URL(t), noLog)
	check(t, err)
	wantEqual(t, []any{copied.Rows["agents"], copied.LeftBehind}, []any{int64(2), []string{"stt_settings"}})
}

func TestCopyToPostgresTakesLaterTablesOfEveryType(t *testing.T) {
	t.Parallel()
	const later = "CREATE TABLE later (id INTEGER PRIMARY KEY, flag BOOLEAN, key BLOB, share REAL, note TEXT);"
	path, url := filepath.Join(t.TempDir(), "gateway.db"), pgtest.URL(t)
	store, err := OpenCredentials(path)
	check(t, err)
	check(t, errors.Join(store.db.Exec(later+"INSERT INTO later VALUES (7, TRUE, x'00ff', 0.5, 'x'), (8, NULL, NULL, NULL, NULL)").Error, store.Close()))
	p := postgresAt(t, url)
	runSQL(t, p, inPostgresTypes(later))
	_, err = CopyToPostgres(t.Context(), path, "", url, noLog)
	check(t, err)
	wantEqual(t, countOf(t, p, `SELECT id FROM later WHERE flag AND key = '\x00ff' AND share = 0.5 AND note = 'x'`), 7)
	wantEqual(t, countOf(t, p, "SELECT id FROM later WHERE num_nulls(flag, key, share, note) = 4"), 8)
	wantEqual(t, countOf(t, p, "INSERT INTO later (flag) VALUES (FALSE) RETURNING id"), 9)
}
