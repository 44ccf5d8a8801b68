package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

func agentsCommand() *cli.Command {
	return &cli.Command{
		Name:   "agents",
		Usage:  "administer the agents of a running gateway",
		Action: noSuchCommand,
		Commands: []*cli.Command{
			adminCommand("list", "", "show every agent", func(ctx context.Context, a *app.Admin, _ []string) error {
				return a.List(ctx)
			}),
			adminCommand("add", "NAME", "register an agent and print the command that starts it", func(ctx context.Context, a *app.Admin, args []string) error {
				return a.Add(ctx, args[0])
			}),
			adminCommand("rotate", "AGENT", "give an agent, by id or name, a new token of its own", func(ctx context.Context, a *app.Admin, args []string) error {
				return a.Rotate(ctx, args[0])
			}),
			adminCommand("rename", "AGENT NAME", "set an agent's name", func(ctx context.Context, a *app.Admin, args []string) error {
				return a.Rename(ctx, args[0], args[1])
			}),
			adminCommand("remove", "AGENT", "delete an agent and end its links", func(ctx context.Context, a *app.Admin, args []string) error {
				return a.Remove(ctx, args[0])
			}),
		},
	}
}

// adminCommand defaults to the gateway of `patchbay up`.
func adminCommand(name, arguments, usage string, act func(context.Context, *app.Admin, []string) error) *cli.Command {
	var common commonSettings
	gateway, public := "http://"+upAddress, ""
	return &cli.Command{
		Name: name, ArgsUsage: arguments, Usage: usage,
		Flags: append([]cli.Flag{
			text("gateway", &gateway, "the gateway's `URL`"),
			text("public-url", &public, "the gateway's `URL` as other machines reach it, if that is another"),
		}, common.flags("patchbay", true)...),
		Action: func(ctx context.Context, c *cli.Command) error {
			if c.Args().Len() != len(strings.Fields(arguments)) {
				return fmt.Errorf("usage: %s", strings.TrimSpace(c.FullName()+" "+arguments))
			}
			if err := common.findToken(); err != nil {
				return err
			}
			admin, err := app.NewAdmin(gateway, public, common.token, c.Root().Writer)
			if err != nil {
				return err
			}
			return act(ctx, admin, c.Args().Slice())
		},
	}
}
