package gatewaytest

import (
	"slices"
	"strconv"
	"testing"

	"github.com/patchbay/patchbay/proto/pb"
)

func TestCursorGetsExactlyWhatWasMissedOrAReset(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Agent("desk").Run("run", "c").Stored(token("a"), token("b"), token("c"))
	v := g.Viewer()
	v.Refused("conversation_id is required", "desk", `chat_subscribe{conversation_id:" "}`)
	epoch := like(t, v.Subscribe("desk", "c", 0, ""), `activity{run_id:"run" state:"running" started_seq:1}`).StreamEpoch
	for _, c := range []struct {
		afterSeq int64
		epoch    string
		reset    bool
		events   int
	}{{-1, "", false, 4}, {2, epoch, false, 2}, {4, epoch, false, 0}, {5, epoch, true, 4}, {2, "another", true, 4}} {
		got := like(t, v.Subscribe("desk", "c", c.afterSeq, c.epoch), `stream_epoch:%q latest_seq:4 reset:%v`, epoch, c.reset)
		equal(t, "events replayed", len(got.EventsJson), c.events)
		for i, event := range got.EventsJson {
			likeJSON(t, string(event), `{"seq":%d}`, 5-c.events+i)
		}
	}
}

func TestReplayMeetsLiveEventsWithNoGap(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk := g.Agent("desk")
	const viewers, each = 8, 25
	all, ids := make([]*viewer, viewers), make([]string, viewers)
	for i := range all {
		all[i] = g.Viewer()
	}
	// Nothing waits here, so each subscription lands among commits.
	for i := range viewers * each {
		if i%each == each/2 {
			ids[i/each] = all[i/each].Send("desk", `chat_subscribe{conversation_id:"c"}`)
		}
		desk.SendRecord("run", "c", uint64(i+1), token(strconv.Itoa(i+2)))
	}
	for i, v := range all {
		replay := v.Reply(ids[i]).GetChatSubscribed()
		equal(t, "events replayed", int64(len(replay.EventsJson)), replay.LatestSeq)
		for seq := replay.LatestSeq + 1; seq <= viewers*each+1; seq++ {
			v.Event(seq, `{"run_id":"run"}`)
		}
	}
}

func TestSubscriptionIsOnePerConversationOfOneAgent(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	r, v := g.Agent("desk").Run("run", "c"), g.Viewer()
	v.Subscribe("desk", "c", 0, "")
	v.Send("desk", `chat_unsubscribe{conversation_id:"c"}`)
	v.Subscribe("desk", "c", 0, "")
	v.Subscribe("desk", "c", 0, "")
	g.Agent("other").Run("run", "c").Stored(token("another agent's"))
	r.Run("run2", "d").Stored(token("another conversation's"))
	r.Stored(token("mine"))
	v.Event(1, `{"type":"run_started"}`)
	v.Event(2, `{"text":"mine"}`)

	like(t, v.Ask("desk", `chat_unsubscribe{conversation_id:"c"}`), `ack{ok:true}`)
	r.Stored(token("too late"))
	v.None(`chat_event{}`)
}

func TestViewerBeyondTheWindowGetsASnapshotAndTheTail(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	r := g.Agent("desk").Run("run", "c")
	like(t, r.Stored(slices.Repeat([]*pb.ChatIngressRecord{token("x")}, 3100)...), `error_code:"checkpoint_required"`)
	r.Stored(checkpoint(r.Next, `["so far"]`))
	r.Stored(slices.Repeat([]*pb.ChatIngressRecord{token("y")}, 1100)...)

	got := like(t, g.Viewer().Subscribe("desk", "c", 5, ""), `reset:true latest_seq:4202 snapshot{run_id:"run" entries_json:'["so far"]' as_of_seq:3102}`)
	equal(t, "events replayed", len(got.EventsJson), 4096)
}

func TestActivitiesNameTheirAgentAndToolStatus(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	one, two, v := g.Agent("one").Run("1", "c"), g.Agent("two").Run("2", "c"), g.Viewer()
	one.Stored(delta(`{"type":"tool_status","status":"Compacting","isCompaction":true}`))
	two.Stored(token("hi"))
	like(t, v.Ask("", `chat_activities{}`), `chat_activities{
		running_conversations{agent_id:"one" conversation_id:"c" run_id:"1" tool_status:"Compacting" tool_status_is_compaction:true}
		running_conversations{agent_id:"two" conversation_id:"c" run_id:"2" state:"running"}}`)
	one.Finish("completed", `[]`)
	like(t, v.Ask("", `chat_activities{}`), `chat_activities{running_conversations{agent_id:"two"}}`)
}
