package main

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

// tokenTerms are the flags that say what a new token allows.
type tokenTerms struct {
	scopes, expires string
	agents          []string
}

func (t *tokenTerms) flags() []cli.Flag {
	return []cli.Flag{
		text("scopes", &t.scopes, "what it may do: a `LIST` of read, write, approvals, terminal and admin"),
		&cli.StringSliceFlag{Name: "agent", Destination: &t.agents, Sources: variables("agent"), Usage: "limit it to this `AGENT`, by id or name; may be repeated"},
		text("expires", &t.expires, "`WHEN` it stops working: 12h, 30d or 2030-01-31"),
	}
}

func (t *tokenTerms) scopeList() []string {
	return strings.Fields(strings.ReplaceAll(t.scopes, ",", " "))
}

func tokensCommand() *cli.Command {
	terms := tokenTerms{scopes: "read"}
	add := adminCommand("add", "NAME", "make a token and print it, once", func(ctx context.Context, a *app.Admin, args []string) error {
		return a.AddToken(ctx, args[0], terms.scopeList(), terms.agents, terms.expires)
	})
	add.Flags = append(terms.flags(), add.Flags...)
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
