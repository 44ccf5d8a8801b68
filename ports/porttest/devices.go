package porttest

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/push"
	"github.com/patchbay/patchbay/ports"
)

func pairingStore(t *testing.T, store ports.CredentialStore) {
	ctx, now := t.Context(), time.Unix(1000, 0)
	offer := func(n int) credentials.Invitation {
		t.Helper()
		grant := credentials.Grant{Scopes: credentials.Write | credentials.Approvals, Agents: []agents.ID{"a"}, ExpiresAt: time.Unix(1<<33, 0)}
		p := credentials.Invitation{Code: credentials.Hash(fmt.Sprint("code ", n)), Grant: grant, Name: "手机", ExpiresAt: time.Unix(int64(2000+n), 0)}
		must(t, store.AddPairing(ctx, p, now))
		return p
	}

	want := offer(0)
	_, err := store.TakePairing(ctx, want.Code, want.ExpiresAt)
	expectError(t, err, credentials.ErrUnknownCode)
	got, err := store.TakePairing(ctx, want.Code, now)
	must(t, err)
	equal(t, got, want)

	contested := offer(1).Code
	var takers sync.WaitGroup
	var won, lost atomic.Int64
	for range 8 {
		takers.Go(func() {
			if _, err := store.TakePairing(ctx, contested, now); err == nil {
				won.Add(1)
			} else if errors.Is(err, credentials.ErrUnknownCode) {
				lost.Add(1)
			}
		})
	}
	takers.Wait()
	equal(t, []int64{won.Load(), lost.Load()}, []int64{1, 7})

	for n := range credentials.MaxPairings + 1 {
		offer(n)
	}
	_, err = store.TakePairing(ctx, "code 0", now)
	expectError(t, err, credentials.ErrUnknownCode)
	_, err = store.TakePairing(ctx, "code 1", now)
	must(t, err)

	device := credentials.Token{Grant: credentials.Grant{TokenID: "phone", Scopes: credentials.Read}, Name: "Phone", Hash: "secret", CreatedAt: now, Device: true}
	must(t, store.AddToken(ctx, device))
	found, err := store.FindToken(ctx, device.Hash)
	must(t, err)
	equal(t, found, device)
	must(t, store.DeleteToken(ctx, device.TokenID))
}

func pushStore(t *testing.T, store ports.PushStore) {
	ctx, first := t.Context(), push.Keys{Public: "first", Private: "its secret"}
	for _, fresh := range []push.Keys{first, {Public: "second", Private: "unused"}} {
		keys, err := store.PushKeys(ctx, fresh)
		must(t, err)
		equal(t, keys, first)
	}

	var clock int64
	save := func(owner credentials.Hash, endpoint string) push.Subscription {
		t.Helper()
		clock++
		s := push.Subscription{Endpoint: endpoint, P256DH: fmt.Sprint("key ", clock), Auth: "auth", Owner: owner, RenewedAt: time.Unix(clock, 0)}
		must(t, store.SaveSubscription(ctx, s))
		return s
	}
	list := func() []push.Subscription {
		t.Helper()
		all, err := store.Subscriptions(ctx)
		must(t, err)
		return all
	}
	save("ann", "b")
	a, b := save("ann", "a"), save("bob", "b")
	must(t, store.DeleteSubscription(ctx, "ann", "b"))
	equal(t, list(), []push.Subscription{a, b})

	for n := range push.MaxSubscriptions {
		save("bob", fmt.Sprint("c", n))
	}
	all := list()
	equal(t, []any{len(all), all[0], all[1].Endpoint}, []any{1 + push.MaxSubscriptions, a, "c0"})
	must(t, store.DeleteSubscription(ctx, "ann", "a"))
	equal(t, len(list()), push.MaxSubscriptions)
}

// PushService is the far end of a ports.PushSender, with one subscribed browser.
type PushService interface {
	Subscription() push.Subscription
	// Answer sets the HTTP status of the pushes that follow.
	Answer(status int)
	// Received returns the next payload as the browser reads it, and the public key that signed it.
	Received() (payload, signer string)
}

// PushSender checks a sender against its service.
func PushSender(t *testing.T, sender ports.PushSender, service PushService) {
	keys, err := sender.NewKeys()
	must(t, err)
	other, err := sender.NewKeys()
	must(t, err)
	equal(t, keys == other, false)

	to, notice := service.Subscription(), push.Notice{Kind: "approval", Title: `整理 <b>"it"</b>`}
	must(t, sender.Check(to.Endpoint))
	must(t, sender.Send(t.Context(), keys, to, notice))
	payload, signer := service.Received()
	equal(t, []string{payload, signer}, []string{string(notice.Payload()), keys.Public})

	for _, status := range []int{http.StatusNotFound, http.StatusGone} {
		service.Answer(status)
		expectError(t, sender.Send(t.Context(), keys, to, notice), push.ErrGone)
	}
	for status, passing := range map[int]bool{http.StatusTooManyRequests: true, http.StatusBadGateway: true, http.StatusForbidden: false, http.StatusTemporaryRedirect: false} {
		service.Answer(status)
		failure, failed := errors.AsType[push.Failure](sender.Send(t.Context(), keys, to, notice))
		equal(t, []any{status, failed, failure.Passing}, []any{status, true, passing})
	}
}
