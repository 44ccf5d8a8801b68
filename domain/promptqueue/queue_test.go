package promptqueue

import (
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
)

var now = time.Unix(1000, 0)

// drain returns the texts in the order in which they would run.
func drain(q Queue) (texts string) {
	for {
		rest, prompt, ok := q.Next()
		if !ok {
			return texts
		}
		q, texts = rest, texts+prompt.Text
	}
}

func TestChangesGiveANewQueue(t *testing.T) {
	q := Queue{Revision: 5}
	for _, name := range []string{"a", "b", "c"} {
		q, _ = q.Add(Prompt{RunID: name, Text: name}, false)
	}
	held, full := q, q
	held.Held, full.Items = true, make([]Item, maxItems)
	editing, _ := q.BeginEdit(ItemID("b"), now)
	expect := func(name, want string) func(Queue, error) {
		return func(changed Queue, err error) {
			t.Helper()
			got := drain(changed)
			if err != nil {
				got = string(refusal.KindOf(err))
			}
			if got != want || drain(q) != "abc" || drain(editing) != "ac" {
				t.Errorf("%s: got %q, want %q; the originals are now %q and %q", name, got, want, drain(q), drain(editing))
			}
		}
	}
	expect("add first", "dabc")(q.Add(Prompt{Text: "d"}, true))
	expect("add when full", "busy")(full.Add(Prompt{}, false))
	expect("a hold stops everything", "")(held.Move(ItemID("a"), true))
	expect("adding lifts a hold", "abcd")(held.Add(Prompt{Text: "d"}, false))
	expect("promoting lifts a hold", "cab")(held.Promote(ItemID("c")))
	expect("promote a stranger", "not_found")(q.Promote(ItemID("z")))
	expect("move down", "bac")(q.Move(ItemID("a"), true))
	expect("move past the front", "abc")(q.Move(ItemID("a"), false))
	expect("move past an edit", "ca")(editing.Move(ItemID("c"), false))
	expect("cancel an edit", "abc")(editing.CancelEdit(ItemID("b")))
	expect("commit", "aBc")(editing.CommitEdit(ItemID("b"), `{"text":" B "}`, 5))
	expect("commit without a revision", "aBc")(editing.CommitEdit(ItemID("b"), `{"text":"B"}`, 0))
	expect("commit late", "conflict")(editing.CommitEdit(ItemID("b"), `{"text":"B"}`, 4))
	expect("commit nothing", "invalid_request")(editing.CommitEdit(ItemID("b"), `{}`, 0))
	expect("commit no draft", "invalid_payload")(editing.CommitEdit(ItemID("b"), `B`, 0))
}

func TestAbandonedEditComesBack(t *testing.T) {
	q, _ := Queue{}.Add(Prompt{RunID: "a", Text: "a"}, false)
	q, _ = q.BeginEdit(ItemID("a"), now)
	for after, want := range map[time.Duration]string{editLease - 1: "", editLease: "a"} {
		if later, expired := q.ExpireEdits(now.Add(after)); drain(later) != want || expired != (want != "") {
			t.Errorf("after %v: got %q and expired=%v, want %q", after, drain(later), expired, want)
		}
	}
}

func TestPromptIsValidated(t *testing.T) {
	for name, c := range map[string]struct {
		prompt Prompt
		want   refusal.Kind
	}{
		"largest":         {Prompt{RunID: "r", Text: strings.Repeat("x", maxPromptBytes)}, ""},
		"too large":       {Prompt{RunID: "r", Text: strings.Repeat("x", maxPromptBytes+1)}, refusal.TooLarge},
		"empty":           {Prompt{RunID: "r"}, refusal.Invalid},
		"no run id":       {Prompt{Text: "x"}, refusal.Invalid},
		"long id":         {Prompt{RunID: "r", Text: "x", ClientRequestID: strings.Repeat("x", maxIDBytes+1)}, refusal.Invalid},
		"edit of nothing": {Prompt{RunID: "r", Text: "x", Replaces: &transcript.Ref{}}, refusal.Invalid},
	} {
		if got := refusal.KindOf(c.prompt.Validate()); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
