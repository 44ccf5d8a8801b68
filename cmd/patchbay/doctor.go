package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

// listeningFlags find the gateway that was started on this machine with the same flags and variables.
func listeningFlags(g *app.GatewayConfig) []cli.Flag {
	g.Addr = upAddress
	if port, isSet := variable("PORT").Lookup(); isSet {
		g.Addr = ":" + strings.TrimPrefix(port, ":")
	}
	return []cli.Flag{
		text("http-addr", &g.Addr, "the gateway on this machine listens on `HOST:PORT`", "HTTP_ADDR"),
		text("tls-cert", &g.TLSCert, "it serves HTTPS, with this `FILE`", "TLS_CERT"),
		text("tls-key", &g.TLSKey, "the same, by its key's `FILE`", "TLS_KEY"),
	}
}

func healthCommand() *cli.Command {
	var gateway app.GatewayConfig
	return &cli.Command{
		Name:  "health",
		Usage: "exit 0 if the gateway on this machine is ready, and 1 if not",
		Flags: listeningFlags(&gateway),
		Action: func(ctx context.Context, c *cli.Command) error {
			if c.Args().Present() {
				return errors.New("health takes only flags; for a gateway elsewhere, use patchbay doctor --gateway URL")
			}
			if err := app.CheckHealth(ctx, gateway); err != nil {
				return err
			}
			_, err := fmt.Fprintln(c.Root().Writer, "ready")
			return err
		},
	}
}

func doctorCommand() *cli.Command {
	var (
		common commonSettings
		data   dataSettings
		local  app.GatewayConfig
	)
	doctor := app.DoctorConfig{Version: version()}
	return &cli.Command{
		Name:        "doctor",
		Usage:       "check the data folder, gateway, token, proxy and engines, and say what to fix",
		Description: "Run it as the user, and with the settings, of the Patchbay to check. It starts each engine, but sends no prompt.",
		Flags: slices.Concat([]cli.Flag{
			text("gateway", &doctor.GatewayURL, "the gateway's `URL`, if it is not on this machine; give the public one to check a proxy"),
			text("token", &common.token, "the `TOKEN` to try, if not the one that up keeps", "TOKEN"),
			text("token-file", &common.tokenFile, "read the token from `FILE`"),
			text("agent-id", &doctor.AgentID, "try the token for the agent with this `ID`"),
			checked(text("allow", &doctor.Allow, "the agent's `FEATURES`; with terminal, also try the commands that were added in the web UI"), app.CheckAllow),
			&cli.StringSliceFlag{Name: "engine", Destination: &doctor.Engines, Sources: variables("engine"), Usage: "also try this ACP program, as `'NAME=COMMAND ARGS'`"},
		}, data.flags(), listeningFlags(&local)),
		Action: func(ctx context.Context, c *cli.Command) (err error) {
			if c.Args().Present() {
				return errors.New("doctor takes only flags; give a gateway's URL with --gateway")
			}
			doctor.Data, doctor.InPostgres = data.folder(), namesPostgres(data.database)
			if common.dataDir = doctor.Data.Dir; common.dataDir == "" {
				return errNoHome
			}
			if doctor.TokenErr = common.findToken(); doctor.TokenErr == nil {
				doctor.Token = common.token
			}
			if doctor.GatewayURL == "" {
				if doctor.GatewayURL, err = local.LocalURL(); err != nil {
					return err
				}
			}
			return app.Doctor(ctx, doctor, c.Root().Writer)
		},
	}
}
