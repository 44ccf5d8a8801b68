package routing

import "github.com/patchbay/patchbay/domain/sessions"

// Receipt answers a prompt.
type Receipt struct {
	Key     sessions.Key
	AtMilli int64
	// Repeated means that an earlier prompt had its idempotency key.
	Repeated bool
	// Result is set, without its text, if that prompt's run is over.
	Result *Result
}

// Transcript is a session's past and present.
type Transcript struct {
	Row      sessions.Row
	Messages []sessions.Message
	InFlight *InFlight
}

// Subscription answers a client that has begun to follow a session.
type Subscription struct {
	Key    sessions.Key
	Cursor Cursor
	// Reset means that the client's own cursor could not be honoured.
	Reset bool
}
