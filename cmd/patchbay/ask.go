package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

func askCommand() *cli.Command {
	var common commonSettings
	ask := app.AskConfig{GatewayURL: "http://" + upAddress, Version: version(), Patience: 10 * time.Minute}
	return &cli.Command{
		Name:        "ask",
		Usage:       "send a prompt to an agent and print its answer",
		ArgsUsage:   "[PROMPT...] [-]",
		Description: "Without a PROMPT it is read from standard input; a last argument of - adds that to it. Ctrl-C cancels the run.",
		Flags: slices.Concat([]cli.Flag{
			text("gateway", &ask.GatewayURL, "the gateway's `URL`"),
			text("agent", &ask.Agent, "the `AGENT`, by id or name, if not the gateway's default"),
			text("session", &ask.Session, "begin or go on with the conversation of this `NAME`; without one, each prompt begins its own"),
			toggle("json", &ask.JSON, "print JSON lines, of which the last has the status and the whole answer"),
			duration("reconnect-timeout", &ask.Patience, "how long to keep dialling after the link breaks"),
		}, common.flags("patchbay", true)),
		Action: func(ctx context.Context, c *cli.Command) error {
			if err := common.findToken(); err != nil {
				return err
			}
			prompt, err := readPrompt(ctx, c.Args().Slice(), c.Root().Reader)
			if err != nil {
				return err
			}
			// A reader that leaves, as head does, must cancel the run and not just end this process.
			app.SurviveBrokenPipe()
			ask.Token, ask.ToTerminal = common.token, isTerminal(c.Root().Writer)
			return app.Ask(ctx, ask, prompt, c.Root().Writer, c.Root().ErrWriter)
		},
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

func readPrompt(ctx context.Context, args []string, stdin io.Reader) (string, error) {
	switch {
	case len(args) == 0 && isTerminal(stdin):
		return "", errors.New("give a prompt, as arguments or on standard input; see patchbay ask --help")
	case len(args) > 0 && args[len(args)-1] != "-":
		return strings.Join(args, " "), nil
	}
	var piped string
	read := make(chan error, 1)
	go func() {
		var err error
		piped, err = app.ReadPrompt(stdin)
		read <- err
	}()
	select {
	case err := <-read:
		return strings.Join(args[:max(len(args)-1, 0)], " ") + "\n\n" + piped, err
	case <-ctx.Done():
		return "", app.ErrCancelled
	}
}
