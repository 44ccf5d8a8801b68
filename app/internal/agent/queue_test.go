package agent_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/patchbay/patchbay/proto/pb"
)

func previews(t *testing.T, response *pb.ChatQueueResponse) (texts []string) {
	t.Helper()
	var snapshot struct {
		Items []struct{ PreviewText string }
	}
	if err := json.Unmarshal([]byte(response.GetSnapshotJson()), &snapshot); err != nil || !response.GetAccepted() {
		t.Fatalf("got %v and %v, want a snapshot", response, err)
	}
	for _, item := range snapshot.Items {
		texts = append(texts, item.PreviewText)
	}
	return texts
}

// busy starts run "first", which waits at a gate, and queues a "say" for each name.
func busy(g *gateway, names ...string) (conversation string, open func()) {
	g.t.Helper()
	open = g.addEndpoint()
	g.submit("first", "", "say on; gate")
	conversation = g.says("first", "on").conversation
	for _, name := range names {
		g.submit(name, conversation, "say "+name)
		g.control(name, "queued_in_gui")
	}
	return conversation, open
}

func TestQueuedPromptsAreEditedAndRunInOrder(t *testing.T) {
	g, m := setUp(t)
	m.start()
	id, open := busy(g, "a", "b", "c")
	equal(t, previews(t, g.act(id, "move", "gateway-c")), []string{"say a", "say c", "say b"})
	equal(t, previews(t, g.act(id, "remove", "gateway-a")), []string{"say c", "say b"})
	g.control("a", "cancelled")
	equal(t, g.act(id, "get_item", "gateway-a").GetErrorCode(), "not_found")
	equal(t, g.act(id, "compact_now", "").GetErrorCode(), "unsupported_action")

	editing := g.act(id, "edit_begin", "gateway-b")
	equal(t, previews(t, editing), []string{"say c"})
	contains(t, editing.GetItemJson(), `\"text\":\"say b\"`, true)
	commit := func(revision uint64) *pb.ChatQueueResponse {
		return g.act(id, "edit_commit", "gateway-b", `draft_json:'{"text":"say B"}'`, fmt.Sprint("revision:", revision))
	}
	equal(t, commit(editing.GetRevision()-1).GetErrorCode(), "conflict")
	equal(t, previews(t, commit(editing.GetRevision())), []string{"say c", "say B"})
	g.act(id, "edit_begin", "gateway-c")
	restored := g.act(id, "edit_cancel", "gateway-c")
	g.awaitEnvelope("a push", func(e *pb.AgentEnvelope) bool {
		return e.GetChatQueueEvent().GetSnapshotJson() == restored.GetSnapshotJson()
	})

	open()
	g.ends("b", "completed")
	equal(t, g.history(id)[2:], []string{"c user: say c", "c assistant: c", "b user: say B", "b assistant: B"})
	var order []string
	g.with(func() {
		for _, e := range g.heard {
			if batch := e.GetChatIngressBatch(); batch != nil {
				order = append(order, batch.GetRunId())
			} else if e.GetChatControl().GetType() == "started" {
				order = append(order, e.GetRequestId())
			}
		}
	})
	equal(t, slices.Compact(order), []string{"first", "c", "b"})
}

func TestStopHoldsTheQueueAcrossARestart(t *testing.T) {
	g, m := setUp(t)
	stop := m.start()
	id, _ := busy(g, "a", "b")
	g.act(id, "edit_begin", "gateway-a")
	g.cancel("first", id)
	g.ends("first", "cancelled")
	m.restart(g, stop)
	equal(t, previews(t, g.act(id, "get", "")), []string{"say a", "say b"})
	g.act(id, "run_now", "gateway-b")
	g.ends("a", "completed")
	equal(t, g.history(id)[2:], []string{"b user: say b", "b assistant: b", "a user: say a", "a assistant: a"})
}

func TestInterruptGoesFirstAndStopsTheTurn(t *testing.T) {
	g, m := setUp(t)
	m.start()
	id, _ := busy(g, "a")
	g.submit("now", id, "say now", `queue_policy:"interrupt"`)
	g.ends("first", "cancelled")
	g.ends("a", "completed")
	equal(t, g.history(id)[2:4], []string{"now user: say now", "now assistant: now"})
}

func TestDeleteStopsTheRunAndWithdrawsItsQueue(t *testing.T) {
	g, m := setUp(t)
	m.start()
	id, _ := busy(g, "a")
	equal(t, g.request(`history_delete{conversation_id:%q}`, id).GetHistoryDeleteResp() != nil, true)
	g.ends("first", "cancelled")
	g.control("a", "cancelled")
	g.awaitEnvelope("a push", func(e *pb.AgentEnvelope) bool { return e.GetHistorySync().GetKind() == "delete" })
	equal(t, g.request(`history_list{}`).GetHistoryListResp().GetTotalCount(), 0)
}
