package gatewaytest

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/ports"
)

const floodBatches = 4000

// flood sends each token in a batch of its own, and waits for no acknowledgement.
func (a *agent) flood(text string) {
	for seq := range uint64(floodBatches) {
		a.SendRecord("run", "c", seq+1, token(text))
	}
}

func TestBatchesSentWithoutWaitingAllArrive(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	v.Subscribe("desk", "c", 0, "")
	desk.flood("x")
	desk.Expect(`chat_ingress_ack{action:CONTINUE committed_through:%d}`, floodBatches)
	v.Drain()
	events := v.Arrived(`chat_event{}`)
	equal(t, "events", len(events), floodBatches+1)
	for i, frame := range events {
		equal(t, "seq", frame.GetChatEvent().Seq, int64(i+1))
	}
	desk.Settle()
}

type heldJournal struct {
	ports.Journal
	entered  func()
	released chan struct{}
}

func (j heldJournal) Commit(ctx context.Context, changes []journal.Change) error {
	j.entered()
	<-j.released
	return j.Journal.Commit(ctx, changes)
}

func TestAgentThatWaitsForTheJournalIsSlowedAndNeverCalledSilent(t *testing.T) {
	t.Parallel()
	held, released := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(released) })
	defer release()
	g := launch(t, []option{
		withConfig(func(c *app.GatewayConfig) { c.AgentHeartbeat = 1500 * time.Millisecond }),
		withFx(fx.Decorate(func(j ports.Journal) ports.Journal {
			return heldJournal{j, sync.OnceFunc(func() { close(held) }), released}
		})),
	})
	desk, mute := g.Agent("desk"), g.Agent("mute")
	// What the held commit has taken does not wait, so it must take none of the flood.
	desk.SendRecord("first", "other", 1, token("x"))
	<-held
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		desk.flood(strings.Repeat("x", 4500)) // more than may wait for a commit
	}()
	notSlowed := func() bool {
		return strings.Contains(g.API("GET", "/api/status", "").Body, `"v2_agent_inbound_overflows_total":0`)
	}
	// The second link is not muted until the first one's reader waits, so it marks a full silence from then.
	for deadline := time.Now().Add(patience); notSlowed(); mute.Expect(`ping{}`) {
		equal(t, "the agent is slowed in time", time.Now().Before(deadline), true)
	}
	mute.Mute()
	mute.AwaitClose(4408)

	release()
	<-sent
	desk.Expect(`chat_ingress_ack{action:CONTINUE committed_through:%d}`, floodBatches)
	desk.Settle()
}
