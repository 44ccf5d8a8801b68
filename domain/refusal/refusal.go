// Package refusal is how an agent says no: an error with a kind that a client
// can act on and a message that is fit to show to a user.
package refusal

import (
	"errors"
	"fmt"
)

// Kind says why something was refused. Its value is the error code on the wire.
type Kind string

// The kinds of refusal. Internal stands for every error that is not one.
const (
	Invalid     Kind = "invalid_request"
	BadPayload  Kind = "invalid_payload"
	Forbidden   Kind = "forbidden"
	NotFound    Kind = "not_found"
	Conflict    Kind = "conflict"
	TooLarge    Kind = "too_large"
	Busy        Kind = "busy"
	Unsupported Kind = "unsupported_action"
	Upstream    Kind = "provider_error"
	Internal    Kind = "internal"
)

type refused struct {
	kind    Kind
	message string
}

func (r *refused) Error() string { return r.message }

// New returns a refusal with a formatted message.
func New(kind Kind, format string, args ...any) error {
	return &refused{kind, fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of the refusal in err's chain, Internal for any
// other error, and "" for nil.
func KindOf(err error) Kind {
	if err == nil {
		return ""
	}
	if r, ok := errors.AsType[*refused](err); ok {
		return r.kind
	}
	return Internal
}
