package porttest

import (
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

func (c historyCheck) searching() {
	found := func(typed string) (hits string) {
		search, err := history.ParseSearch(typed)
		must(c.t, err)
		matches, err := c.store.Search(c.t.Context(), search, 2)
		must(c.t, err)
		for _, match := range matches {
			hits += match.Conversation.ID + ":" + match.RunID + " "
		}
		return hits
	}
	whole := func(runID string, offset int, prompt, answer string) transcript.Turn {
		turn := *sampleTurn(runID, offset)
		turn.Prompt, turn.Events, turn.Outcome.State = prompt, []transcript.Event{{Thinking: "unsaid"}, {Text: answer}}, transcript.Completed
		return turn
	}
	c.commit(ports.HistoryChange{Conversation: sampleConversation("c", "", 1), Whole: []transcript.Turn{
		whole("1", 0, "修复数据库连接池", "Raised max_conns in Café.go"), whole("2", 2, "And the Redis缓存?", "数据 is cached"),
	}})
	c.commit(ports.HistoryChange{Conversation: sampleConversation("d", "", 2)})
	c.commit(ports.HistoryChange{Conversation: sampleConversation("e", "", 3)})
	for typed, want := range map[string]string{
		"连接": "c:1 ", "池": "c:1 ", "数据": "c:2 ", "数据库，修复": "c:1 ", "接连": "", "缓存 redis": "c:2 ", "ＲＥＤＩＳ缓": "c:2 ",
		"MAX_CONN": "c:1 ", "CAFÉ": "c:1 ", "aised": "", "unsaid": "", "raised redis": "", `"raised* OR (`: "", `-"raised"`: "c:1 ", "about": "e: d: ",
	} {
		if got := found(typed); got != want {
			c.t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
	edit := sampleTurn("3", 2)
	c.commit(ports.HistoryChange{Begin: edit})
	equal(c.t, []string{found("redis"), found("你好")}, []string{"", "c:3 "})
	edit.Events = []transcript.Event{{Text: "afterwards"}}
	c.commit(ports.HistoryChange{End: edit})
	equal(c.t, found("你好 afterwards"), "c:3 ")
	must(c.t, c.store.Delete(c.t.Context(), "c"))
	c.commit(ports.HistoryChange{Conversation: sampleConversation("c", "", 1), Begin: sampleTurn("4", 0)})
	equal(c.t, found("连接"), "")
}

func (c historyCheck) lookups() {
	ctx, share := c.t.Context(), history.Share{Token: "T", Redact: true, CreatedMs: 1, UpdatedMs: 2}
	conversation := sampleConversation("c", "", 1)
	c.commit(ports.HistoryChange{Conversation: sampleConversation("d", "", 1)})
	c.commit(ports.HistoryChange{Conversation: conversation})
	must(c.t, c.store.SetShare(ctx, "c", share))
	conversation.Session, conversation.Mode = "later", "plan"
	c.commit(ports.HistoryChange{Conversation: conversation})

	conversation.Share = share
	got, err := c.store.ConversationOfShare(ctx, "T")
	must(c.t, err)
	shared, _, err := c.store.Conversations(ctx, history.Query{Limit: 9, Shared: true})
	must(c.t, err)
	equal(c.t, append(shared, got), []history.Conversation{*conversation, *conversation})

	must(c.t, c.store.Delete(ctx, "c"))
	for _, token := range []string{"T", ""} {
		_, err = c.store.ConversationOfShare(ctx, token)
		c.expectError(err, history.ErrNoShare)
	}
	for key, want := range map[[2]string]string{{"p", "s"}: "c", {"p", "later"}: "c", {"q", "s"}: ""} {
		id, err := c.store.ConversationOfSession(ctx, key[0], key[1])
		must(c.t, err)
		equal(c.t, id, want)
	}
}
