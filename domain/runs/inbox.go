package runs

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
)

const (
	maxTitleBytes   = 160
	maxFailureBytes = 240
	// maxEndedEntries keeps a listing under half a second of a slow line.
	maxEndedEntries = 100

	// alertDelay is the time that a page has to say that someone sees the news. Asking for
	// that, and not who is connected, is what keeps a hidden tab or a dead link from counting.
	alertDelay = 3 * time.Second

	entrySending = "sending"
	entryGone    = "gone"
)

// Entry is a run as the inbox lists it. It is never modified.
type Entry struct {
	RunID, Key, Conversation string
	// State is dormant, sending, parked, running, cancelling, the status of its end, or gone.
	State   string
	Title   string
	Started bool
	Asks    []Ask
	Message string
	// UpdatedAt and ExpiresAt are in Unix milliseconds.
	UpdatedAt, ExpiresAt int64
	// UnseenNews is what a Seen must name, or 0.
	UnseenNews int64
}

// Gone reports whether e takes its run off the list.
func (e Entry) Gone() bool { return e.State == entryGone }

// Ended reports whether the run is over.
func (e Entry) Ended() bool { return isStatus(e.State) }

// Failed reports whether the run is over, and went wrong.
func (e Entry) Failed() bool { return e.State == statusFailed }

// attention is what the inbox knows of a run. Its JSON form is stored in the journal.
type attention struct {
	Title string `json:"title,omitempty"`
	Asks  []Ask  `json:"asks,omitempty"`
	// News counts the times that the run has asked or ended. Seen and Alerted trail it.
	News    int64 `json:"news,omitempty"`
	Seen    int64 `json:"seen,omitempty"`
	Alerted int64 `json:"alerted,omitempty"`
	// Unlisted marks a run whose conversation was deleted.
	Unlisted bool `json:"unlisted,omitempty"`

	alertAt time.Time
	listed  *Entry // what viewers were last told
}

func titleOf(prompt string, files []File) string {
	if prompt == "" && len(files) > 0 {
		prompt = files[0].Name
	}
	return excerpt(prompt, maxTitleBytes)
}

// excerpt is the start of a text, on one line.
func excerpt(text string, limit int) string {
	line := strings.Join(strings.Fields(cut(text, limit)), " ")
	if len(text) > limit {
		return line + "…"
	}
	return line
}

func (c *Conversation) entry(r *run) *Entry {
	// Of a run that the agent has only mentioned there is nothing to show.
	if r.Hidden || r.Unlisted || r.Key == "" && !r.Started {
		return nil
	}
	e := &Entry{RunID: r.ID, Key: r.Key, Conversation: c.key.Conversation, State: string(r.State), Title: r.Title, Started: r.Started, UpdatedAt: r.ChangedAt}
	switch {
	case r.State.ended():
		end := cmp.Or(r.End, &End{Ending: Ending{Status: statusCompleted}}) // early journals kept no endings
		e.State, e.Message = end.Status, excerpt(end.Message, maxFailureBytes)
	case r.State == dormant:
		e.ExpiresAt = r.WaitUntil
	case r.State == waiting, r.State == Queued:
		e.State = entrySending
	case r.State == Running:
		e.Asks = r.Asks
	}
	if r.News > r.Seen && (len(e.Asks) > 0 || e.Ended() && e.State != statusCancelled) {
		e.UnseenNews = r.News
	}
	return e
}

// list tells the inbox of r, if what it shows has changed.
func (c *Conversation) list(r *run) {
	e := c.entry(r)
	if e == nil {
		c.out.Entries = append(c.out.Entries, r.unlisted()...)
	} else if !reflect.DeepEqual(e, r.listed) {
		c.out.Entries = append(c.out.Entries, *e)
	}
	r.listed = e
}

func (r *run) unlisted() []Entry {
	if r.listed == nil {
		return nil
	}
	return []Entry{{RunID: r.ID, State: entryGone}}
}

// Entries lists the conversation's runs.
func (c *Conversation) Entries() (entries []Entry) {
	for _, r := range c.runs {
		if r.listed != nil {
			entries = append(entries, *r.listed)
		}
	}
	return entries
}

// Deleted says that the agent has deleted the conversation. A prompt that still waits stays, to be refused in the open.
type Deleted struct{}

func (Deleted) apply(c *Conversation) {
	for _, r := range c.runs {
		if r.Started || r.State.ended() {
			r.Unlisted, r.Title, r.dirty = true, "", true
		}
	}
}

// Erased is the outcome of forgetting the whole conversation.
func (c *Conversation) Erased() Outcome {
	out := Outcome{Change: journal.Change{Key: c.key, Erase: true}}
	for _, r := range c.runs {
		out.Entries = append(out.Entries, r.unlisted()...)
	}
	return out
}

// Newest keeps the items whose run is open, and the latest of the others, newest first. It may modify items.
func Newest[T any](items []T, entryOf func(T) Entry) []T {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(entryOf(b).UpdatedAt, entryOf(a).UpdatedAt) })
	kept, ended := items[:0], 0
	for _, item := range items {
		if entryOf(item).Ended() {
			if ended++; ended > maxEndedEntries {
				continue
			}
		}
		kept = append(kept, item)
	}
	return kept
}

func (c *Conversation) makeNews(r *run) {
	r.News++
	c.armAlert(r)
}

func (r *run) owesAlert() bool { return r.News > max(r.Seen, r.Alerted) }

// OwesAlert reports whether there is news that nobody has seen or been told of.
func (c *Conversation) OwesAlert() bool { return slices.ContainsFunc(c.runs, (*run).owesAlert) }

func (c *Conversation) armAlert(r *run) {
	if r.owesAlert() {
		r.alertAt = c.now.Add(alertDelay)
	}
}

// alert gives out r's news once, unless it has been seen, answered or disproved meanwhile.
func (c *Conversation) alert(r *run) {
	if r.alertAt = (time.Time{}); !r.owesAlert() {
		return
	}
	r.Alerted, r.dirty = r.News, true
	if e := c.entry(r); e != nil && e.UnseenNews != 0 {
		c.out.Alerts = append(c.out.Alerts, *e)
	}
}

// Seen says that a person has a run's news on screen.
type Seen struct {
	RunID string
	News  int64
}

func (s Seen) apply(c *Conversation) {
	if r := c.find(s.RunID); r != nil && s.News == r.News && r.Seen < r.News {
		r.Seen, r.alertAt, r.dirty = r.News, time.Time{}, true
	}
}
