package acp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

// awaitReady is a step that ends once the file "ready" is there.
const awaitReady = "sh until [ -e ready ]\ndo sleep 0.01\ndone"

// leaves plays a script, and returns what it left running.
func leaves(t *testing.T, engine *Engine, question *ports.Question, script string, count int) []ports.Process {
	t.Helper()
	question.Text = script
	ending, err := engine.Answer(t.Context(), *question, &porttest.Listener{})
	for _, process := range ending.Left {
		t.Cleanup(process.Stop)
	}
	if question.Session = ending.Session; err != nil || len(ending.Left) != count {
		t.Fatalf("got %d commands left and %v, want %d", len(ending.Left), err, count)
	}
	return ending.Left
}

func TestProcessContract(t *testing.T) {
	for name, step := range map[string]string{
		"run by the agent":                      "start exec sh server",
		"put in the background of such a one":   "run sh server &",
		"run by the engine, writing to its log": "sh sh server >log &",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			porttest.Process(t, func(t *testing.T, workdir string) ports.Process {
				engine, question := scripted(t, acptest.Loads, Config{})
				question.Workdir = workdir
				left := leaves(t, engine, &question, step+";"+awaitReady, 1)
				leaves(t, engine, &question, "say it is listed only once", 0)
				return left[0]
			}, acptest.Running)
		})
	}
}

func TestACommandThatEndsGivesItsOutputAndIsNotListed(t *testing.T) {
	const token = "tok-0123456789"
	t.Setenv("PATCHBAY_ANY", "x")
	t.Setenv("SIGN_IN", token)
	engine, question := scripted(t, acptest.Loads, Config{Token: token})
	if got, want := ask(t, engine, &question, `run echo "<$PATCHBAY_ANY$SIGN_IN>" && echo oh >&2 && exit 3`), "<>\noh\n[3]"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	leaves(t, engine, &question, strings.Repeat("run true;", maxJobs+1), 0)
}

func TestAFailedTurnLeavesNoCommand(t *testing.T) {
	engine, question := scripted(t, acptest.Loads, Config{})
	question.Text = "start echo $$ >pid && : >ready && exec sleep 600;" + awaitReady + "; fail no credit"
	if ending, err := engine.Answer(t.Context(), question, &porttest.Listener{}); err == nil || ending.Left != nil {
		t.Fatalf("got %v and %v, want a failure and nothing left", ending.Left, err)
	}
	pid, _ := os.ReadFile(filepath.Join(question.Workdir, "pid"))
	expectGone(t, string(pid), 1)
}

func TestOtherChatsDoNotEndAnEnginesCommand(t *testing.T) {
	engine, question := scripted(t, acptest.Forgetful, Config{})
	server := leaves(t, engine, &question, "sh (: >ready && sleep 600 && :) &;"+awaitReady, 1)[0]
	var pids []string
	for _, id := range "abcde"[:maxIdle+1] {
		question.ConversationID, question.Session = "other-"+string(id), ""
		pids = append(pids, ask(t, engine, &question, "pid"))
	}
	expectGone(t, pids[0], 1)
	if _, err := server.Log(99); !server.Describe().Running() || err == nil {
		t.Fatalf("got %+v and %v, want it running, with no log to read", server.Describe(), err)
	}
}

func TestAnIdleEngineStaysUntilItsCommandEnds(t *testing.T) {
	engine, question := scripted(t, acptest.Forgetful, Config{IdleFor: time.Millisecond})
	server := leaves(t, engine, &question, "sh echo $PPID >pid\n(: >ready && sleep 600 && :) &;"+awaitReady, 1)[0]
	idle, other := scripted(t, acptest.Forgetful, Config{IdleFor: 20 * time.Millisecond})
	expectGone(t, ask(t, idle, &other, "pid"), 1)
	if !server.Describe().Running() {
		t.Fatal("the command ended with its idle engine")
	}
	server.Stop()
	pid, _ := os.ReadFile(filepath.Join(question.Workdir, "pid"))
	expectGone(t, string(pid), 1)
}
