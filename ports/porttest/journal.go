package porttest

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/ports"
)

// Journal checks an adapter. open returns an empty journal, and a function
// that stands for a restart and returns the same journal afterwards.
func Journal(t *testing.T, open func(*testing.T) (j ports.Journal, restart func() ports.Journal)) {
	journalOf(t, []agents.ID{"a", "b"}, open)
}

func journalOf(t *testing.T, owners []agents.ID, open func(*testing.T) (j ports.Journal, restart func() ports.Journal)) {
	key := journal.Key{Agent: owners[0], Conversation: "c"}
	event := func(seq int64) journal.Event {
		return journal.Event{Seq: seq, AtMilli: 1000 + seq, Payload: fmt.Appendf(nil, `{"seq":%d}`, seq)}
	}

	t.Run("changes add up and survive a restart", func(t *testing.T) {
		j, restart := open(t)
		first := load(t, j)
		if first.Epoch == "" || first.SeqFloor != 0 || len(first.Streams) != 0 {
			t.Fatalf("a new journal holds %+v", first)
		}
		must(t, j.Commit(t.Context(), nil))
		must(t, j.Commit(t.Context(), []journal.Change{
			{Key: key, Events: []journal.Event{event(1), event(2)}, Records: []journal.Record{{Name: "kept", Value: []byte("old")}, {Name: "dropped", Value: []byte("x")}}},
			{Key: key, Events: []journal.Event{event(3)}, EvictedThrough: 1, Records: []journal.Record{{Name: "kept", Value: []byte("new")}, {Name: "dropped"}}},
		}))
		want := &journal.Stream{EvictedThrough: 1, Events: []journal.Event{event(2), event(3)}, Records: map[string][]byte{"kept": []byte("new")}}
		equal(t, load(t, restart()), journal.Contents{Epoch: first.Epoch, Streams: map[journal.Key]*journal.Stream{key: want}})
	})

	t.Run("a failed commit stores nothing and what is loaded is the caller's own", func(t *testing.T) {
		j, _ := open(t)
		must(t, j.Commit(t.Context(), []journal.Change{{Key: key, Events: []journal.Event{event(1)}}}))
		load(t, j).Streams[key].Events[0] = journal.Event{}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		expectError(t, j.Commit(ended, []journal.Change{{Key: key, Erase: true}}), context.Canceled)
		must(t, j.Commit(t.Context(), []journal.Change{{Key: key, Events: []journal.Event{event(2)}}}))
		equal(t, load(t, j).Streams[key].Events, []journal.Event{event(1), event(2)})
	})

	t.Run("any history of changes gives their sum", func(t *testing.T) {
		const seed = 1
		j, restart := open(t)
		random := rand.New(rand.NewPCG(seed, 0))
		want := journal.Contents{Streams: map[journal.Key]*journal.Stream{}}
		for i := range 240 {
			changes := make([]journal.Change, 1+random.IntN(3))
			for k := range changes {
				changes[k] = randomChange(random, owners, want)
				want.Apply(changes[k])
			}
			if must(t, j.Commit(t.Context(), changes)); i%60 == 59 {
				j = restart()
				equal(t, summary(load(t, j)), summary(want))
			}
		}
	})
}

func load(t *testing.T, j ports.Journal) journal.Contents {
	t.Helper()
	contents, err := j.Load(t.Context())
	must(t, err)
	return contents
}

// randomChange is now and then large, to push an adapter past any size at which it reorganises.
func randomChange(random *rand.Rand, owners []agents.ID, so journal.Contents) journal.Change {
	c := journal.Change{Key: journal.Key{Agent: owners[random.IntN(len(owners))], Conversation: []string{"", "c", "会话 'd'"}[random.IntN(3)]}}
	var last int64
	if c.Erase = random.IntN(25) == 0; !c.Erase && so.Streams[c.Key] != nil {
		last = so.Streams[c.Key].EvictedThrough + int64(len(so.Streams[c.Key].Events))
	}
	for range random.IntN(4) {
		size := 1 + random.IntN(40)
		if random.IntN(40) == 0 {
			size = 1 << 20
		}
		last++
		c.Events = append(c.Events, journal.Event{Seq: last, AtMilli: random.Int64N(1 << 41), Payload: bytes.Repeat([]byte{byte(last)}, size)})
	}
	if random.IntN(3) == 0 {
		c.EvictedThrough = max(0, last-random.Int64N(8))
	}
	for range random.IntN(3) {
		c.Records = append(c.Records, journal.Record{Name: "r/" + strconv.Itoa(random.IntN(4)), Value: bytes.Repeat([]byte{0, byte(last)}, random.IntN(3))})
	}
	return c
}

// summary is short enough to print, and does not tell nil from empty.
func summary(contents journal.Contents) map[journal.Key]string {
	streams := map[journal.Key]string{}
	for key, s := range contents.Streams {
		streams[key] = fmt.Sprint(s.EvictedThrough, s.Records)
		for _, e := range s.Events {
			streams[key] += fmt.Sprint(" ", e.Seq, e.AtMilli, len(e.Payload), bytes.Count(e.Payload, []byte{byte(e.Seq)}))
		}
	}
	return streams
}
