package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/push"
)

// devices is the part of Credentials that serves pairing and Web Push. Its lists are oldest first.
type devices struct {
	pairings      []credentials.Invitation
	pushKeys      push.Keys
	subscriptions []push.Subscription
}

// AddPairing implements ports.PairingStore.
func (c *Credentials) AddPairing(_ context.Context, pairing credentials.Invitation, now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pairings = append(slices.DeleteFunc(c.pairings, func(p credentials.Invitation) bool { return !p.ExpiresAt.After(now) }), pairing)
	c.pairings = c.pairings[max(0, len(c.pairings)-credentials.MaxPairings):]
	return nil
}

// TakePairing implements ports.PairingStore.
func (c *Credentials) TakePairing(_ context.Context, code credentials.Hash, now time.Time) (credentials.Invitation, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.pairings, func(p credentials.Invitation) bool { return p.Code == code && p.ExpiresAt.After(now) })
	if i < 0 {
		return credentials.Invitation{}, credentials.ErrUnknownCode
	}
	taken := c.pairings[i]
	c.pairings = slices.Delete(c.pairings, i, i+1)
	return taken, nil
}

// PushKeys implements ports.PushStore.
func (c *Credentials) PushKeys(_ context.Context, fresh push.Keys) (push.Keys, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pushKeys = cmp.Or(c.pushKeys, fresh)
	return c.pushKeys, nil
}

// SaveSubscription implements ports.PushStore.
func (c *Credentials) SaveSubscription(_ context.Context, subscription push.Subscription) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscriptions = append(slices.DeleteFunc(c.subscriptions, func(s push.Subscription) bool { return s.Endpoint == subscription.Endpoint }), subscription)
	var owned []int
	for i, s := range c.subscriptions {
		if s.Owner == subscription.Owner {
			owned = append(owned, i)
		}
	}
	if len(owned) > push.MaxSubscriptions {
		c.subscriptions = slices.Delete(c.subscriptions, owned[0], owned[0]+1)
	}
	return nil
}

// Subscriptions implements ports.PushStore.
func (c *Credentials) Subscriptions(context.Context) ([]push.Subscription, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(slices.Values(c.subscriptions), func(a, b push.Subscription) int { return cmp.Compare(a.Endpoint, b.Endpoint) }), nil
}

// DeleteSubscription implements ports.PushStore.
func (c *Credentials) DeleteSubscription(_ context.Context, owner credentials.Hash, endpoint string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscriptions = slices.DeleteFunc(c.subscriptions, func(s push.Subscription) bool { return s.Owner == owner && s.Endpoint == endpoint })
	return nil
}
