// Package acptest lets a test binary stand in for an ACP agent. It plays each
// prompt as a porttest.Actor does, with these steps besides:
//
//	update JSON   sends a session update
//	ask JSON      asks permission for a tool call, and says the answer in brackets
//	env           says its environment
//	pid           says its process id and a space
//	spawn         starts a child in a session of its own, and says its id likewise
//	deaf          stops for good, and ignores a cancel
//	crash TEXT    writes to standard error and exits
//	blocks        says the prompt's blocks as JSON; in mode Resumes it takes images and embedded texts
//	run LINE      has the agent run a shell line, waits, and says its output and exit code
//	start LINE    has the agent start a shell line
//	sh LINE       runs a shell line itself
package acptest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/ports/porttest"
)

// Mode is how the scripted agent treats sessions.
type Mode string

// The modes. Sessions are files in the working directory.
const (
	Forgetful Mode = "forgetful"
	Loads     Mode = "loads"
	LoadsLate Mode = "loads-late" // replays after it has answered session/load
	Resumes   Mode = "resumes"
	SignedOut Mode = "signed-out"
	Broken    Mode = "broken" // exits before the handshake
	sleeper   Mode = "sleeper"
)

const marker = "scripted-acp-agent"

type object = map[string]any

// Command returns an --engine value that runs the test binary.
func Command(name string, mode Mode) string {
	self, _ := os.Executable()
	return fmt.Sprintf("%s='%s' %s %s", name, self, marker, mode)
}

// Main plays the agent and exits if Command started this process. Call it first in TestMain.
func Main() {
	if len(os.Args) != 3 || os.Args[1] != marker {
		return
	}
	a := &agent{mode: Mode(os.Args[2]), cancel: func() {}}
	switch a.mode {
	case Broken:
		crash("\x1b[31mno licence found\x1b[0m")
	case sleeper:
		time.Sleep(time.Minute)
		os.Exit(0)
	}
	fmt.Println("a banner that is not JSON")
	slog.SetDefault(slog.New(slog.DiscardHandler))
	a.mu.Lock()
	a.conn = sdk.NewConnection(a.serve, os.Stdout, os.Stdin)
	a.mu.Unlock()
	<-a.conn.Done()
	a.deaf.Lock()
	os.Exit(0)
}

func crash(message string) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(3)
}

type agent struct {
	mode Mode
	deaf sync.Mutex

	mu     sync.Mutex
	conn   *sdk.Connection
	cancel context.CancelFunc
	asked  json.RawMessage // the latest prompt's parameters
}

func (a *agent) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	var request struct {
		SessionID string
		Prompt    []struct{ Text string }
	}
	_ = json.Unmarshal(params, &request)
	a.mu.Lock()
	cancel := a.cancel
	a.mu.Unlock()
	memory, err := os.ReadFile(request.SessionID)
	switch method {
	case sdk.AgentMethodInitialize:
		can := object{"loadSession": a.mode == Loads || a.mode == LoadsLate}
		if a.mode == Resumes {
			can["sessionCapabilities"] = object{"resume": object{}}
			can["promptCapabilities"] = object{"image": true, "embeddedContext": true}
		}
		return object{"protocolVersion": 1, "agentCapabilities": can}, nil
	case sdk.AgentMethodSessionNew:
		if a.mode == SignedOut {
			return nil, sdk.NewAuthRequired(object{"details": "run /login first"})
		}
		return object{"sessionId": "session-" + rand.Text()}, nil
	case sdk.AgentMethodSessionLoad, sdk.AgentMethodSessionResume:
		if err != nil {
			return nil, sdk.NewInvalidParams("no such session")
		}
		replay := func() { a.chunk("agent_message_chunk")("replayed") }
		switch a.mode {
		case LoadsLate:
			time.AfterFunc(20*time.Millisecond, replay)
		case Loads:
			replay()
		}
		return object{}, nil
	case sdk.AgentMethodSessionCancel:
		cancel()
		return nil, nil
	case sdk.AgentMethodSessionPrompt:
		a.mu.Lock()
		a.asked = params
		a.mu.Unlock()
		last := len(request.Prompt) - 1
		if last > 0 {
			memory = append(memory, "retold: "+request.Prompt[0].Text...)
		}
		_ = os.WriteFile(request.SessionID, fmt.Appendf(nil, "%sheard: %s\n", memory, request.Prompt[last].Text), 0o600)
		return a.prompt(ctx, string(memory), request.Prompt[last].Text)
	}
	return nil, sdk.NewMethodNotFound(method)
}

func (a *agent) prompt(ctx context.Context, memory, script string) (any, *sdk.RequestError) {
	a.mu.Lock()
	ctx, a.cancel = context.WithCancel(ctx)
	a.mu.Unlock()
	actor := porttest.Actor{Say: a.chunk("agent_message_chunk"), Think: a.chunk("agent_thought_chunk"), Memory: memory, Other: a.step}
	switch err := actor.Play(ctx, script); {
	case errors.Is(err, context.Canceled):
		return object{"stopReason": "cancelled"}, nil
	case err != nil:
		return nil, sdk.NewInternalError(object{"details": err.Error()})
	}
	return object{"stopReason": "end_turn"}, nil
}

func (a *agent) step(verb, argument string) error {
	say := a.chunk("agent_message_chunk")
	switch verb {
	case "update":
		a.update(json.RawMessage(argument))
	case "ask":
		var options []object
		for _, kind := range []string{"allow_always", "allow_once", "reject_once"} {
			options = append(options, object{"optionId": kind, "kind": kind, "name": kind})
		}
		reply, err := sdk.SendRequest[struct {
			Outcome struct{ Outcome, OptionID string }
		}](a.conn, context.Background(), sdk.ClientMethodSessionRequestPermission,
			object{"sessionId": "s", "toolCall": json.RawMessage(argument), "options": options})
		if reply.Outcome.Outcome == "cancelled" {
			return context.Canceled
		}
		say("[" + reply.Outcome.OptionID + "]")
		return err
	case "env":
		say(strings.Join(os.Environ(), "\n"))
	case "pid":
		say(fmt.Sprint(os.Getpid(), " "))
	case "spawn":
		child := exec.Command(os.Args[0], marker, string(sleeper))
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		detach(child)
		if err := child.Start(); err != nil {
			return err
		}
		say(fmt.Sprint(child.Process.Pid, " "))
	case "deaf":
		a.deaf.Lock()
		say("deaf")
		time.Sleep(time.Minute)
	case "crash":
		crash(argument)
	}
	return a.workspaceStep(verb, argument)
}

func (a *agent) chunk(kind string) func(string) {
	return func(text string) {
		a.update(object{"sessionUpdate": kind, "content": object{"type": "text", "text": text}})
	}
}

func (a *agent) update(update any) {
	_ = a.conn.SendNotification(context.Background(), sdk.ClientMethodSessionUpdate, object{"sessionId": "s", "update": update})
}
