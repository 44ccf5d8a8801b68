// Package notify tells people's devices of runs that nobody is looking at. A
// subscription lasts as long as the token that made it, and hears only what
// that token may read. A Service is safe for concurrent use.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/push"
	"github.com/patchbay/patchbay/ports"
)

// Store is the part of the credentials that notifications need.
type Store interface {
	ports.PushStore
	Find(ctx context.Context, id agents.ID) (credentials.Registration, error)
}

// Grants returns what a token allows now, or credentials.ErrUnauthorized.
type Grants func(ctx context.Context, token credentials.Hash) (credentials.Grant, error)

// Service keeps subscriptions and, while Run runs, sends to them.
type Service struct {
	store  Store
	grants Grants
	sender ports.PushSender
	log    *slog.Logger

	alerts chan alert
}

// New returns a service on store.
func New(store Store, grants Grants, sender ports.PushSender, log *slog.Logger) *Service {
	return &Service{store: store, grants: grants, sender: sender, log: log, alerts: make(chan alert, maxAlerts)}
}

func (s *Service) keys(ctx context.Context) (push.Keys, error) {
	fresh, err := s.sender.NewKeys()
	if err != nil {
		return fresh, err
	}
	return s.store.PushKeys(ctx, fresh)
}

// PublicKey is what a browser subscribes with. The keys are made on first use.
func (s *Service) PublicKey(ctx context.Context) (string, error) {
	keys, err := s.keys(ctx)
	return keys.Public, err
}

// Check cleans a subscription that came from outside, or says what is wrong with it.
func (s *Service) Check(subscription push.Subscription) (push.Subscription, error) {
	subscription, err := subscription.Clean()
	if err != nil {
		return subscription, err
	}
	if err := s.sender.Check(subscription.Endpoint); err != nil {
		return subscription, fmt.Errorf("the endpoint is refused: %w", err)
	}
	return subscription, nil
}

// Subscribe adds or renews a checked subscription.
func (s *Service) Subscribe(ctx context.Context, subscription push.Subscription) error {
	subscription.RenewedAt = time.Now()
	return s.store.SaveSubscription(ctx, subscription)
}

// Unsubscribe ends a token's subscription, if it has that one.
func (s *Service) Unsubscribe(ctx context.Context, owner credentials.Hash, endpoint string) error {
	return s.store.DeleteSubscription(ctx, owner, endpoint)
}

// Test sends one of a token's subscriptions a notice, and returns what became of it.
func (s *Service) Test(ctx context.Context, owner credentials.Hash, endpoint string) error {
	all, err := s.store.Subscriptions(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(each push.Subscription) bool { return each.Owner == owner && each.Endpoint == endpoint })
	if i < 0 {
		return push.ErrUnknown
	}
	return s.send(ctx, all[i], push.Test())
}

func (s *Service) send(ctx context.Context, to push.Subscription, notice push.Notice) error {
	keys, err := s.keys(ctx)
	if err != nil {
		return err
	}
	if err = s.sender.Send(ctx, keys, to, notice); errors.Is(err, push.ErrGone) {
		return errors.Join(err, s.store.DeleteSubscription(ctx, to.Owner, to.Endpoint))
	}
	return err
}
