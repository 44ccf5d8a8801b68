package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

const standardStream = "-"

func backupCommand() *cli.Command {
	var settings dataSettings
	return &cli.Command{
		Name:        "backup",
		Usage:       "write the data folder to one file, also while Patchbay runs",
		ArgsUsage:   "FILE",
		Description: "FILE is a gzipped tar, or - for standard output. It holds tokens, API keys and chat, unencrypted.",
		Flags:       settings.flags(),
		Action: func(ctx context.Context, c *cli.Command) (err error) {
			var names []string
			data := settings.folder()
			switch file := c.Args().First(); {
			case namesPostgres(settings.database):
				return errors.New("this gateway keeps its data in PostgreSQL: back it up with pg_dump")
			case c.Args().Len() != 1:
				return errors.New("usage: patchbay backup FILE")
			case data.Dir == "":
				return errNoHome
			case file != standardStream:
				names, err = data.BackupTo(ctx, file)
			case isTerminal(c.Root().Writer):
				return errors.New("a backup cannot go to a terminal: redirect it, and give docker exec no -t")
			default:
				names, err = data.Backup(ctx, c.Root().Writer)
			}
			if err == nil {
				fmt.Fprintf(c.Root().ErrWriter, "Backed up %s: %s\n", data.Dir, strings.Join(names, ", "))
			}
			return err
		},
	}
}

func restoreCommand() *cli.Command {
	dir := usualDataDir()
	return &cli.Command{
		Name:        "restore",
		Usage:       "unpack a backup into an empty data folder",
		ArgsUsage:   "FILE",
		Description: "FILE is what patchbay backup wrote, or - for standard input.",
		Flags:       []cli.Flag{text("data-dir", &dir, "unpack into `DIR`", "DATA_DIR")},
		Action: func(ctx context.Context, c *cli.Command) error {
			backup := c.Root().Reader
			switch name := c.Args().First(); {
			case c.Args().Len() != 1:
				return errors.New("usage: patchbay restore FILE")
			case dir == "":
				return errNoHome
			case name != standardStream:
				file, err := os.Open(name)
				if err != nil {
					return err
				}
				defer file.Close()
				backup = file
			}
			names, err := app.Restore(ctx, backup, dir)
			if err == nil {
				fmt.Fprintf(c.Root().ErrWriter, "Restored %s. Start Patchbay with --data-dir %s\n", strings.Join(names, ", "), dir)
			}
			return err
		},
	}
}
