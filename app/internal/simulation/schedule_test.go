//go:build !race

package simulation

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first schedule's seed")
	schedules = flag.Uint64("schedules", 2000, "how many schedules to run")
)

func TestNoScheduleLosesOrRepeatsAnything(t *testing.T) {
	// With one thread, the gateway's goroutines take their turns in the same order each time.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	for seed := *firstSeed; seed < *firstSeed+*schedules; seed++ {
		synctest.Test(t, func(t *testing.T) { newWorld(t, seed).play() })
	}
	fmt.Printf("%d schedules passed from seed %d\n", *schedules, *firstSeed)
}

type step struct {
	name   string
	weight int
	take   func(*world)
}

var ordinarySteps = []step{
	{"submit", 5, (*world).submit},
	{"agent works", 12, func(w *world) { w.agent.work() }},
	{"frame up", 8, func(w *world) { w.line.carryUp() }},
	{"frame down", 4, func(w *world) { w.line.carryDown() }},
	{"viewer reads", 3, func(w *world) { pick(w, w.viewers).read() }},
	{"agent's frames flow", 10, (*world).flow},
	{"repair", 5, (*world).repair},
}

// A viewer stalls by not being picked: its outbox holds only a few events.
var faults = []step{
	{"drop a frame", 3, func(w *world) { w.line.drop() }},
	{"repeat a frame", 3, func(w *world) { w.line.repeat() }},
	{"delay a frame", 3, func(w *world) { w.line.delay() }},
	{"cut the agent's link", 1, func(w *world) { w.line.cut() }},
	{"take the agent over", 2, (*world).dial},
	{"restart the agent", 1, func(w *world) { w.agent.restart() }},
	{"viewer redials", 2, func(w *world) { pick(w, w.viewers).dial() }},
	{"cancel", 1, (*world).cancel},
	{"fail commits", 2, func(w *world) { w.gateway.disk.fail() }},
	{"stall commits", 3, func(w *world) { w.gateway.disk.stall() }},
	{"crash before the commit", 1, func(w *world) { w.restart(commitLost) }},
	{"crash after the commit", 1, func(w *world) { w.restart(commitUnrevealed) }},
	{"stop and start", 1, func(w *world) { w.restart(working) }},
	{"seconds pass", 3, func(w *world) { time.Sleep(time.Duration(w.random.IntN(20_000)) * time.Millisecond) }},
	{"minutes pass", 1, func(w *world) { time.Sleep(time.Duration(w.random.IntN(35)) * time.Minute) }},
}

// world is one schedule.
type world struct {
	t      *testing.T
	seed   uint64
	random *rand.Rand
	story  []note
	// polling has ended, so that a call which would wait returns at once.
	polling context.Context

	model   *model
	gateway *gateway
	agent   *agent
	line    *line
	viewers []*viewer
	prompts []*prompt
}

type note struct {
	at     time.Time
	what   string
	detail any
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0))}
	polling, end := context.WithCancel(t.Context())
	end()
	w.polling, w.model, w.agent = polling, newModel(w), newAgent(w)
	for i := range 1 + w.random.IntN(3) {
		w.prompts = append(w.prompts, &prompt{key: fmt.Sprint("key", i), conversation: pick(w, []string{"a", "a", "a", "b"})})
	}
	if w.random.IntN(5) == 0 {
		w.prompts[0].conversation = drafted
	}
	for _, p := range append(w.prompts, w.prompts[0]) {
		w.viewers = append(w.viewers, &viewer{world: w, conversation: p.conversation, screen: screen{}})
	}
	return w
}

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

func (w *world) note(what string, detail any) {
	w.story = append(w.story, note{time.Now(), what, detail})
}

// check may be called on any goroutine; the schedule ends after the step.
func (w *world) check(holds bool, format string, args ...any) {
	if holds || w.t.Failed() {
		return
	}
	var story strings.Builder
	for _, n := range w.story {
		fmt.Fprintf(&story, "%s %s %.200s\n", n.at.UTC().Format("15:04:05.000"), n.what, describe(n.detail))
	}
	w.t.Errorf("\n%sseed %d: %s\nreplay: go test ./app/internal/simulation -schedules 1 -seed %[2]d", &story, w.seed, fmt.Sprintf(format, args...))
}

func (w *world) play() {
	w.boot()
	defer func() { w.halt(commitLost) }()
	w.dial()
	// Each schedule has its own few faults: all of them at once would leave no run alive to harm.
	var deck []*step
	for i, s := range slices.Concat(ordinarySteps, faults) {
		if i < len(ordinarySteps) || w.random.IntN(5) < 2 {
			deck = append(deck, slices.Repeat([]*step{&s}, s.weight)...)
		}
	}
	for range 20 + w.random.IntN(60) {
		s := pick(w, deck)
		w.note("*", s.name)
		s.take(w)
		w.rest()
	}
	w.note("*", "the faults end")
	w.settle()
	w.model.checkEnd()
}

// rest outlasts the spacing of commits.
func (w *world) rest() {
	time.Sleep(5 * time.Millisecond)
	if synctest.Wait(); w.t.Failed() {
		w.t.FailNow()
	}
}

func (w *world) flow() {
	for w.line.carryDown() || w.line.carryUp() {
		synctest.Wait()
	}
}

func (w *world) repair() {
	if w.gateway.disk.repair(); w.line.ended() {
		synctest.Wait()
		w.dial()
	}
}

// settle runs without faults until nothing is left to do, as it must within minutes.
func (w *world) settle() {
	for round := 0; ; round++ {
		w.repair()
		w.rest()
		w.submit()
		for w.flow(); w.agent.work(); {
			w.flow()
		}
		w.rest()
		w.flow()
		w.rest()
		for _, v := range w.viewers {
			for v.read() {
				synctest.Wait()
			}
		}
		unsettled := w.model.unsettled()
		if unsettled == "" {
			return
		}
		w.check(round < 60, "minutes after the last fault, %s", unsettled)
		time.Sleep(time.Duration(min(round, 4)) * time.Second)
	}
}
