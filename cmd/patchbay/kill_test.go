package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/proto/pb"
)

var kills = flag.Int("kills", 4, "how often the gateway is killed under load")

// burst is how many records an agent sends at once. It keeps two bursts in flight.
const burst = 32

// lane is an agent that streams one endless run, and a viewer that watches it and sends prompts.
type lane struct {
	agent
	viewer      viewer
	sent, acked uint64
	prompts     int
	// receipts has the run of each key that was accepted since the last start.
	receipts map[string]string
}

// resume fails if anything that was acknowledged, shown or accepted is gone.
func (l *lane) resume(t *testing.T, address string) {
	l.agent = connectAgentAs(t, address, l.viewer.agent)
	// Like a desktop, the agent has forgotten what was acknowledged. Its padding brings on a fold every few kills.
	l.padding, l.sent = 1024, l.acked
	if l.viewer.connect(t, address); l.viewer.tokens < l.acked {
		t.Fatalf("%d tokens were acknowledged and %d are left", l.acked, l.viewer.tokens)
	}
	for key, runID := range l.receipts {
		if l.submit(key); l.viewer.answer().GetChatAccepted().GetRunId() != runID {
			t.Fatalf("%s is no longer run %s", key, runID)
		}
	}
	l.receipts = map[string]string{}
}

func (l *lane) submit(key string) {
	l.viewer.writeText(new(pb.WebClientFrame), `request_id:%q agent_id:%q chat_command{type:"chat.submit" request{conversation_id:%[1]q client_request_id:%[1]q message:"hi"}}`,
		key, l.viewer.agent)
}

func (l *lane) push() {
	for range burst {
		l.sent++
		l.say("run", l.sent)
	}
	if l.sent/burst%4 == 0 {
		l.prompts++
		l.submit(fmt.Sprint("key-", l.prompts))
	}
}

// pull reads until no more than behind records are unacknowledged or unseen, and reports whether the links lasted.
func (l *lane) pull(t *testing.T, behind int) bool {
	for int(l.sent-l.acked) > behind {
		ack := l.serveUntil(isAck).GetChatIngressAck()
		if ack == nil {
			break
		}
		if ack.Action != pb.ChatIngressAck_CONTINUE || ack.CommittedThrough < l.acked {
			t.Fatalf("%v after an ack through %d", ack, l.acked)
		}
		l.acked = ack.CommittedThrough
		l.sent = max(l.sent, l.acked)
	}
	for int(l.sent-l.viewer.tokens) > behind {
		frame := l.viewer.next()
		if frame == nil {
			return false
		}
		if accepted := frame.GetChatAccepted(); accepted != nil {
			l.receipts[frame.RequestId] = accepted.RunId
		}
	}
	return int(l.sent-l.acked) <= behind
}

func TestNothingSeenOrAcknowledgedIsLostToKill9(t *testing.T) {
	t.Parallel()
	const toTheEnd = -1 << 30
	random, home := rand.New(rand.NewPCG(1, 0)), t.TempDir()
	lanes := []*lane{{viewer: viewer{agent: "one"}}, {viewer: viewer{agent: "two"}}, {viewer: viewer{agent: "three"}}}
	start := func() *process {
		p := serve(t, home)
		for _, l := range lanes {
			l.resume(t, p.address())
		}
		if strings.Contains(p.text(), "the journal") {
			t.Fatal("the gateway complains of its journal")
		}
		return p
	}
	var receipts int
	for kill := range *kills {
		p := start()
		timer := time.AfterFunc(time.Duration(random.Int64N(int64(300*time.Millisecond))), p.kill)
		for i := 0; ; i++ {
			l := lanes[i%len(lanes)]
			if l.push(); !l.pull(t, burst) {
				break
			}
		}
		if timer.Stop() {
			t.Fatal("a link ended before the kill")
		}
		for _, l := range lanes {
			l.pull(t, toTheEnd)
			receipts += len(l.receipts)
		}
		if <-p.exited; kill%4 == 3 {
			starting := serve(t, home)
			time.Sleep(time.Duration(random.Int64N(int64(200 * time.Millisecond)))) // a moment in its recovery
			starting.kill()
		}
	}
	start()
	for _, l := range lanes {
		if l.push(); !l.pull(t, 0) {
			t.Errorf("the viewer has %d tokens, the agent sent %d", l.viewer.tokens, l.sent)
		}
	}
	t.Logf("%d kills under load and %d while starting; %d tokens and %d accepted prompts", *kills, *kills/4, lanes[0].acked+lanes[1].acked+lanes[2].acked, receipts)
}
