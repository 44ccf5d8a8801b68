package archive

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"math"
	"time"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
)

const shareTokenBytes = 16

// Share returns a conversation's share as it stands.
func (s *Service) Share(ctx context.Context, id string) (history.Share, error) {
	conversation, err := s.store.Conversation(ctx, id)
	return conversation.Share, err
}

// SetShare turns a conversation's share on or off. A nil redact keeps the choice.
func (s *Service) SetShare(ctx context.Context, id string, enabled bool, redact *bool) (history.Share, error) {
	s.sharing.Lock()
	defer s.sharing.Unlock()
	share, err := s.Share(ctx, id)
	if err != nil {
		return share, err
	}
	token := make([]byte, shareTokenBytes)
	_, _ = rand.Read(token) // it cannot fail
	// Hex, since a link that ends in - or _ is cut short by chat programs.
	if err := s.store.SetShare(ctx, id, share.Set(enabled, redact, hex.EncodeToString(token), time.Now())); err != nil {
		return share, err
	}
	conversation, err := s.Announce(ctx, id)
	return conversation.Share, err
}

// Shared returns what the holder of a token may read.
func (s *Service) Shared(ctx context.Context, token string) (history.Excerpt, error) {
	if token == "" {
		return history.Excerpt{}, refusal.New(refusal.Invalid, "token is required")
	}
	conversation, err := s.store.ConversationOfShare(ctx, token)
	if err != nil {
		return history.Excerpt{}, err
	}
	conversation.Workdir, conversation.Mode, conversation.Model.ProviderID = "", "", ""
	return s.excerpt(ctx, conversation, math.MaxInt, 0, func(turn transcript.Turn) *transcript.Transcript {
		return transcript.Public(turn, conversation.Share.Redact)
	})
}
