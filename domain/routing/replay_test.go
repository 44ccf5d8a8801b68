package routing_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/domain/subscriptions"
)

var runR = routing.Run{Agent: laptop, ID: "R"}

func TestRestartInMidRunGivesNoSecondStartNoOldDeltaFullTextAndOneFinal(t *testing.T) {
	w := newWorld(t)
	talk := w.conversation().begin("R").say("R", "a").event("R", toolCall).say("R", "b")
	c := talk.restart().watch()
	w.wait(time.Minute)
	w.equal("in flight", w.d.InFlight(mainKey, w.now), &routing.InFlight{RunID: "key-R", Text: "ab"})
	talk.control("R", "started")
	c.got()
	talk.say("R", "c").event("R", toolCall).complete("R", "abc")
	frames := c.got("agent assistant +c", "chat +c", "session.tool tool update", "agent lifecycle end", "chat final abc", "sessions.changed end", "session.message assistant abc")
	w.equal("seq", frames[0].body.Seq, 5)
}

func TestRestartKeepsARunHidden(t *testing.T) {
	w := newWorld(t)
	talk := w.conversation().submitTo(runs.Audience{Session: "main", Hidden: true}, "R").control("R", "started")
	other, follower := talk.restart(), w.join().follow(mainKey)
	talk.say("R", "a")
	follower.gotOf("chat", "chat +a")
	other.got()
}

func TestRestartDuringTheGraceStillEndsTheRun(t *testing.T) {
	w := newWorld(t)
	talk := w.conversation().begin("R").lose()
	w.wait(time.Second)
	c := talk.restart()
	w.wait(grace - time.Second)
	c.got("chat error Error: The desktop runtime stopped reporting this run.")
}

func TestInterruptedAttemptsStartAndRestartEndingReachNobody(t *testing.T) {
	w := newWorld(t)
	c := w.conversation().begin("R").restart().watch()
	// The attempt's generation is the seq of its run_started, which follows the prompt.
	r := &run{w: w, id: runR, seq: 1, generation: 2}
	r.life(routing.Life{Phase: routing.PhaseStart})
	w.equal("live", w.d.Live(runR), true)
	r.life(routing.Life{Phase: routing.PhaseEnd, StopReason: "restart"})
	w.equal("live", w.d.Live(runR), false)
	c.got()
}

func TestRestartRebuildsARunThatOutgrewTheWindow(t *testing.T) {
	w := newWorld(t)
	tokens := slices.Repeat([]string{"a"}, subscriptions.MaxWindowEvents*3/4)
	half := strings.Join(tokens, "")
	talk := w.conversation().begin("R").say("R", tokens...).checkpoint("R", entriesOf(half)).say("R", tokens...)
	c := talk.restart()
	w.equal("in flight", w.d.InFlight(mainKey, w.now), &routing.InFlight{RunID: "key-R", Text: half + half})
	talk.say("R", "b")
	if seq := c.got("agent assistant +b", "chat +b")[1].body.Seq; seq <= int64(2*len(tokens)+2) {
		t.Errorf("the run's seq went back to %d", seq)
	}
}

func TestClientThatResumesGetsWhatItMissedOnceAndThenLiveFrames(t *testing.T) {
	w := newWorld(t)
	talk, before := w.conversation(), w.join(resuming, withTools).follow(mainKey)
	talk.begin("R").say("R", "a")
	before.leave()
	talk.say("R", "b", "c").event("R", toolCall).say("R", "d")
	after, bystander := w.join(resuming, withTools), w.join()
	_, reset := talk.resume(after, lastCursor(before.all))
	missed := after.got("chat =a", "agent assistant =abc", "chat +bc", "agent tool start", "agent assistant =abcd", "chat =abcd")
	w.equal("reset, seqs", []any{reset, frameSeqs(missed)}, []any{false, make([]int64, len(missed))})
	bystander.got()
	talk.event("R", toolResult).complete("R", "abcde")
	after.got("agent tool result", "agent lifecycle end", "chat +e", "chat final abcde", "session.message assistant abcde")
}

func TestReplayedDeltasDoNotRepeatTextThatTheClientHas(t *testing.T) {
	w := newWorld(t)
	talk, before := w.conversation(), w.join(resuming).follow(mainKey)
	talk.begin("R").say("R", "a")
	before.leave()
	talk.say("R", "b").complete("R", "ab")
	after := w.join(resuming)
	talk.resume(after, lastCursor(before.all))
	w.equal("sum", w.addUp(slices.Concat(before.all, after.all)), "ab")
}

func TestReplayReplacesTextThatARepairBroughtAfterTheCursor(t *testing.T) {
	for _, answer := range []string{"ab", ""} {
		w := newWorld(t)
		talk, first := w.conversation(), w.join(resuming).follow(mainKey)
		talk.begin("R")
		cursor := lastCursor(first.all)
		talk.say("R", "a")
		second, third := w.join(resuming), w.join(resuming)
		talk.resume(second, cursor)
		second.leave()
		talk.complete("R", answer)
		talk.resume(third, cursor)
		w.equal("sum", w.addUp(slices.Concat(second.all, third.all)), answer)
	}
}

func TestReplayNeverTakesBackTextThatIsStillHeld(t *testing.T) {
	w := newWorld(t)
	talk, before := w.conversation(), w.join(resuming).follow(mainKey)
	talk.begin("R").say("R", "a", "b").event("R", toolStatus)
	cursor := lastCursor(before.all)
	talk.event("R", `{"type":"hosted_search"}`)
	after := w.join(resuming)
	talk.resume(after, cursor)
	w.wait(time.Second)
	after.gotOf("chat", "chat =ab", "chat =ab")
}

func TestSubscriptionsCursorIsUpToDateAndZeroIsTheStart(t *testing.T) {
	w := newWorld(t)
	talk := w.conversation().begin("R").say("R", "a").complete("R", "a")
	first, second, third := w.join(resuming), w.join(resuming), w.join(resuming)
	latest, _ := talk.resume(first, "")
	talk.resume(second, latest)
	first.got()
	second.got()
	talk.resume(third, "0")
	third.got("session.message user hi", "agent lifecycle start", "agent assistant =a", "agent lifecycle end", "chat =a", "chat final a", "session.message assistant a")
}

func TestCursorTakenDuringTheGraceStillGetsTheError(t *testing.T) {
	w := newWorld(t)
	talk := w.conversation().begin("R").lose()
	before := w.join(resuming)
	cursor, _ := talk.resume(before, "")
	before.leave()
	w.wait(grace)
	after := w.join(resuming)
	talk.resume(after, cursor)
	after.got("chat error Error: The desktop runtime stopped reporting this run.")
}

func TestCursorThatCannotBeHonouredResetsAndBringsOnlyTheTextInFlight(t *testing.T) {
	for name, spoil := range map[string]func(talk *conversation, cursor string) string{
		"another epoch": func(talk *conversation, cursor string) string { talk.epoch = "e2"; return cursor },
		"evicted":       func(talk *conversation, cursor string) string { talk.apply(runs.Shed{}); return cursor },
		"evicted start": func(talk *conversation, _ string) string { talk.apply(runs.Shed{}); return "0" },
		"in the future": func(_ *conversation, cursor string) string { return strings.Split(cursor, ".")[0] + ".1000.0" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			talk, before := w.conversation(), w.join(resuming).follow(mainKey)
			talk.begin("R").say("R", "a")
			before.leave()
			talk.event("R", toolStatus).say("R", "b")
			after := w.join(resuming)
			latest, reset := talk.resume(after, spoil(talk, lastCursor(before.all)))
			w.equal("reset", reset, true)
			after.got("agent assistant =ab", "chat =ab")
			_, reset = talk.resume(after, latest)
			w.equal("the new cursor resets", reset, false)
		})
	}
}

func TestOnlyClientsThatAskGetCursors(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.conversation().begin("R")
	w.equal("cursor", c.got("agent lifecycle start")[0].Cursor, "")
}

func TestParseCursorTakesOnlyWhatTheGatewayWrites(t *testing.T) {
	for text, want := range map[string]string{"0": "0", " 0\n": "0", "a1b2.7.3": "a1b2.7.3", "a1b2.7.3\r\n": "a1b2.7.3"} {
		if got, err := routing.ParseCursor(text); err != nil || got.String() != want {
			t.Errorf("%q gave %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "7", "a.7", ".7.3", "a.x.3", "a.07.3", "a.7.3.1", "a.99999999999999999999.0"} {
		if _, err := routing.ParseCursor(text); !errors.As(err, new(sessions.Invalid)) {
			t.Errorf("%q gave %v, want it refused", text, err)
		}
	}
}

func TestRecallGivesTheAnswerOfAnEndedRunAndSendsNothing(t *testing.T) {
	w := newWorld(t)
	talk := w.conversation().begin("R").say("R", "a").complete("R", "a").begin("S").say("S", "x").complete("S", "x")
	c := w.join().watch()
	w.equal("answer", w.d.Recall(runR, talk.backlog(), w.now), "a")
	c.got()
}

func TestRecallGivesTheLastAnswerOfARunThatReturnedLate(t *testing.T) {
	w := newWorld(t)
	talk := w.conversation().begin("R").say("R", "a").lose()
	w.wait(time.Minute)
	talk.say("R", "b").complete("R", "ab")
	w.equal("answer", w.d.Recall(runR, talk.backlog(), w.now), "ab")
}
