// Package promptqueue holds the prompts that wait for a conversation's run to
// end. A Queue is a value: every change returns a new one, so the caller can
// store it before it takes effect.
package promptqueue

import (
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/uploads"
)

const (
	maxItems = 32
	// editLease is how long an editor may keep an item out of the queue.
	editLease = 5 * time.Minute
)

var errNoItem = refusal.New(refusal.NotFound, "That message is no longer in the queue.")

// Queue is first in, first out. Stores keep its JSON form.
type Queue struct {
	ConversationID string `json:"conversationId"`
	Items          []Item `json:"items"`
	// Held is set when the user stops a run: nothing starts until they act again.
	Held     bool   `json:"held,omitempty"`
	Revision uint64 `json:"-"`
}

// Item is a waiting prompt.
type Item struct {
	Prompt
	// editedUntil hides the item. It is not stored, so a restart ends the edit.
	editedUntil time.Time
}

// ItemID returns the id by which clients know a run's item.
func ItemID(runID string) string { return "gateway-" + runID }

func (i Item) visible() bool { return i.editedUntil.IsZero() }

// Add queues a prompt, last or first, and lifts a hold.
func (q Queue) Add(prompt Prompt, first bool) (Queue, error) {
	if len(q.Items) >= maxItems {
		return q, refusal.New(refusal.Busy, "This conversation already has %d messages waiting. Remove one, or wait.", maxItems)
	}
	at := len(q.Items)
	if first {
		at = 0
	}
	q.Items, q.Held = slices.Insert(slices.Clone(q.Items), at, Item{Prompt: prompt}), false
	return q, nil
}

// Next returns the prompt whose turn it is, and the queue without it.
func (q Queue) Next() (Queue, Prompt, bool) {
	at := slices.IndexFunc(q.Items, Item.visible)
	if q.Held || at < 0 {
		return q, Prompt{}, false
	}
	return q.without(at), q.Items[at].Prompt, true
}

// Remove returns the queue without an item, and the item's prompt.
func (q Queue) Remove(id string) (Queue, Prompt, error) {
	at := q.index(id)
	if at < 0 {
		return q, Prompt{}, errNoItem
	}
	return q.without(at), q.Items[at].Prompt, nil
}

// Promote puts an item first and lifts a hold.
func (q Queue) Promote(id string) (Queue, error) {
	rest, prompt, err := q.Remove(id)
	if err != nil {
		return q, err
	}
	return rest.Add(prompt, true)
}

// Move swaps an item with its visible neighbour, if it has one.
func (q Queue) Move(id string, down bool) (Queue, error) {
	return q.change(id, func(items []Item, at int) {
		step := -1
		if down {
			step = 1
		}
		for to := at + step; to >= 0 && to < len(items); to += step {
			if items[to].visible() {
				items[at], items[to] = items[to], items[at]
				return
			}
		}
	})
}

// BeginEdit hides an item until the edit ends or its lease runs out.
func (q Queue) BeginEdit(id string, now time.Time) (Queue, error) {
	return q.change(id, func(items []Item, at int) { items[at].editedUntil = now.Add(editLease) })
}

// CancelEdit puts an item back unchanged.
func (q Queue) CancelEdit(id string) (Queue, error) {
	return q.change(id, func(items []Item, at int) { items[at].editedUntil = time.Time{} })
}

// CommitEdit puts an item back with the text of a draft. revision is the one
// that the editor last saw, or 0.
func (q Queue) CommitEdit(id, draftJSON string, revision uint64) (Queue, error) {
	_, prompt, err := q.Remove(id)
	if err != nil {
		return q, err
	}
	if revision > 0 && revision < q.Revision {
		return q, refusal.New(refusal.Conflict, "The queue changed during the edit. Try again.")
	}
	if prompt.Text, err = draftText(draftJSON); err != nil {
		return q, err
	}
	if err := prompt.Validate(); err != nil {
		return q, err
	}
	return q.change(id, func(items []Item, at int) { items[at] = Item{Prompt: prompt} })
}

// WithFiles replaces an item's attachments.
func (q Queue) WithFiles(id string, files []uploads.File) (Queue, error) {
	return q.change(id, func(items []Item, at int) { items[at].Files = files })
}

// ExpireEdits puts abandoned items back, and reports whether there were any.
func (q Queue) ExpireEdits(now time.Time) (Queue, bool) {
	expired := false
	q.Items = slices.Clone(q.Items)
	for i, item := range q.Items {
		if !item.visible() && !now.Before(item.editedUntil) {
			q.Items[i].editedUntil, expired = time.Time{}, true
		}
	}
	return q, expired
}

func (q Queue) index(id string) int {
	return slices.IndexFunc(q.Items, func(item Item) bool { return ItemID(item.RunID) == id })
}

func (q Queue) without(at int) Queue {
	q.Items = slices.Delete(slices.Clone(q.Items), at, at+1)
	return q
}

func (q Queue) change(id string, edit func(items []Item, at int)) (Queue, error) {
	at := q.index(id)
	if at < 0 {
		return q, errNoItem
	}
	q.Items = slices.Clone(q.Items)
	edit(q.Items, at)
	return q, nil
}
