package ports

import (
	"context"
	"time"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/push"
)

// PairingStore keeps one-time codes. It is safe for concurrent use, also by several gateways.
type PairingStore interface {
	// AddPairing also drops the codes that have expired, and all but the newest credentials.MaxPairings.
	AddPairing(ctx context.Context, pairing credentials.Invitation, now time.Time) error
	// TakePairing removes a code that has not expired and returns it, to one caller
	// only. Any other gets credentials.ErrUnknownCode.
	TakePairing(ctx context.Context, code credentials.Hash, now time.Time) (credentials.Invitation, error)
}

// PushStore keeps what Web Push needs. It is safe for concurrent use, also by several gateways.
type PushStore interface {
	// PushKeys returns the gateway's keys. The first call stores fresh as those.
	PushKeys(ctx context.Context, fresh push.Keys) (push.Keys, error)
	// SaveSubscription adds one, or replaces that of its endpoint. An owner keeps its newest push.MaxSubscriptions.
	SaveSubscription(ctx context.Context, subscription push.Subscription) error
	// Subscriptions is ordered by endpoint.
	Subscriptions(ctx context.Context) ([]push.Subscription, error)
	// DeleteSubscription does nothing unless the endpoint is that owner's.
	DeleteSubscription(ctx context.Context, owner credentials.Hash, endpoint string) error
}

// PushSender hands notices to browsers' push services. It is safe for concurrent use.
type PushSender interface {
	NewKeys() (push.Keys, error)
	// Check says what is wrong with an endpoint, as far as that shows without a request.
	Check(endpoint string) error
	// Send returns nil, push.ErrGone or a push.Failure.
	Send(ctx context.Context, keys push.Keys, to push.Subscription, notice push.Notice) error
}
