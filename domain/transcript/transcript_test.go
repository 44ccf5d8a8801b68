package transcript

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %.600s\nwant %.600s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	equal(t, json.Unmarshal(data, &value), nil)
	return value
}

func randomEvent(random *rand.Rand) Event {
	id, word := fmt.Sprint(random.IntN(5)), fmt.Sprint(random.IntN(1000), " ")
	call := Call{ID: id, Name: "Bash", Arguments: encode(object{"command": word})}
	asking := call
	asking.Approval = word
	return []Event{
		{Text: word}, {Text: word}, {Thinking: word}, {}, {Call: &call}, {Call: &asking}, {Result: &Result{CallID: id, Text: word}},
	}[random.IntN(7)]
}

// view is what a client makes of a turn.
type view struct {
	Text, Thinking string
	Commands       map[string]any
	Results        map[string]string
}

func newView() view { return view{Commands: map[string]any{}, Results: map[string]string{}} }

// block has the members of a delta, an entry, a message and a content block alike.
type block struct {
	Type, Kind, Role, ID, ToolCallID, Text, Thinking string
	Arguments                                        map[string]any
	Content                                          []block
	ToolCall, ToolResult                             *block
}

func (v *view) add(b block) {
	switch b.Type + b.Kind + b.Role {
	case "token", "text", "assistant":
		v.Text += b.Text
		for _, inner := range b.Content {
			v.add(inner)
		}
	case "thinking":
		v.Thinking += b.Text + b.Thinking
	case "tool_call", "toolCall":
		if b.ToolCall != nil {
			b = *b.ToolCall
		}
		v.Commands[b.ID] = b.Arguments // with any marker that is left
	case "tool_result", "toolResult":
		if b.ToolResult != nil {
			b = *b.ToolResult
		}
		id := b.ToolCallID
		if id == "" {
			id = b.ID
		}
		v.Results[id] += b.Content[0].Text
		if b.Arguments != nil {
			v.Commands[id] = b.Arguments
		}
	}
}

func TestDeltasProjectionAndHistoryAgree(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			turn := Turn{RunID: "r", MessageID: "m", Prompt: "go"}
			live, said := New(turn), ""
			var deltas [][]byte
			for range random.IntN(30) {
				event := randomEvent(random)
				turn.Events, said = append(turn.Events, event), said+event.Text
				if delta := live.Apply(event); delta != nil {
					deltas = append(deltas, delta)
				}
			}
			turn.Events, turn.Outcome = Merge(turn.Events), Outcome{State: Cancelled}
			streamed, projected, stored := newView(), newView(), newView()
			for _, delta := range append(deltas, live.End(turn.Outcome)...) {
				streamed.add(decode[block](t, delta))
			}
			for _, entry := range decode[[]block](t, live.Projection()) {
				projected.add(entry)
			}
			for _, message := range New(turn).Messages()[1:] {
				stored.add(decode[block](t, message))
			}
			equal(t, streamed.Text, said)
			equal(t, len(streamed.Results), len(streamed.Commands))
			equal(t, projected, streamed)
			equal(t, stored, streamed)
		})
	}
}

func TestRefMustMatchInAllButItsIndex(t *testing.T) {
	turn := Turn{MessageID: "m", Prompt: "go", Offset: 4}
	moved, reworded, other, answer := turn, turn, turn, turn.Ref()
	moved.Offset, reworded.Prompt, other.MessageID, answer.Role = 9, "stop", "n", "assistant"
	got := []bool{turn.Matches(moved.Ref()), turn.Matches(reworded.Ref()), turn.Matches(other.Ref()), turn.Matches(answer)}
	equal(t, got, []bool{true, false, false, false})
}

func TestFileIsShortenedLiveUnlessItAwaitsApproval(t *testing.T) {
	file := strings.Repeat("x", 2*maxLiveFieldBytes)
	call := Call{ID: "1", Name: "Write", Arguments: encode(object{"content": file})}
	asking := call
	asking.Approval = "write"
	live := New(Turn{})
	views := [][]byte{live.Apply(Event{Call: &asking}), live.Apply(Event{Call: &call}), live.Messages()[1]}
	var whole []bool
	for _, shown := range views {
		whole = append(whole, strings.Contains(string(shown), file))
	}
	equal(t, whole, []bool{true, false, true})
}

func TestArgumentsAreCleaned(t *testing.T) {
	for raw, want := range map[string]string{
		`{"a":"<b>","__toolApprovalPending":true}`: `{"a":"<b>"}`,
		`[1]`:                 `{}`,
		"{\"a\":\"caf\xe9\"}": "{\"a\":\"caf\uFFFD\"}",
	} {
		equal(t, string(Event{Call: &Call{Arguments: []byte(raw)}}.Bounded().Call.Arguments), want)
	}
}

func TestCutKeepsBothEndsAndWholeCharacters(t *testing.T) {
	equal(t, Cut("short", 5), "short")
	equal(t, Cut("0123456789", 4), "01\n[… 6 bytes left out …]\n89")
	for limit := range 12 {
		equal(t, utf8.ValidString(Cut("€€€€", limit)), true)
	}
}

func TestBudgetCountsACallOnceButNotForever(t *testing.T) {
	const size = 1 << 20
	arguments := slices.Repeat([]byte("x"), size-eventOverheadBytes-len("00"))
	admitted := func(event func(n int) Event) (n int) {
		for budget := new(Budget); n < 99 && budget.Admit(event(n)); {
			n++
		}
		return n
	}
	equal(t, admitted(func(int) Event { return Event{Text: strings.Repeat("x", size)} }), 8)
	equal(t, admitted(func(n int) Event { return Event{Call: &Call{ID: fmt.Sprintf("%02d", n), Arguments: arguments}} }), 8)
	equal(t, admitted(func(int) Event { return Event{Call: &Call{ID: "00", Arguments: arguments}} }), 64)
}

func TestFirstResultEndsACall(t *testing.T) {
	live := New(Turn{Events: []Event{{Call: &Call{ID: "1"}}, {Result: &Result{CallID: "1"}}}})
	for _, late := range []Event{{Result: &Result{CallID: "1"}}, {Call: &Call{ID: "1"}}, {Result: &Result{CallID: "unknown"}}} {
		equal(t, string(live.Apply(late)), "")
	}
}
