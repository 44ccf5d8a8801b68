// Command patchbay connects browsers to the coding agents on your own machines.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

// exitCancelled is what a shell reports for Ctrl-C.
const exitCancelled = 130

func main() {
	if err := run(app.UntilSignal(), os.Args, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "patchbay:", err)
		if errors.Is(err, app.ErrCancelled) {
			os.Exit(exitCancelled)
		}
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	root := &cli.Command{
		Name:           "patchbay",
		Usage:          "connect any browser to the coding agents on your own machines",
		Description:    "With no command it runs up, or serve if -token or LIVEAGENT_GATEWAY_TOKEN is given.",
		Version:        version(),
		Commands:       commands(),
		Writer:         stdout,
		ErrWriter:      stderr,
		Action:         noSuchCommand,
		ExitErrHandler: func(context.Context, *cli.Command, error) {},

		EnableShellCompletion:           true,
		ConfigureShellCompletionCommand: showCompletion,
	}
	_ = root.Walk(func(c *cli.Command) error {
		addExamples(c)
		c.DisableSliceFlagSeparator = true // an engine's command line may hold commas
		c.OnUsageError = func(_ context.Context, c *cli.Command, err error, _ bool) error {
			return fmt.Errorf("%w; see %s --help", err, c.FullName())
		}
		return nil
	})
	return root.Run(ctx, withCommand(args))
}

func commands() []*cli.Command {
	if app.GatewayOnly {
		return []*cli.Command{serveCommand(), versionCommand()}
	}
	return []*cli.Command{
		upCommand(), serveCommand(), agentCommand(), askCommand(), pairCommand(), agentsCommand(), tokensCommand(),
		backupCommand(), restoreCommand(), copyCommand(), doctorCommand(), healthCommand(), versionCommand(),
	}
}

func noSuchCommand(_ context.Context, c *cli.Command) error {
	if !c.Args().Present() {
		return cli.ShowSubcommandHelp(c)
	}
	return fmt.Errorf("there is no command %q; see %s --help", c.Args().First(), c.FullName())
}

// withCommand names the command if args do not. A LiveAgent gateway's command line means serve.
func withCommand(args []string) []string {
	rest := args[1:]
	if len(rest) > 0 && (!strings.HasPrefix(rest[0], "-") || slices.Contains([]string{"h", "help", "v", "version", "generate-shell-completion"}, flagName(rest[0]))) {
		return args
	}
	command := "up"
	_, hasToken := variable(liveAgentPrefix + "TOKEN").Lookup()
	if app.GatewayOnly || hasToken || hasFlag(rest, "token") {
		command = "serve"
	}
	return slices.Concat(args[:1], []string{command}, rest)
}

func hasFlag(args []string, name string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return flagName(arg) == name })
}

func flagName(arg string) string {
	if !strings.HasPrefix(arg, "-") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}
