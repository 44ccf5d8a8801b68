package gatewaytest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	approvalCall = `{"type":"tool_call","id":"call","name":"Bash","arguments":{"command":"make","__toolApprovalPending":true}}`
	// patientCommand takes a conversation id and a client request id.
	patientCommand = `chat_command{type:"chat.submit" request{conversation_id:%q client_request_id:%q message:"later" wait_seconds:3600}}`
)

func (v *viewer) Inbox() (lines []string) {
	v.t.Helper()
	for _, e := range like(v.t, v.Ask("", `inbox_watch{}`), `inbox_listing{}`).GetInboxListing().Entries {
		lines = append(lines, fmt.Sprint(e.AgentId, " ", e.ConversationId, " ", e.State, " ", e.Title, " ", len(e.Asks)))
	}
	return lines
}

func TestTheInboxSpansAgentsAndRestartsAndReachesOnlyThoseWhoAskAndMay(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	a, b := g.Agent("a"), g.Agent("b")
	stock, watcher, limited := g.Viewer(), g.Viewer(), g.ViewerWith(g.Token("read", `"agents":["b"]`).Secret)
	equal(t, "at first", append(watcher.Inbox(), limited.Inbox()...), nil)

	a.Run("asking", "c1").Stored(delta(`{"type":"user_message","message":"build\n  it"}`), delta(approvalCall))
	watcher.Await(`inbox_entry{agent_id:"a" run_id:"asking" asks{call_id:"call" tool:"Bash"} unseen_news:1}`)
	b.Run("done", "c2").Finish("completed", "[]")
	limited.Await(`inbox_entry{run_id:"done" state:"completed"}`)
	limited.none(`inbox_entry{agent_id:"a"}`)
	stock.None(`inbox_entry{}`)
	equal(t, "for a limited token", limited.Inbox(), []string{"b c2 completed  0"})
	limited.Refused("missing scope: write", "b", `inbox_seen{run_id:"done" news:1}`)
	limited.Refused("missing scope: write", "b", `chat_withdraw{run_id:"done"}`)

	b.Send(`history_sync{kind:"delete" conversation_id:"c2"}`)
	watcher.Await(`inbox_entry{run_id:"done" state:"gone"}`)
	before := watcher.Inbox()
	contains(t, strings.Join(before, "\n"), "a c1 running build it 1")
	g.Restart()
	equal(t, "after a restart", g.Viewer().Inbox(), before)
}

func TestPromptsWaitForTheirAgentThroughARestartAndRunOnceInOrder(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Agent("a")
	g.Restart()
	v := g.Viewer()
	v.Refused("agent offline", "a", submitCommand, "c", "stock")
	v.Refused("agent offline", "never seen", patientCommand, "c", "k")
	v.Refused("wait_seconds must not exceed 86400", "a", strings.Replace(patientCommand, "3600", "86401", 1), "c", "k")
	submit := func(conversation, key string) string {
		return like(t, v.Ask("a", patientCommand, conversation, key), `chat_accepted{}`).GetChatAccepted().RunId
	}
	first, withdrawn, second, draft := submit("c", "1"), submit("c", "no"), submit("c", "2"), submit("", "new")
	for range 2 {
		like(t, v.Ask("a", `chat_withdraw{run_id:%q}`, withdrawn), `ack{ok:true}`)
	}

	g.Restart()
	v = g.Viewer()
	equal(t, "a repeat", submit("c", "1"), first)
	legacy := g.DialAgent("a", gatewayToken, "").Admitted()
	legacy.Send(`runtime_status{worker_id:"w" state:"ready"}`)
	v.Subscribe("a", "c", 0, "")
	legacy.None(v, `chat_command{}`)

	v.Inbox()
	a := g.Agent("a")
	a.Send(`runtime_status{worker_id:"w" state:"ready"}`)
	like(t, a.Expect(`chat_command{request{conversation_id:"c"}}`), `request_id:%q chat_command{request{message:"later" wait_seconds:0}}`, first)
	v.Refused("this message no longer waits at the gateway", "a", `chat_withdraw{run_id:%q}`, first)
	a.Run(first, "c").Control("started")
	like(t, a.Expect(`chat_command{request{conversation_id:"c"}}`), `request_id:%q`, second)
	a.Expect(`request_id:%q chat_command{}`, draft)
	a.Run(draft, "named").Control("started")
	v.Await(`inbox_entry{run_id:%q conversation_id:"named" state:"running"}`, draft)
	v.None(`inbox_entry{state:"gone"}`)
	a.None(v, `chat_command{}`)
}

func TestAPromptWaitsForAMachineThatSleepsOnAnOpenLink(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.ChatPrepareTimeout = 20 * time.Millisecond }))
	a, v := g.Agent("a"), g.Viewer()
	a.Serve(nil)
	v.Refused("request timed out", "a", submitCommand, "c", "stock")
	run := like(t, v.Ask("a", patientCommand, "c", "k"), `chat_accepted{}`).GetChatAccepted().RunId
	v.Subscribe("a", "c", 0, "")
	equal(t, "the inbox", v.Inbox(), []string{"a c dormant later 0"})
	a.Send(`runtime_status{worker_id:"w" state:"ready"}`)
	a.Expect(`request_id:%q chat_command{}`, run)
}

func TestAReplayIsPackedOnlyForThoseWhoAsk(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	a, v := g.Agent("a"), g.Viewer()
	var text strings.Builder
	var records []*pb.ChatIngressRecord
	for n := range 4000 {
		word := fmt.Sprint(" w", n*7919%10007)
		records = append(records, token(word))
		text.WriteString(word)
	}
	a.Run("r", "c").Stored(records...)
	plain := v.Subscribe("a", "c", 1, "")
	equal(t, "a stock replay", []int{len(plain.EventsJson), len(plain.Packed)}, []int{4000, 0})

	packed := v.Ask("a", `chat_subscribe{conversation_id:"c" after_seq:1 accept_packed:true}`).GetChatSubscribed().Packed
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	unpacked, err := io.ReadAll(unpacker)
	must(t, err)
	result := new(pb.ChatSubscribeResult)
	must(t, proto.Unmarshal(unpacked, result))
	like(t, result, `stream_epoch:%q latest_seq:4001 activity{run_id:"r"}`, plain.StreamEpoch)
	likeJSON(t, string(bytes.Join(result.EventsJson, nil)), `{"type":"token","first_seq":2,"seq":4001,"text":%q}`, text.String())
	if len(packed) > text.Len()*2/3 {
		t.Errorf("%d bytes of text took %d", text.Len(), len(packed))
	}
}
