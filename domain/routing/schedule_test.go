package routing_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
)

func seeded(t *testing.T, seed uint64) (*world, *rand.Rand) {
	random := rand.New(rand.NewPCG(seed, 0))
	w := newWorld(t, func(c *routing.Config) { c.Throttle = time.Duration(random.IntN(3)) * throttle })
	w.story = fmt.Sprintf("seed %d: ", seed)
	return w, random
}

func isText(f frame) bool {
	return f.body.State == "delta" || f.body.Stream == routing.StreamAssistant || f.body.Stream == routing.StreamThinking
}

func TestDeltasAddUpToTheFinalTextUnderAnySlownessAndThrottle(t *testing.T) {
	for seed := range uint64(300) {
		w, random := seeded(t, seed)
		clients := []*client{w.join().follow(mainKey), w.join(withTools).follow(mainKey), w.join().watch().follow(mainKey)}
		r, answer := w.run("R"), ""
		r.link.Hidden = seed%4 == 0
		r.sentBy(clients[1]).start()
		recoverAll := func() {
			for _, c := range clients {
				c.recover()
			}
		}
		for i := range 50 {
			switch random.IntN(12) {
			case 0, 1:
				clients[1+random.IntN(2)].stall()
			case 2:
				clients[1+random.IntN(2)].recover()
			case 3, 4:
				w.wait(time.Duration(random.IntN(400)) * time.Millisecond)
			case 5:
				r.think("hm")
			case 6:
				answer = answer[:random.IntN(len(answer)+1)*random.IntN(2)] + strings.Repeat("x", random.IntN(2))
				r.rewrite(answer)
			case 7:
				recoverAll()
				[]func() *run{r.status, func() *run { return r.tool(routing.ToolResult) }, func() *run { return r.lose().start() }}[random.IntN(3)]()
			default:
				answer += strconv.Itoa(i) + ","
				r.say(strconv.Itoa(i) + ",")
			}
		}
		recoverAll()
		[]func() *run{r.end, r.abort}[random.IntN(2)]()
		for _, c := range clients {
			chat := only(c.all, "chat")
			w.equal("closed", c.closed, false)
			w.equal("sum", w.addUp(chat), answer)
			w.equal("terminal's text", chat[len(chat)-1].text(), answer)
			w.equal("terminals", len(slices.DeleteFunc(chat, isText)), 1)
		}
		for i, seq := range slices.DeleteFunc(frameSeqs(clients[0].all), func(seq int64) bool { return seq == 0 }) {
			w.equal("the fast client's seq", seq, i+1)
		}
	}
}

// One client stays. Another's link breaks after any frame, even between two of one event.
func TestResumingFromAnyFrameEndsInTheSameFramesAndText(t *testing.T) {
	for seed := range uint64(200) {
		w, random := seeded(t, seed)
		talk := w.conversation()
		steady, flaky := w.join(resuming).watch().follow(mainKey), w.join(resuming).watch().follow(mainKey)
		var stayed, resumed []frame
		hangUp := func() {
			if flaky != nil {
				// A line that was never read loses any tail of its frames.
				resumed = append(resumed, flaky.all[:len(flaky.all)-random.IntN(min(len(flaky.all), 5)+1)]...)
				flaky.leave()
				flaky = nil
			}
		}
		redial := func() {
			if flaky == nil {
				flaky = w.join(resuming).watch()
				_, reset := talk.resume(flaky, lastCursor(resumed))
				w.equal("reset", reset, false)
			}
		}
		answers := map[string]string{}
		for _, id := range []string{"R", "S"} {
			talk.begin(id)
			for i := range 25 {
				switch random.IntN(14) {
				case 0, 1:
					hangUp()
				case 2, 3:
					redial()
				case 4:
					w.wait(time.Duration(random.IntN(400)) * time.Millisecond)
				case 5:
					talk.event(id, []string{toolCall, toolResult, toolStatus, `{"type":"thinking","text":"hm"}`}[random.IntN(4)])
				case 6:
					answers[id] = answers[id][:random.IntN(len(answers[id])+1)*random.IntN(2)]
					talk.checkpoint(id, entriesOf(answers[id]))
				case 7:
					talk.lose().control(id, "started")
				case 8:
					hangUp()
					stayed = append(stayed, steady.all...)
					steady = talk.restart(resuming).watch()
					talk.resume(steady, lastCursor(stayed))
				default:
					answers[id] += strconv.Itoa(i) + ","
					talk.say(id, strconv.Itoa(i)+",")
				}
			}
			talk.finish(id, answers[id], runs.Ending{Status: []string{"completed", "cancelled"}[random.IntN(2)]})
		}
		hangUp()
		redial()
		stayed, resumed = append(stayed, steady.all...), append(resumed, flaky.all...)
		for id, answer := range answers {
			for _, frames := range [][]frame{stayed, resumed} {
				w.equal("sum of "+id, w.addUp(slices.DeleteFunc(slices.Clone(frames), func(f frame) bool { return f.body.RunID != "key-"+id })), answer)
			}
		}
		w.equal("frames but text", described(slices.DeleteFunc(resumed, isText)), described(slices.DeleteFunc(stayed, isText)))
	}
}

func TestEveryRegistryIsEmptyOnceRunsClientsAndTimersAreGone(t *testing.T) {
	keys := []sessions.Key{mainKey, laptopGlobal, sessions.KeyOf(server, "subagent:x")}
	for seed := range uint64(200) {
		w, random := seeded(t, seed)
		clients, live := []*client{w.join()}, []*run{w.run("first").start()}
		var ended []*run
		for i := range 80 {
			c, key, at := clients[random.IntN(len(clients))], keys[random.IntN(len(keys))], random.IntN(len(live))
			switch r := live[at]; random.IntN(12) {
			case 0, 1:
				clients = append(clients, w.join([]trait{withTools, withTools, scoped, asNode("n")}[random.IntN(4)]))
			case 2:
				c.leave()
				w.equal("remembered", w.d.Remembers(c.Client), false)
			case 3:
				c.watch().follow(key)
			case 4:
				c.stall()
			case 5:
				w.wait(time.Duration(random.IntN(20_000)) * time.Millisecond)
			case 6:
				live = append(live, w.runIn(key, strconv.Itoa(i)).sentBy(c).prompt("hi").start())
			case 7:
				ended = append(ended, []func() *run{r.end, r.abort, r.fail, r.lose}[random.IntN(4)]())
				live[at] = w.runIn(key, strconv.Itoa(i)).hidden().start()
			case 8:
				for _, straggler := range ended {
					straggler.say("late").tool(routing.ToolResult)
				}
			default:
				r.say("a", "b").tool(routing.ToolStart).think("c")
			}
		}
		for _, r := range live {
			r.lose()
		}
		for _, c := range clients {
			c.leave()
		}
		w.wait(time.Hour)
		w.wantEmpty()
	}
}
