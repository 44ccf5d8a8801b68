package history

import "time"

// Share says whether and how a conversation is public. Stores keep its JSON form.
type Share struct {
	// Token is empty while the conversation is private.
	Token     string `json:"token,omitempty"`
	Redact    bool   `json:"redact,omitempty"`
	CreatedMs int64  `json:"createdMs,omitempty"`
	UpdatedMs int64  `json:"updatedMs,omitempty"`
}

// Set turns the share on or off. It keeps its token for as long as it stays on,
// and otherwise takes fresh. A nil redact keeps the choice.
func (s Share) Set(enabled bool, redact *bool, fresh string, now time.Time) Share {
	if redact != nil {
		s.Redact = *redact
	}
	switch s.UpdatedMs = now.UnixMilli(); {
	case !enabled:
		s.Token, s.CreatedMs = "", 0
	case s.Token == "":
		s.Token, s.CreatedMs = fresh, s.UpdatedMs
	}
	return s
}
