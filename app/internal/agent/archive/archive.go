// Package archive reads an agent's conversations, and changes what no run
// depends on: titles, pins and shares. A Service is safe for concurrent use.
package archive

import (
	"bytes"
	"context"
	"iter"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/app/internal/agent/feed"
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

const (
	// A gateway cannot pass on a reply over 24 MiB.
	maxExcerptBytes = 20 << 20
	// About 64,000 tokens: what an engine is told of turns that it does not remember.
	maxRecalledBytes = 256 << 10
	turnsPerRead     = 16
)

// Service is the history of one agent.
type Service struct {
	store ports.HistoryStore
	feed  *feed.Feed
	// sharing keeps two tabs from each making a token.
	sharing sync.Mutex
}

// New returns the history in store.
func New(store ports.HistoryStore, news *feed.Feed) *Service {
	return &Service{store: store, feed: news}
}

// List returns a page of conversations, and the count of all that match.
func (s *Service) List(ctx context.Context, query history.Query) ([]history.Conversation, int, error) {
	return s.store.Conversations(ctx, query)
}

// Workdirs returns the folders that have conversations.
func (s *Service) Workdirs(ctx context.Context) ([]history.Workdir, error) {
	return s.store.Workdirs(ctx)
}

// Rename sets a conversation's title.
func (s *Service) Rename(ctx context.Context, id, title string) (history.Conversation, error) {
	title, err := history.ParseTitle(title)
	if err == nil {
		err = s.store.Rename(ctx, id, title)
	}
	if err != nil {
		return history.Conversation{}, err
	}
	return s.Announce(ctx, id)
}

// Pin pins or unpins a conversation.
func (s *Service) Pin(ctx context.Context, id string, pinned bool) (history.Conversation, error) {
	var at time.Time
	if pinned {
		at = time.Now()
	}
	if err := s.store.Pin(ctx, id, at); err != nil {
		return history.Conversation{}, err
	}
	return s.Announce(ctx, id)
}

// Announce tells every client how a conversation now stands.
func (s *Service) Announce(ctx context.Context, id string) (history.Conversation, error) {
	conversation, err := s.store.Conversation(ctx, id)
	if err == nil {
		s.feed.Saved(conversation)
	}
	return conversation, err
}

// Excerpt returns the last messages of a conversation, or of its part before a
// prompt. With a limit of 0 it returns as many as fit in a reply.
func (s *Service) Excerpt(ctx context.Context, id string, before *transcript.Ref, limit int) (history.Excerpt, error) {
	conversation, err := s.store.Conversation(ctx, id)
	if err != nil {
		return history.Excerpt{}, err
	}
	end, err := s.end(ctx, id, before)
	if err != nil {
		return history.Excerpt{}, err
	}
	return s.excerpt(ctx, conversation, end, limit, transcript.New)
}

func (s *Service) excerpt(ctx context.Context, conversation history.Conversation, end, limit int, fold func(transcript.Turn) *transcript.Transcript) (history.Excerpt, error) {
	excerpt := history.Excerpt{Conversation: conversation}
	var latestFirst [][]byte
	size := 0
turns:
	for turn, err := range s.backward(ctx, conversation.ID, end) {
		if err != nil {
			return history.Excerpt{}, err
		}
		messages := fold(turn).Messages()
		excerpt.Total = max(excerpt.Total, turn.Offset+len(messages))
		for _, message := range slices.Backward(messages) {
			if size += len(message) + 1; size > maxExcerptBytes || limit > 0 && len(latestFirst) == limit {
				break turns
			}
			latestFirst = append(latestFirst, message)
		}
	}
	if len(latestFirst) == 0 && excerpt.Total > 0 {
		return history.Excerpt{}, refusal.New(refusal.TooLarge, "the last message is over the %d MiB that a reply can hold", maxExcerptBytes>>20)
	}
	slices.Reverse(latestFirst)
	excerpt.Returned = len(latestFirst)
	excerpt.MessagesJSON = slices.Concat([]byte("["), bytes.Join(latestFirst, []byte(",")), []byte("]"))
	return excerpt, nil
}

// Recall returns what a new turn builds on: the latest exchanges, oldest
// first, and the turn's offset. With replaces, it stops short of that prompt.
func (s *Service) Recall(ctx context.Context, id string, replaces *transcript.Ref) (earlier []transcript.Exchange, offset int, err error) {
	end, err := s.end(ctx, id, replaces)
	if err != nil {
		return nil, 0, err
	}
	room := maxRecalledBytes
	for turn, err := range s.backward(ctx, id, end) {
		if err != nil {
			return nil, 0, err
		}
		content := transcript.New(turn)
		exchange := content.Exchange()
		size := len(exchange.Prompt) + len(exchange.Answer)
		if len(earlier) == 0 {
			offset = turn.Offset + len(content.Messages())
			if size > room { // better the latest turn in part than nothing
				exchange.Prompt, exchange.Answer = transcript.Cut(exchange.Prompt, room/2), transcript.Cut(exchange.Answer, room/2)
			}
		} else if size > room {
			break
		}
		earlier, room = append(earlier, exchange), room-size
	}
	slices.Reverse(earlier)
	return earlier, offset, nil
}

// end returns the offset of the prompt that ref names, or of no prompt at all.
func (s *Service) end(ctx context.Context, id string, ref *transcript.Ref) (int, error) {
	if ref == nil {
		return math.MaxInt, nil
	}
	turn, err := s.store.TurnOfMessage(ctx, id, ref.MessageID)
	if err == nil && !turn.Matches(*ref) {
		err = history.ErrNoTurn
	}
	return turn.Offset, err
}

// backward reads a few turns at a time, so that the end of a long conversation is cheap.
func (s *Service) backward(ctx context.Context, id string, before int) iter.Seq2[transcript.Turn, error] {
	return func(yield func(transcript.Turn, error) bool) {
		for before > 0 {
			turns, err := s.store.Turns(ctx, id, before, turnsPerRead)
			if err != nil {
				yield(transcript.Turn{}, err)
			}
			if len(turns) == 0 {
				return
			}
			for _, turn := range turns {
				if !yield(turn, nil) {
					return
				}
			}
			before = turns[len(turns)-1].Offset
		}
	}
}
