package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

// clusterSettings are checked after parsing, since a flag's own check would print a URL with its password.
type clusterSettings struct{ database string }

func (s *clusterSettings) flags(g *app.GatewayConfig) []cli.Flag {
	return []cli.Flag{
		text("database", &s.database, "keep everything in PostgreSQL at this postgres:// `URL`, or in this SQLite file; it wins over --agent-db"),
		text("nats", &g.NATSURL, "join the other gateways on that database through the NATS servers at these `URLS`"),
	}
}

func (s *clusterSettings) apply(g *app.GatewayConfig) (err error) {
	if namesPostgres(s.database) {
		g.Database = ""
		g.PostgresURL, err = postgresURL(s.database)
	} else {
		g.Database = cmp.Or(s.database, g.Database)
	}
	return err
}

// namesPostgres also holds for a mistyped URL or a keyword string, which must not become a file's name with a password in it.
func namesPostgres(database string) bool {
	return strings.Contains(database, "://") || strings.Contains(database, "=")
}

func postgresURL(given string) (string, error) {
	scheme, rest, _ := strings.Cut(given, "://")
	if scheme = strings.ToLower(scheme); scheme != "postgres" && scheme != "postgresql" {
		return "", errors.New("--database needs a URL such as postgres://user:password@host/name")
	}
	return scheme + "://" + rest, nil
}

func copyCommand() *cli.Command {
	var common commonSettings
	var gateway app.GatewayConfig
	var target string
	return &cli.Command{
		Name:  "copy-store",
		Usage: "copy a stopped gateway's agents, tokens, devices and journal into an empty PostgreSQL database",
		Flags: []cli.Flag{
			common.dataDirFlag("liveagent", "DATA_DIR"),
			text("agent-db", &gateway.Database, "the credentials' `FILE`, if not gateway.db in the data folder", "AGENT_DB"),
			text("database", &target, "the postgres:// `URL` to copy to"),
		},
		Action: func(ctx context.Context, c *cli.Command) (err error) {
			if c.Args().Present() {
				return errors.New("copy-store takes only flags; give the folder with --data-dir and the URL with --database")
			}
			if gateway.PostgresURL, err = postgresURL(target); err != nil {
				return err
			}
			gateway.Database = cmp.Or(gateway.Database, filepath.Join(common.dataDir, "gateway.db"))
			return app.CopyToPostgres(ctx, gateway, common.logger(c), c.Root().Writer)
		},
	}
}
