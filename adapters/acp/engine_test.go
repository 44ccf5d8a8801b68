package acp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/adapters/internal/child"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestMain(m *testing.M) {
	acptest.Main()
	// Under the race detector, a child would otherwise linger a second at exit.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	goleak.VerifyTestMain(m)
}

// scripted returns an engine with one scripted agent, and a question for it.
func scripted(t *testing.T, mode acptest.Mode, config Config) (*Engine, ports.Question) {
	t.Helper()
	workdir := t.TempDir()
	config.Commands = []string{acptest.Command("Scripted", mode)}
	engine, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(engine.Close)
	return engine, ports.Question{ConversationID: "c", Provider: engine.Installed()[0], Workdir: workdir}
}

// ask plays a script, and moves the question on to the next turn.
func ask(t *testing.T, engine *Engine, question *ports.Question, script string) string {
	t.Helper()
	var heard porttest.Listener
	question.Text = script
	ending, err := engine.Answer(t.Context(), *question, &heard)
	if err != nil {
		t.Fatal(err)
	}
	question.Session = ending.Session
	question.Earlier = append(question.Earlier, transcript.Exchange{Prompt: script, Answer: heard.Text()})
	return heard.Text()
}

func expectGone(t *testing.T, pids string, count int) {
	t.Helper()
	ids := strings.Fields(pids)
	if len(ids) != count {
		t.Fatalf("got %q, want %d process ids", pids, count)
	}
	for deadline := time.Now().Add(10 * time.Second); slices.ContainsFunc(ids, acptest.Running); <-time.After(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("some of the processes %v still run", ids)
		}
	}
}

func TestContract(t *testing.T) {
	porttest.ChatEngine(t, func(t *testing.T) (ports.ChatEngine, settings.Provider) {
		engine, question := scripted(t, acptest.Loads, Config{})
		return engine, question.Provider
	})
}

func TestConversationGoesOnInANewProcess(t *testing.T) {
	for mode, retold := range map[acptest.Mode]bool{acptest.Loads: false, acptest.LoadsLate: false, acptest.Resumes: false, acptest.Forgetful: true} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			first, question := scripted(t, mode, Config{})
			ask(t, first, &question, "say Ada")
			first.Close()
			second, _ := scripted(t, mode, Config{})
			got := ask(t, second, &question, "recall")
			if !strings.Contains(got, "say Ada") || strings.Contains(got, "replayed") || strings.Contains(got, "retold") != retold {
				t.Fatalf("got %q, want the first turn, no replay, and retold=%v", got, retold)
			}
		})
	}
}

func TestProcessIsKeptUntilItsSessionIsLeft(t *testing.T) {
	engine, question := scripted(t, acptest.Forgetful, Config{})
	pid := ask(t, engine, &question, "pid")
	if again := ask(t, engine, &question, "pid"); again != pid {
		t.Fatalf("got process %s, want %s again", again, pid)
	}
	question.Session = ""
	ask(t, engine, &question, "say edited")
	expectGone(t, pid, 1)
}

func TestIdleProcessesAreReaped(t *testing.T) {
	t.Run("in time", func(t *testing.T) {
		engine, question := scripted(t, acptest.Forgetful, Config{IdleFor: time.Millisecond})
		expectGone(t, ask(t, engine, &question, "pid"), 1)
	})
	t.Run("beyond the limit", func(t *testing.T) {
		engine, question := scripted(t, acptest.Forgetful, Config{})
		var pids []string
		for i := range maxIdle + 1 {
			question.ConversationID = fmt.Sprint(i)
			pids = append(pids, ask(t, engine, &question, "pid"))
		}
		expectGone(t, pids[0], 1)
		if !acptest.Running(strings.TrimSpace(pids[1])) {
			t.Fatal("the second oldest process is gone too")
		}
	})
}

func TestFailureHasTheEnginesWordsAndLeavesNoProcess(t *testing.T) {
	for _, c := range []struct {
		mode         acptest.Mode
		script, want string
		processes    int
	}{
		{acptest.Loads, "pid; spawn; crash heap exhausted", "Scripted stopped (exit status 3):\nheap exhausted", 2},
		{acptest.Loads, "pid; spawn; fail quota used up", "Scripted: Internal error: quota used up", 2},
		{acptest.SignedOut, "pid", "Authentication required: run /login first (if it is signed out", 0},
		{acptest.Broken, "pid", "Scripted stopped (exit status 3):\nno licence found", 0},
	} {
		engine, question := scripted(t, c.mode, Config{})
		var heard porttest.Listener
		question.Text = c.script
		if ending, err := engine.Answer(t.Context(), question, &heard); err == nil || !strings.Contains(err.Error(), c.want) || ending.Session != "" {
			t.Errorf("got %v and session %q, want %q and none", err, ending.Session, c.want)
		}
		expectGone(t, heard.Text(), c.processes)
	}
}

func TestEngineThatIgnoresCancelIsKilled(t *testing.T) {
	t.Parallel()
	engine, question := scripted(t, acptest.Loads, Config{})
	ctx, cancel := context.WithCancel(t.Context())
	heard := porttest.Listener{OnEvent: func(event transcript.Event) {
		if event.Text == "deaf" {
			cancel()
		}
	}}
	question.Text = "pid; spawn; deaf"
	began := time.Now()
	if _, err := engine.Answer(ctx, question, &heard); err == nil || time.Since(began) > 20*time.Second {
		t.Fatalf("got %v after %v, want an error within seconds", err, time.Since(began))
	}
	expectGone(t, strings.TrimSuffix(heard.Text(), "deaf"), 2)
}

func TestSecretsStayOutOfTheEnvironment(t *testing.T) {
	const token = "tok-0123456789"
	for name, value := range map[string]string{"PATCHBAY_DATA_DIR": "x", "LIVEAGENT_ANY": "x", "SIGN_IN": "http://h/#token=" + token, "KEPT": "yes"} {
		t.Setenv(name, value)
	}
	engine, question := scripted(t, acptest.Loads, Config{Token: token})
	got := "\n" + ask(t, engine, &question, "env")
	for part, want := range map[string]bool{"\nPATCHBAY_": false, "\nLIVEAGENT_": false, token: false, "\nKEPT=yes": true} {
		if strings.Contains(got, part) != want {
			t.Errorf("%q in the environment: got %v, want %v", part, !want, want)
		}
	}
}

func TestShortTokenRemovesOnlyWhatHoldsItAsAWord(t *testing.T) {
	got := child.WithoutSecrets([]string{"A=dev", "B=Bearer dev", "C=device", "HOME=/home/dev"}, "dev")
	if want := []string{"C=device", "HOME=/home/dev"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestEnginesAreLookedUpEachTime(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	engine, _ := scripted(t, acptest.Loads, Config{})
	for _, name := range []string{"gemini", "claude-agent-acp", "claude-code-acp"} {
		if err := os.WriteFile(filepath.Join(bin, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for _, provider := range engine.Installed() {
		got = append(got, provider.ID+" "+provider.Type)
	}
	if want := []string{"acp-scripted codex", "acp-claude-code claude_code", "acp-gemini gemini"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestEngineFlagIsParsedWithoutAShell(t *testing.T) {
	good := acptest.Command("My Engine", acptest.Loads)
	commands, err := parseCommands([]string{good + ` "two words" '$HOME;x' --k=v`})
	if err != nil || commands[0].id() != "acp-my-engine" || !slices.Equal(commands[0].argv[3:], []string{"two words", "$HOME;x", "--k=v"}) {
		t.Fatalf("got %+v and %v", commands, err)
	}
	for _, values := range [][]string{{"gemini"}, {"=x"}, {"A="}, {good + ` "open`}, {good + " | tee log"}, {"A=no-such-program-here"}, {good, good}} {
		if _, err := parseCommands(values); err == nil || !strings.HasPrefix(err.Error(), "--engine") {
			t.Errorf("%q: got %v, want an error that names the flag", values, err)
		}
	}
}
