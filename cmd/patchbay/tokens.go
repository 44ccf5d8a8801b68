package main

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

func tokensCommand() *cli.Command {
	scopes, expires, agents := "read", "", []string{}
	add := adminCommand("add", "NAME", "make a token and print it, once", func(ctx context.Context, a *app.Admin, args []string) error {
		return a.AddToken(ctx, args[0], strings.Fields(strings.ReplaceAll(scopes, ",", " ")), agents, expires)
	})
	add.Flags = append([]cli.Flag{
		text("scopes", &scopes, "what it may do: a `LIST` of read, write, approvals, terminal and admin"),
		&cli.StringSliceFlag{Name: "agent", Destination: &agents, Sources: variables("agent"), Usage: "limit it to this `AGENT`, by id or name; may be repeated"},
		text("expires", &expires, "`WHEN` it stops working: 12h, 30d or 2030-01-31"),
	}, add.Flags...)
	return &cli.Command{
		Name:   "tokens",
		Usage:  "administer the scoped tokens of a running gateway",
		Action: noSuchCommand,
		Commands: []*cli.Command{
			adminCommand("list", "", "show every scoped token", func(ctx context.Context, a *app.Admin, _ []string) error {
				return a.ListTokens(ctx)
			}),
			add,
			adminCommand("revoke", "TOKEN", "delete a token, by id or name, and end its links", func(ctx context.Context, a *app.Admin, args []string) error {
				return a.RevokeToken(ctx, args[0])
			}),
		},
	}
}
