package gatewaytest

import (
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

func historyOf(bytes int) *pb.AgentEnvelope {
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistorySync{HistorySync: &pb.HistorySyncEvent{Kind: "upsert", ConversationId: strings.Repeat("x", bytes)}}}
}

func TestSlowViewerIsResetAndCatchesUpWhileOthersGoOn(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withSmallSockets(), withConfig(func(c *app.GatewayConfig) { c.WriteQueueSize = 8 }))
	desk, fast, slow := g.Agent("desk"), g.Viewer(), g.Viewer()
	fast.Subscribe("desk", "c", 0, "")
	epoch := slow.Subscribe("desk", "c", 0, "").StreamEpoch
	slow.Stall()

	const tokens = 48
	r, text := desk.Run("run", "c"), strings.Repeat("x", 32<<10)
	for i := range int64(tokens) {
		r.Stored(token(text))
		fast.Await(`chat_event{seq:%d}`, i+2)
	}
	fast.None(`chat_subscription_reset{}`)

	slow.Resume()
	slow.Await(`agent_id:"desk" chat_subscription_reset{conversation_id:"c"}`)
	slow.Drain()
	seen := int64(0)
	for _, frame := range slow.Arrived(`chat_event{}`) {
		seen++
		equal(t, "seq before the reset", frame.GetChatEvent().Seq, seen)
	}
	missed := like(t, slow.Subscribe("desk", "c", seen, epoch), `reset:false latest_seq:%d`, tokens+1).EventsJson
	equal(t, "events missed", int64(len(missed)), tokens+1-seen)
	r.Stored(token("live again"))
	slow.Event(tokens+2, `{"text":"live again"}`)
	g.AwaitMetric(`patchbay_drops_total{reason="subscription_reset"} 1`)
}

func TestViewerWithNoRoomForAPushIsClosedAlone(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withSmallSockets())
	desk, fast, slow := g.Agent("desk"), g.Viewer(), g.Viewer()
	slow.Stall()
	for range 28 {
		desk.SendEnvelope(historyOf(1 << 20))
		fast.Await(`history_event{}`)
	}
	g.AwaitMetric(`patchbay_drops_total{reason="slow_link"} 1`)
	slow.Resume()
	slow.AwaitEnd()
	like(t, fast.Ask("desk", `status_get{}`), `status{online:true session_id:%q}`, desk.SessionID)
}

func TestWriteWithoutProgressEndsTheLink(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withSmallSockets(), withConfig(func(c *app.GatewayConfig) { c.WriteTimeout = time.Second }))
	desk, stuck := g.Agent("desk"), g.Viewer()
	stuck.Stall()
	for range 4 {
		desk.SendEnvelope(historyOf(1 << 20))
	}
	g.AwaitMetric(`patchbay_drops_total{reason="write_failed"} 1`)
	g.AwaitMetric(`patchbay_connections{link="browser"} 0`)
	desk.Settle()
}

func TestErrorsOvertakeQueuedData(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withSmallSockets())
	desk, v := g.Agent("desk"), g.Viewer()
	v.Stall()
	const pushes = 16
	for range pushes {
		desk.SendEnvelope(historyOf(256 << 10))
	}
	desk.Settle()
	id := v.Send("", `status_get{}`)
	// The link is read in order, so the error is queued by the time the agent has this.
	v.Send("desk", `agent_request{fs_roots{}}`)
	desk.Expect(`fs_roots{}`)

	v.Resume()
	ahead := 0
	for frame := v.Await(""); frame.RequestId != id; frame = v.Await("") {
		if frame.GetHistoryEvent() != nil {
			ahead++
		}
	}
	v.Drain()
	equal(t, "the error overtook most pushes", ahead < pushes/2, true)
	equal(t, "pushes delivered", ahead+len(v.Arrived(`history_event{}`)), pushes)
}

func TestOversizeReplyOrPushFailsAlone(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	const tooLarge = `local_error{message:"the agent sent more than the 24 MiB that a browser can be given at once"}`

	id := v.Send("desk", `agent_request{history_get{}}`)
	desk.SendEnvelope(&pb.AgentEnvelope{
		RequestId: desk.Expect(`history_get{}`).RequestId,
		Payload:   &pb.AgentEnvelope_HistoryGetResp{HistoryGetResp: &pb.HistoryGetResponse{MessagesJson: strings.Repeat("x", 24<<20)}},
	})
	like(t, v.Reply(id), tooLarge)

	desk.SendEnvelope(historyOf(24 << 20))
	v.Await(`request_id:"" agent_id:"desk" ` + tooLarge)
	desk.SendEnvelope(historyOf(1))
	like(t, v.Await(`history_event{}`), `history_event{conversation_id:"x"}`)
}
