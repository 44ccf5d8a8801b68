package gormstore

import (
	"context"
	"strings"

	"gorm.io/gorm"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/transcript"
)

// indexAgentTurn splits words in Go, because SQLite's tokenizers find no Chinese word of two characters.
func indexAgentTurn(tx *gorm.DB, turn transcript.Turn) error {
	var id int64
	err := tx.Raw("INSERT INTO indexed_turns (run_id) VALUES (?) ON CONFLICT DO UPDATE SET run_id = run_id RETURNING id", turn.RunID).Scan(&id).Error
	if err != nil {
		return err
	}
	return tx.Exec("INSERT OR REPLACE INTO turn_words (rowid, words) VALUES (?, ?)", id, history.Words(history.Searchable(turn))).Error
}

// indexOldTurns takes in the turns of a file from before there was an index.
func (s *AgentStore) indexOldTurns(ctx context.Context) error {
	var missing []string
	if err := s.session(ctx).Raw("SELECT run_id FROM turns EXCEPT SELECT run_id FROM indexed_turns").Scan(&missing).Error; err != nil {
		return err
	}
	for _, runID := range missing {
		turn, err := s.TurnOfRun(ctx, runID)
		if err == nil {
			err = s.session(ctx).Transaction(func(tx *gorm.DB) error { return indexAgentTurn(tx, turn) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Search implements ports.HistoryStore.
func (s *AgentStore) Search(ctx context.Context, search history.Search, limit int) (matches []history.Match, err error) {
	var turns []struct{ ConversationID, RunID string }
	// Phrases hold only letters, digits and spaces, so none can end its quotes.
	err = s.session(ctx).Raw(`SELECT conversation_id, run_id, max(position)
		FROM turn_words JOIN indexed_turns ON indexed_turns.id = turn_words.rowid JOIN turns USING (run_id)
		WHERE turn_words MATCH ? GROUP BY conversation_id`, `"`+strings.Join(search, `"* "`)+`"*`).Scan(&turns).Error
	if err != nil {
		return nil, err
	}
	runs := map[string]string{}
	for _, turn := range turns {
		runs[turn.ConversationID] = turn.RunID
	}
	var rows []agentConversation
	err = s.session(ctx).Order("updated_ms DESC, id").Find(&rows).Error
	for _, row := range rows {
		if len(matches) < limit && (runs[row.ID] != "" || search.Finds(row.Title)) {
			matches = append(matches, history.Match{Conversation: row.conversation(), RunID: runs[row.ID]})
		}
	}
	return matches, err
}
