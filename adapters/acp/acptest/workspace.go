package acptest

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	sdk "github.com/coder/acp-go-sdk"
)

// workspaceStep plays the steps about attachments and commands.
func (a *agent) workspaceStep(verb, argument string) error {
	say := a.chunk("agent_message_chunk")
	switch verb {
	case "blocks":
		a.mu.Lock()
		asked := a.asked
		a.mu.Unlock()
		say(string(asked))
	case "sh":
		return exec.Command("/bin/sh", "-c", argument).Run()
	case "run", "start":
		ctx := context.Background()
		terminal, err := sdk.SendRequest[object](a.conn, ctx, sdk.ClientMethodTerminalCreate, object{"sessionId": "s", "command": argument})
		if err != nil || verb == "start" {
			return err
		}
		exit, waitErr := sdk.SendRequest[object](a.conn, ctx, sdk.ClientMethodTerminalWaitForExit, terminal)
		output, outputErr := sdk.SendRequest[object](a.conn, ctx, sdk.ClientMethodTerminalOutput, terminal)
		say(fmt.Sprintf("%v[%v]", output["output"], exit["exitCode"]))
		return errors.Join(waitErr, outputErr, a.conn.SendRequestNoResult(ctx, sdk.ClientMethodTerminalRelease, terminal))
	}
	return nil
}
