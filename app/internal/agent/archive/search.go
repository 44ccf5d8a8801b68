package archive

import (
	"context"
	"errors"

	"github.com/patchbay/patchbay/domain/history"
)

// Search returns the conversations that have what a user typed, and whether there are more.
func (s *Service) Search(ctx context.Context, typed string) (hits []history.Hit, more bool, err error) {
	search, err := history.ParseSearch(typed)
	if err != nil {
		return nil, false, err
	}
	matches, err := s.store.Search(ctx, search, history.MaxMatches+1)
	if err != nil {
		return nil, false, err
	}
	for _, match := range matches[:min(len(matches), history.MaxMatches)] {
		hit := history.Hit{Conversation: match.Conversation}
		switch turn, err := s.store.TurnOfRun(ctx, match.RunID); {
		case err == nil:
			hit.Snippet = search.Snippet(history.Searchable(turn))
		case !errors.Is(err, history.ErrNoTurn):
			return nil, false, err
		}
		hits = append(hits, hit)
	}
	return hits, len(matches) > len(hits), nil
}
