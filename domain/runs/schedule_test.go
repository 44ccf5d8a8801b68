package runs_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/runs"
)

// An agent streams numbered tokens over a line that drops and repeats batches,
// to a gateway that restarts. Whatever the schedule, the events hold each token
// once and in order, and nothing is acknowledged before it is an event.
func TestEveryScheduleEndsInTheAgentsText(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := newWorld(seeded{t, seed})
		var tokens, endings int
		var acked uint64
		var lastSeq int64
		w.observe = func(out runs.Outcome) {
			for _, stored := range out.Change.Events {
				e := parse(stored.Payload)
				if lastSeq++; e.Seq != lastSeq || stored.Seq != lastSeq {
					w.t.Fatalf("seq %d, want %d", e.Seq, lastSeq)
				}
				switch e.Type {
				case "token":
					if tokens++; e.Text != strconv.Itoa(tokens) {
						w.t.Fatalf("token %s, want %d", e.Text, tokens)
					}
				case "run_finished":
					endings++
				}
			}
			for _, ack := range out.Acks {
				if ack.Through > uint64(tokens+endings) || ack.Through < acked || ack.Action == runs.Rejected {
					w.t.Fatalf("%+v after %d tokens and an ack through %d", ack, tokens, acked)
				}
				acked = ack.Through
			}
		}
		const total = 40
		w.do([]string{"submit", "R"})
		w.do([]string{"control", "R", "started"})
		for acked <= total {
			switch random.IntN(8) {
			case 0:
				w.do([]string{"restart"})
			case 1:
				w.do([]string{"connected"})
			case 2:
				w.wait(time.Duration(random.IntN(5000)) * time.Millisecond)
			default:
				first := max(1, int(acked)+random.IntN(7)-3)
				words := []string{"batch", "R", strconv.Itoa(first)}
				for seq := first; seq <= min(first+random.IntN(4), total); seq++ {
					words = append(words, strconv.Itoa(seq))
				}
				if acked == total {
					words = []string{"batch", "R", strconv.Itoa(total + 1), "end:completed"}
				}
				if len(words) > 3 {
					w.do(words)
				}
			}
			w.checkStored()
		}
		if tokens != total || endings != 1 {
			w.t.Fatalf("%d tokens and %d endings, want %d and 1", tokens, endings, total)
		}
	}
}

// Steps in any order, sensible or not, keep the stream whole and stored, and leave no timer spinning.
func TestNoOrderOfStepsBreaksAConversation(t *testing.T) {
	steps := strings.Split(`written R,undelivered R,control R claimed,control R started,control R queued_in_gui,control R failed,`+
		`control R cancelled,batch R N a,batch R N beat,batch R N checkpoint,batch R N a end:completed,batch R N end:failed,resume R N 4,`+
		`report,report R active,report R failed,report R completed,cancel,connected,connected legacy,restart,shed,abandon,wait 2s,wait 16s,`+
		`wait 31m,sweep online,sweep offline,legacy R token {},legacy R done {},legacy-control R started,legacy-snapshot R N running,submit R,edit R,`+
		`patient R,patient R away,withdraw R,seen R N`, ",")
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		w := newWorld(seeded{t, seed})
		var lastSeq int64
		w.observe = func(out runs.Outcome) {
			for _, e := range out.Change.Events {
				if lastSeq++; parse(e.Payload).Seq != lastSeq {
					w.t.Fatalf("seq %d, want %d", e.Seq, lastSeq)
				}
			}
			if !out.WakeAt.IsZero() && !out.WakeAt.After(w.now) && len(w.printed) > 1000 {
				w.t.Fatalf("a timer keeps firing")
			}
			w.printed = append(w.printed, "")
		}
		for range 60 {
			run := "R" + strconv.Itoa(random.IntN(3))
			words := strings.Fields(strings.NewReplacer("R", run, "N", strconv.Itoa(1+random.IntN(4))).Replace(steps[random.IntN(len(steps))]))
			if (words[0] == "submit" || words[0] == "edit" || words[0] == "patient") && w.c.Knows(run) {
				continue // the gateway makes a new id for each command
			}
			w.printed = nil
			w.do(words)
			w.checkStored()
		}
	}
}

type seeded struct {
	t    *testing.T
	seed uint64
}

func (s seeded) Fatalf(format string, values ...any) {
	s.t.Fatalf("seed %d: %s", s.seed, fmt.Sprintf(format, values...))
}
