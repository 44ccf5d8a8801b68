package porttest

import (
	"encoding/json"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// SettingsStore checks an empty store.
func SettingsStore(t *testing.T, store ports.SettingsStore) {
	expect := func(want [2]string) {
		t.Helper()
		id, idErr := store.AgentID(t.Context())
		stored, err := store.Settings(t.Context())
		must(t, errors.Join(idErr, err))
		equal(t, [2]string{id, string(stored)}, want)
	}
	expect([2]string{})
	for _, want := range [][2]string{{"agent-1", `{"a":1}`}, {"agent-2", `{"b":"é"}`}} {
		must(t, errors.Join(store.SaveAgentID(t.Context(), want[0]), store.SaveSettings(t.Context(), []byte(want[1]))))
		expect(want)
	}
	tunnelsAreKept(t, store)
}

// HistoryStore checks the empty stores that open returns.
func HistoryStore(t *testing.T, open func(*testing.T) ports.HistoryStore) {
	for name, check := range map[string]func(historyCheck){
		"a turn reads back at each stage":      historyCheck.turnStages,
		"a turn replaces those from its place": historyCheck.rewinds,
		"a change is all or nothing":           historyCheck.atomic,
		"conversations are ordered and paged":  historyCheck.listing,
		"a run does not undo a rename or pin":  historyCheck.amending,
		"delete leaves only the runs":          historyCheck.deleting,
		"runs are found, reported and pruned":  historyCheck.runs,
	} {
		t.Run(name, func(t *testing.T) { check(historyCheck{t, open(t)}) })
	}
}

type historyCheck struct {
	t     *testing.T
	store ports.HistoryStore
}

var sampleModel = transcript.Model{ProviderID: "p", ProviderType: "codex", Name: "m"}

func sampleConversation(id, workdir string, updatedMs int64) *history.Conversation {
	return &history.Conversation{
		ID: id, Title: "about " + id, Workdir: workdir, Model: sampleModel, MessageCount: 1, Session: "s",
		CreatedAt: time.UnixMilli(1), UpdatedAt: time.UnixMilli(updatedMs),
	}
}

func sampleTurn(runID string, offset int) *transcript.Turn {
	return &transcript.Turn{
		RunID: runID, ConversationID: "c", MessageID: "user-" + runID, Offset: offset, Prompt: "你好 \x00 " + runID,
		StartedAt: time.UnixMilli(5), Model: sampleModel,
	}
}

func (c historyCheck) commit(change ports.HistoryChange) {
	c.t.Helper()
	must(c.t, c.store.Commit(c.t.Context(), change))
}

func (c historyCheck) expectError(got, want error) {
	c.t.Helper()
	if !errors.Is(got, want) {
		c.t.Fatalf("got %v, want %v", got, want)
	}
}

func (c historyCheck) expectTurns(before, limit int, want ...string) {
	c.t.Helper()
	turns, err := c.store.Turns(c.t.Context(), "c", before, limit)
	must(c.t, err)
	var got []string
	for _, turn := range turns {
		got = append(got, turn.RunID)
	}
	equal(c.t, got, want)
}

func (c historyCheck) turnStages() {
	turn := sampleTurn("r", 0)
	turn.Files = sampleFiles
	expect := func() {
		c.t.Helper()
		byRun, runErr := c.store.TurnOfRun(c.t.Context(), "r")
		byMessage, err := c.store.TurnOfMessage(c.t.Context(), "c", "user-r")
		must(c.t, errors.Join(runErr, err))
		equal(c.t, []transcript.Turn{byRun, byMessage}, []transcript.Turn{*turn, *turn})
	}
	c.commit(ports.HistoryChange{Conversation: sampleConversation("c", "/w", 1), Begin: turn})
	expect()
	for _, batch := range [][]transcript.Event{
		{{Thinking: "hm"}, {Text: "a"}},
		{{Text: "b"}, {Call: &transcript.Call{ID: "1", Name: "Bash", Arguments: json.RawMessage(`{"n":9007199254740993,"c":"a<b"}`), Approval: "ls"}}},
		{{Result: &transcript.Result{CallID: "1", Text: "no", IsError: true}}, {Usage: &transcript.Usage{Total: 3}}},
	} {
		must(c.t, c.store.Append(c.t.Context(), "r", batch))
		turn.Events = append(turn.Events, batch...)
		expect()
	}
	turn.Events, turn.Outcome = transcript.Merge(turn.Events), transcript.Outcome{State: transcript.Failed, Code: "x", Message: "y"}
	c.commit(ports.HistoryChange{End: turn})
	expect()
	_, err := c.store.TurnOfMessage(c.t.Context(), "other", "user-r")
	c.expectError(err, history.ErrNoTurn)
	if c.store.Append(c.t.Context(), "unknown", turn.Events) == nil {
		c.t.Fatal("got no error, want one for events without a turn")
	}
}

func (c historyCheck) rewinds() {
	for i, id := range []string{"a", "b", "c"} {
		c.commit(ports.HistoryChange{Conversation: sampleConversation("c", "/w", 1), Begin: sampleTurn(id, 2*i)})
	}
	c.expectTurns(math.MaxInt, 2, "c", "b")
	c.expectTurns(2, 2, "a")
	c.commit(ports.HistoryChange{Begin: sampleTurn("edited", 2)})
	c.expectTurns(math.MaxInt, 9, "edited", "a")
}

func (c historyCheck) atomic() {
	c.expectError(c.store.Commit(c.t.Context(), ports.HistoryChange{
		Conversation: sampleConversation("c", "/w", 1), Begin: sampleTurn("a", 0), End: sampleTurn("unknown", 0),
	}), history.ErrNoTurn)
	_, err := c.store.Conversation(c.t.Context(), "c")
	c.expectError(err, history.ErrNoConversation)
	c.expectTurns(math.MaxInt, 9)
}

func (c historyCheck) listing() {
	for _, conversation := range []*history.Conversation{
		sampleConversation("old", "/x", 1), sampleConversation("tie-b", "/y", 5), sampleConversation("tie-a", "/y", 5),
		sampleConversation("pinned", "/x", 2), sampleConversation("nowhere", "", 3),
	} {
		c.commit(ports.HistoryChange{Conversation: conversation})
	}
	must(c.t, c.store.Pin(c.t.Context(), "pinned", time.UnixMilli(9)))
	expect := func(query history.Query, total int, want ...string) {
		c.t.Helper()
		page, count, err := c.store.Conversations(c.t.Context(), query)
		must(c.t, err)
		var got []string
		for _, conversation := range page {
			got = append(got, conversation.ID)
		}
		equal(c.t, got, want)
		equal(c.t, count, total)
	}
	expect(history.Page(1, 3), 5, "pinned", "tie-a", "tie-b")
	expect(history.Page(2, 3), 5, "nowhere", "old")
	expect(history.Page(3, 3), 5)
	expect(history.Query{Limit: 9, Workdir: new("/x")}, 2, "pinned", "old")
	expect(history.Query{Limit: 9, Workdir: new("")}, 1, "nowhere")
	must(c.t, c.store.Pin(c.t.Context(), "pinned", time.Time{}))
	expect(history.Page(1, 1), 5, "tie-a")
	workdirs, err := c.store.Workdirs(c.t.Context())
	must(c.t, err)
	equal(c.t, workdirs, []history.Workdir{
		{Path: "/y", Conversations: 2, UpdatedAt: time.UnixMilli(5)}, {Path: "/x", Conversations: 2, UpdatedAt: time.UnixMilli(2)},
	})
}

func (c historyCheck) amending() {
	ctx := c.t.Context()
	c.expectError(c.store.Rename(ctx, "c", "x"), history.ErrNoConversation)
	c.expectError(c.store.Pin(ctx, "c", time.UnixMilli(9)), history.ErrNoConversation)
	c.commit(ports.HistoryChange{Conversation: sampleConversation("c", "/w", 1)})
	must(c.t, errors.Join(c.store.Rename(ctx, "c", "mine"), c.store.Pin(ctx, "c", time.UnixMilli(9))))
	want := sampleConversation("c", "/moved", 7)
	want.Session, want.MessageCount = "", 4
	c.commit(ports.HistoryChange{Conversation: want})
	got, err := c.store.Conversation(ctx, "c")
	must(c.t, err)
	want.Title, want.PinnedAt = "mine", time.UnixMilli(9)
	equal(c.t, got, *want)
}

func (c historyCheck) deleting() {
	expectQueues := func(want ...promptqueue.Queue) {
		c.t.Helper()
		got, err := c.store.Queues(c.t.Context())
		must(c.t, err)
		equal(c.t, got, want)
	}
	waiting := promptqueue.Prompt{RunID: "q", ConversationID: "c", Text: "next", Model: sampleModel, ReceivedAt: time.UnixMilli(4).UTC()}
	queue := promptqueue.Queue{ConversationID: "c", Held: true, Items: []promptqueue.Item{{Prompt: waiting}}}
	c.commit(ports.HistoryChange{
		Conversation: sampleConversation("c", "/w", 1), Begin: sampleTurn("r", 0), Queue: &queue, Runs: []history.Run{{ID: "r", Phase: history.Ended}},
	})
	expectQueues(queue)
	c.commit(ports.HistoryChange{Queue: &promptqueue.Queue{ConversationID: "c"}})
	expectQueues()
	c.commit(ports.HistoryChange{Queue: &queue})

	must(c.t, c.store.Delete(c.t.Context(), "c"))
	c.expectError(c.store.Delete(c.t.Context(), "c"), history.ErrNoConversation)
	c.expectTurns(math.MaxInt, 9)
	expectQueues()
	_, err := c.store.Run(c.t.Context(), "r", "")
	must(c.t, err)
}

func (c historyCheck) runs() {
	ctx := c.t.Context()
	run := func(id string, phase history.Phase, ms int64) history.Run {
		return history.Run{ID: id, ClientRequestID: "key-" + id, ConversationID: "c", Phase: phase, UpdatedAt: time.UnixMilli(ms)}
	}
	running, ended, keyless := run("running", history.Running, 3), run("ended", history.Ended, 2), run("keyless", history.Dropped, 50)
	ended.Outcome, keyless.ClientRequestID = transcript.Outcome{State: transcript.Cancelled}, ""
	c.commit(ports.HistoryChange{Runs: []history.Run{running, run("ended", history.Running, 1), keyless, run("queued", history.Queued, 1)}})
	c.commit(ports.HistoryChange{Runs: []history.Run{ended}})
	expectUnreported := func(want ...history.Run) {
		c.t.Helper()
		got, err := c.store.UnreportedRuns(ctx)
		must(c.t, err)
		equal(c.t, got, want)
	}
	expectUnreported(ended, running)
	must(c.t, errors.Join(c.store.MarkReported(ctx, "ended"), c.store.MarkReported(ctx, "running")))
	expectUnreported(running)

	must(c.t, c.store.ForgetRuns(ctx, time.UnixMilli(10)))
	for keys, want := range map[[2]string]string{
		{"running", "key-queued"}: "running", {"new", "key-queued"}: "queued", {"keyless", ""}: "keyless", {"new", ""}: "", {"ended", "key-ended"}: "",
	} {
		got, err := c.store.Run(ctx, keys[0], keys[1])
		if equal(c.t, got.ID, want); want == "" {
			c.expectError(err, history.ErrNoRun)
		}
	}
}
