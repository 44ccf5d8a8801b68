package chat_test

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

func TestWatchdogsEndWhatTheAgentLeavesHanging(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, newDisk())
		agent, viewer, sender := g.agent(), g.viewer(), g.viewer()
		g.subscribe(viewer, "c", 0)
		_ = g.submit(sender, "", "draft")
		g.say("R", "c", 1, "a")
		if run, err := g.Cancel(agentID, "c", "another"); run != "" || err != nil {
			t.Fatalf("cancelling another run: %q, %v", run, err)
		}
		if run, err := g.Cancel(agentID, "c", ""); run != "R" || err != nil {
			t.Fatalf("cancelling: %q, %v", run, err)
		}
		agent.expect("submit", "ack 1", "cancel")
		time.Sleep(14 * time.Second)
		viewer.expect("subscribed at 0", "1 run_started", "2 token a")
		sender.expect("accepted")
		time.Sleep(time.Second)
		viewer.expect("3 run_finished cancel_timeout")
		sender.expect("failed startup_timeout")

		g.say("S", "c", 1, "b")
		viewer.take()
		agent.Close(ports.CloseShutdown)
		time.Sleep(29 * time.Minute)
		viewer.expect()
		time.Sleep(2 * time.Minute)
		viewer.expect("6 run_finished agent_offline")
	})
}

func TestReadinessLapsesWithoutAReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, newDisk())
		g.agent()
		viewer := g.viewer()
		g.hub.Join(viewer, credentials.Everything())
		time.Sleep(15 * time.Second)
		viewer.expect()
		time.Sleep(time.Second)
		viewer.expect("ready false")
	})
}

func TestTheJournalIsPrunedToTheLastSeq(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		g := start(t, d)
		g.agent()
		viewer := g.viewer()
		g.subscribe(viewer, "only looked at", 0)
		_ = g.submit(viewer, "c", "key")
		g.control(g.runOf("key"), "c", "failed")
		time.Sleep(25 * time.Hour)
		synctest.Wait()

		contents, _ := d.Load(t.Context())
		stream := contents.Streams[journal.Key{Agent: agentID, Conversation: "c"}]
		if len(contents.Streams) != 1 || stream.EvictedThrough != 2 || len(stream.Events)+len(stream.Records) != 0 {
			t.Errorf("%d streams are left, c being %+v", len(contents.Streams), stream)
		}
	})
}

func TestSeqNeverGoesBackWhenAConversationIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		g := start(t, d)
		finish := func(conversation string) {
			g.Signal(agentID, "run of "+conversation, conversation, runs.NewLegacyEvent("run of "+conversation, "done", nil))
		}
		finish("oldest")
		time.Sleep(time.Second)
		for i := range 10_000 {
			finish(strconv.Itoa(i))
		}
		g.stop()
		if contents, _ := d.Load(t.Context()); len(contents.Streams) != 10_000+1 || contents.Streams[journal.Key{Agent: agentID, Conversation: "oldest"}] != nil {
			t.Fatalf("%d streams are stored, want the newest 10,000 and the agent's own", len(contents.Streams))
		}

		g = start(t, d)
		viewer := g.viewer()
		g.subscribe(viewer, "oldest", 2)
		g.say("R", "oldest", 1, "a")
		viewer.expect("subscribed at 2", "3 run_started", "4 token a")
	})
}

func TestAnAgentsWindowsAreBoundedInAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		g := start(t, d)
		text := runs.DeltaRecord([]byte(`{"type":"token","text":"`+strings.Repeat("x", 2<<20)+`"}`), "")
		for i := range 44 {
			id := strconv.Itoa(i)
			g.Batch(agentID, runs.Batch{Origin: runs.Origin{RunID: id, Conversation: id}, FirstSeq: 1, Records: []runs.Record{text, text, text}})
			time.Sleep(time.Second)
		}
		viewer := g.viewer()
		g.subscribe(viewer, "0", 1)
		viewer.expect("subscribed at 4 reset")
		g.subscribe(viewer, "43", 3)
		viewer.expect("subscribed at 4", "4 token xxxxxxxx")
	})
}
