package main

import (
	"context"
	"os"

	"github.com/mattn/go-isatty"
	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

func pairCommand() *cli.Command {
	terms := tokenTerms{scopes: "write,approvals,terminal"}
	pair := adminCommand("pair", "", "print a QR code that signs one phone in", func(ctx context.Context, a *app.Admin, _ []string) error {
		return a.Pair(ctx, terms.scopeList(), terms.agents, terms.expires, isatty.IsTerminal(os.Stdout.Fd()))
	})
	pair.Flags = append(terms.flags(), pair.Flags...)
	return pair
}
