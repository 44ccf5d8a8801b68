package runs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
)

const (
	receiptRetention = 24 * time.Hour
	// maxReceipts is a prompt every two seconds for a whole day.
	maxReceipts = 50_000
)

// Receipt is what a command was accepted as. Its JSON form is stored in the journal.
type Receipt struct {
	Key          string `json:"key"`
	RunID        string `json:"run_id"`
	Conversation string `json:"conversation,omitempty"`
	AcceptedSeq  int64  `json:"accepted_seq,omitempty"`
	AtMilli      int64  `json:"at"`
	// Update is the latest, for a sender that retries.
	Update *Update `json:"update,omitempty"`
}

// Ledger remembers one agent's commands by their idempotency keys. Its
// methods return the records to store in the agent's own stream.
type Ledger struct {
	byKey map[string]*Receipt
	byAge []*Receipt // oldest first
}

// NewLedger returns an empty ledger.
func NewLedger() *Ledger { return &Ledger{byKey: map[string]*Receipt{}} }

// Restore reads the receipts among an agent's records.
func (l *Ledger) Restore(records map[string][]byte) error {
	for name, value := range records {
		if strings.HasPrefix(name, receiptRecord) {
			receipt := new(Receipt)
			if err := json.Unmarshal(value, receipt); err != nil {
				return fmt.Errorf("read %s: %w", name, err)
			}
			l.byKey[receipt.Key], l.byAge = receipt, append(l.byAge, receipt)
		}
	}
	slices.SortFunc(l.byAge, func(a, b *Receipt) int { return cmp.Compare(a.AtMilli, b.AtMilli) })
	return nil
}

// Find returns the receipt of an earlier command with this key.
func (l *Ledger) Find(key string) (Receipt, bool) {
	if receipt := l.byKey[key]; receipt != nil {
		return *receipt, true
	}
	return Receipt{}, false
}

// Add enters a command whose key is new.
func (l *Ledger) Add(receipt Receipt) []journal.Record {
	l.byKey[receipt.Key], l.byAge = &receipt, append(l.byAge, &receipt)
	return append(l.Prune(time.UnixMilli(receipt.AtMilli)), receipt.record())
}

// Note keeps the updates of an outcome.
func (l *Ledger) Note(out *Outcome) (records []journal.Record) {
	for _, update := range out.Updates {
		receipt := l.byKey[update.Key]
		if receipt == nil || receipt.RunID != update.RunID {
			continue
		}
		if receipt.Update = &update; update.Phase == phaseBound {
			receipt.Conversation, receipt.AcceptedSeq = update.Conversation, out.AcceptedSeq
		}
		records = append(records, receipt.record())
	}
	return records
}

// Prune forgets the receipts that are too old or too many.
func (l *Ledger) Prune(now time.Time) (records []journal.Record) {
	oldest := now.Add(-receiptRetention).UnixMilli()
	for len(l.byAge) > maxReceipts || len(l.byAge) > 0 && l.byAge[0].AtMilli < oldest {
		delete(l.byKey, l.byAge[0].Key)
		records = append(records, journal.Record{Name: receiptRecord + l.byAge[0].Key})
		l.byAge = l.byAge[1:]
	}
	return records
}

func (r *Receipt) record() journal.Record {
	return journal.Record{Name: receiptRecord + r.Key, Value: encode(r)}
}
