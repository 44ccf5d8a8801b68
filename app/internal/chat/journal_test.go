package chat_test

import (
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/ports"
)

func TestNothingIsRevealedBeforeItIsStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		g := start(t, d)
		agent, early, late, sender, retrier := g.agent(), g.viewer(), g.viewer(), g.viewer(), g.viewer()
		g.subscribe(early, "c", 0)
		early.take()

		release := d.stall()
		g.say("R", "c", 1, "a")
		g.say("R", "c", 1, "a") // a repeat must not be acknowledged early either
		go func() { _ = g.submit(sender, "d", "key") }()
		synctest.Wait()
		go func() { _ = g.submit(retrier, "d", "key") }()
		go g.subscribe(late, "c", 0)
		for _, p := range []*peer{agent, early, late, sender, retrier} {
			p.expect()
		}
		if current := g.Activities(); len(current) != 0 {
			t.Errorf("%d runs are listed before any is stored", len(current))
		}

		release()
		early.expect("1 run_started", "2 token a")
		late.expect("subscribed at 2", "1 run_started", "2 token a")
		sender.expect("accepted d")
		retrier.expect("accepted again d")
		if got := strings.Join(agent.take(), ","); !strings.HasSuffix(got, "ack 1,submit") || strings.Count(got, "submit") != 1 {
			t.Errorf("the agent got %s", got)
		}
	})
}

func TestCommitsAreGroupedUnderLoadAndImmediateWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		g := start(t, d)
		g.say("R", "c", 1, "a")
		synctest.Wait()
		g.say("R", "c", 2, "b")
		if synctest.Wait(); d.commits != 2 {
			t.Fatalf("%d commits with no time passing, want 2", d.commits)
		}
		release := d.stall()
		g.say("R", "c", 3, "c")
		synctest.Wait()
		for i := range 100 {
			g.say("R"+strconv.Itoa(i), "c"+strconv.Itoa(i), 1, "a")
		}
		release()
		if synctest.Wait(); d.commits != 4 {
			t.Errorf("%d commits, want one more for all 100 conversations", d.commits)
		}
	})
}

func TestABurstSlowsTheAgentsReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		g := start(t, d)
		release := d.stall()
		var taken atomic.Int64
		go func() {
			for seq := range uint64(64) {
				g.say("R", "c", seq+1, strings.Repeat("x", 1<<20))
				taken.Add(1)
			}
		}()
		time.Sleep(time.Second)
		stalled := taken.Load()
		release()
		if time.Sleep(time.Second); stalled > 34 || taken.Load() != 64 {
			t.Errorf("%d MiB were taken while the journal stalled and %d in the end", stalled, taken.Load())
		}
	})
}

func TestAFailingJournalRefusesCommandsAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		g := start(t, d)
		agent, viewer, sender := g.agent(), g.viewer(), g.viewer()
		g.say("R", "c", 1, "a")
		g.subscribe(viewer, "c", 0)
		viewer.take()
		agent.take()

		release := d.stall()
		d.fail(errors.New("disk full"))
		g.say("R", "c", 2, "b")
		refused := make(chan error)
		go func() { refused <- g.submit(sender, "d", "key") }()
		early := g.viewer()
		go g.subscribe(early, "c", 0) // behind the commit that will fail
		synctest.Wait()
		release()
		first := <-refused
		early.expect("subscribed at 2", "1 run_started", "2 token a")
		_, cancel := g.Cancel(agentID, "c", "")
		for _, err := range []error{first, g.submit(sender, "d", "other"), cancel} {
			if !errors.Is(err, chat.ErrJournal) || !strings.Contains(err.Error(), "disk full") {
				t.Errorf("got %v, want a refusal that names the cause", err)
			}
		}
		g.say("R", "c", 2, "b", "c")
		time.Sleep(time.Hour)
		agent.expect()
		viewer.expect()
		sender.expect()

		reader := g.viewer()
		g.subscribe(reader, "c", 0)
		reader.expect("subscribed at 2", "1 run_started", "2 token a")

		d.fail(nil)
		time.Sleep(2 * time.Second)
		if synctest.Wait(); agent.Reason() != ports.CloseResend {
			t.Fatalf("the agent's link ended with %+v, want %+v", agent.Reason(), ports.CloseResend)
		}
		agent = g.agent()
		g.say("R", "c", 2, "b", "c")
		viewer.expect("3 token b", "4 token c")
		reader.expect("3 token b", "4 token c")
		time.Sleep(2 * time.Second)
		agent.expect("ack 3") // and not the command that was refused

		if err := g.submit(sender, "d", "key"); err != nil {
			t.Fatal(err)
		}
		sender.expect("accepted d")
		agent.expect("submit")
	})
}

func TestADraftIsBoundAcrossRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		g := start(t, d)
		g.agent()
		run := g.runOf("key")
		g.stop()

		time.Sleep(time.Hour)
		g = start(t, d)
		sender := g.viewer()
		_ = g.submit(sender, "", "key")
		sender.expect("accepted again")
		time.Sleep(30 * time.Second)
		agent := g.agent()
		time.Sleep(time.Second)
		agent.expect("submit")
		g.control(run, "c", "started")
		sender.expect("bound c")
		g.stop()

		g = start(t, d)
		sender = g.viewer()
		_ = g.submit(sender, "", "key")
		sender.expect("accepted again c", "bound c")
		g.subscribe(sender, "c", 0)
		sender.expect("subscribed at 2", "1 user_message", "2 run_started")
		if current := g.Activities(); len(current) != 1 {
			t.Errorf("%d current runs after the restart, want 1", len(current))
		}
	})
}
