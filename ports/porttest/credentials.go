package porttest

import (
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
)

// CredentialStore checks a store, which must be empty.
func CredentialStore(t *testing.T, store ports.CredentialStore) {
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
}
