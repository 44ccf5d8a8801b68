package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

const standardStream = "-"

// dataSettings find the data of a Patchbay that was started with the same flags and variables.
type dataSettings struct{ dir, agentDB, database string }

func (s *dataSettings) flags() []cli.Flag {
	s.dir = usualDataDir()
	return []cli.Flag{
		text("data-dir", &s.dir, "the data is in `DIR`", "DATA_DIR"),
		text("agent-db", &s.agentDB, "the credentials' `FILE`, if not gateway.db in the data folder", "AGENT_DB"),
		text("database", &s.database, "the gateway's SQLite `FILE` or PostgreSQL URL; it wins over --agent-db"),
	}
}

func (s *dataSettings) inPostgres() bool {
	return strings.Contains(s.database, "://") || strings.Contains(s.database, "=")
}

func (s *dataSettings) folder() app.DataFolder {
	if s.inPostgres() {
		return app.DataFolder{Dir: s.dir}
	}
	return app.DataFolder{Dir: s.dir, Database: cmp.Or(s.database, s.agentDB)}
}

// usualDataDir is that of up and agent, unless only that of serve exists.
func usualDataDir() string {
	base, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	own, ofServe := filepath.Join(base, "patchbay"), filepath.Join(base, "liveagent")
	if !exists(own) && exists(filepath.Join(ofServe, "gateway.db")) {
		return ofServe
	}
	return own
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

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
			case settings.inPostgres():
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
