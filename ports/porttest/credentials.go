package porttest

import (
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
)

// CredentialStore checks a store, which must be empty.
func CredentialStore(t *testing.T, store ports.CredentialStore) {
	t.Run("pairing", func(t *testing.T) { pairingStore(t, store) })
	t.Run("push", func(t *testing.T) { pushStore(t, store) })
	ctx := t.Context()
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	find := func(id agents.ID) credentials.Registration {
		t.Helper()
		r, err := store.Find(ctx, id)
		must(t, err)
		return r
	}

	_, err := store.Find(ctx, "b")
	expectError(t, err, credentials.ErrUnknownAgent)
	expectError(t, store.Rename(ctx, "b", "name"), credentials.ErrUnknownAgent)
	expectError(t, store.Delete(ctx, "b"), credentials.ErrUnknownAgent)

	must(t, store.Register(ctx, "b", at(10).Add(time.Second/2)))
	equal(t, find("b"), credentials.Registration{Agent: "b", CreatedAt: at(10)})

	must(t, store.SetToken(ctx, "b", "first", new("书房 'laptop'"), at(20)))
	must(t, store.SetToken(ctx, "b", "second", nil, at(30)))
	must(t, store.Register(ctx, "b", at(40)))
	b := credentials.Registration{Agent: "b", Name: "书房 'laptop'", CreatedAt: at(10), Token: "second", TokenIssuedAt: at(30)}
	equal(t, find("b"), b)

	must(t, store.Rename(ctx, "b", ""))
	must(t, store.Rename(ctx, "b", ""))
	b.Name = ""
	must(t, store.SetToken(ctx, "z", "third", nil, at(5)))
	must(t, store.Register(ctx, "B", at(10)))
	list, err := store.List(ctx)
	must(t, err)
	equal(t, list, []credentials.Registration{{Agent: "z", CreatedAt: at(5), Token: "third", TokenIssuedAt: at(5)}, {Agent: "B", CreatedAt: at(10)}, b})

	claim := func(id agents.ID) agents.ID {
		t.Helper()
		owner, err := store.Claim(ctx, "slug", id)
		must(t, err)
		stored, err := store.Owner(ctx, "slug")
		must(t, err)
		equal(t, stored, owner)
		return owner
	}
	if _, err := store.Claim(ctx, "slug", "unregistered"); err == nil {
		t.Fatal("an unregistered agent made a claim")
	}
	equal(t, []agents.ID{claim("b"), claim("z"), claim("b")}, []agents.ID{"b", "b", "b"})

	must(t, store.Delete(ctx, "b"))
	owner, err := store.Owner(ctx, "slug")
	must(t, err)
	equal(t, []agents.ID{owner, claim("z")}, []agents.ID{"", "z"})
	_, err = store.Find(ctx, "b")
	expectError(t, err, credentials.ErrUnknownAgent)
	equal(t, find("B").Agent, "B")

	scopedTokens(t, store)
	namedSessions(t, store)
}

func scopedTokens(t *testing.T, store ports.CredentialStore) {
	ctx := t.Context()
	wall := credentials.Token{Name: "墙上 'wall'", Hash: "wall", CreatedAt: time.Unix(20, 0), Grant: credentials.Grant{
		TokenID: "a", Scopes: credentials.Read | credentials.Approvals, Agents: []agents.ID{"z", `odd", id`}, ExpiresAt: time.Unix(99, 0),
	}}
	script := credentials.Token{Name: "script", Hash: "script", CreatedAt: time.Unix(10, 0), Grant: credentials.Grant{TokenID: "b", Scopes: credentials.Admin}}
	must(t, store.AddToken(ctx, wall))
	must(t, store.AddToken(ctx, script))
	found, err := store.FindToken(ctx, "wall")
	must(t, err)
	equal(t, found, wall)
	list, err := store.Tokens(ctx)
	must(t, err)
	equal(t, list, []credentials.Token{script, wall})

	must(t, store.DeleteToken(ctx, "a"))
	expectError(t, store.DeleteToken(ctx, "a"), credentials.ErrUnknownToken)
	_, err = store.FindToken(ctx, "wall")
	expectError(t, err, credentials.ErrUnknownToken)
}

func namedSessions(t *testing.T, store ports.CredentialStore) {
	ctx := t.Context()
	main := sessions.Session{Key: sessions.KeyOf("z", "main"), PendingKey: "first prompt", Verbosity: sessions.VerboseOn}
	child := sessions.Session{Key: sessions.KeyOf("z", "acp:x"), Conversation: "c2", SpawnedBy: "agent:z:main"}
	other := sessions.Session{Key: sessions.KeyOf("B", "main"), Conversation: "c1"}
	for _, s := range []sessions.Session{main, child, other} {
		must(t, store.SaveSession(ctx, s))
	}
	if store.SaveSession(ctx, sessions.Session{Key: sessions.KeyOf("unregistered", "main")}) == nil {
		t.Fatal("an unregistered agent has a session")
	}
	main.Conversation, main.PendingKey = "c1", ""
	must(t, store.SaveSession(ctx, main))
	byKey, err := store.Session(ctx, main.Key)
	must(t, err)
	byConversation, err := store.SessionOf(ctx, "z", "c1")
	must(t, err)
	list, err := store.Sessions(ctx, "z")
	must(t, err)
	equal(t, append(list, byKey, byConversation), []sessions.Session{child, main, main, main})

	must(t, store.DeleteSession(ctx, main.Key))
	_, err = store.SessionOf(ctx, "z", "c1")
	expectError(t, err, sessions.ErrUnknown)
	must(t, store.Delete(ctx, "z"))
	_, err = store.Session(ctx, child.Key)
	expectError(t, err, sessions.ErrUnknown)
	byKey, err = store.Session(ctx, other.Key)
	must(t, err)
	equal(t, byKey, other)
}
