package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

const upAddress = "127.0.0.1:7337"

func upCommand() *cli.Command {
	var common commonSettings
	gateway, agent := app.DefaultGatewayConfig(), app.AgentConfig{Version: version(), Allow: "all"}
	gateway.Addr, gateway.ImageProxy = upAddress, false
	return &cli.Command{
		Name:      "up",
		Usage:     "run the gateway, the web UI and an agent for DIR, and print the sign-in URL",
		ArgsUsage: "[DIR...]",
		Flags:     slices.Concat(common.flags("patchbay", true), common.logFlags(), gatewayFlags(&gateway), agentFlags(&agent)),
		Action: func(ctx context.Context, c *cli.Command) (err error) {
			if err := common.resolve(); err != nil {
				return err
			}
			if err := app.CheckDataDir(common.dataDir); err != nil {
				return err
			}
			if gateway.Token = common.token; gateway.Token == "" {
				if gateway.Token, err = app.KeepToken(common.dataDir); err != nil {
					return err
				}
			}
			gateway.Database = cmp.Or(gateway.Database, filepath.Join(common.dataDir, "gateway.db"))
			agent.DataDir, agent.Roots, agent.Private = common.dataDir, roots(c), common.private()
			return app.Up(ctx, gateway, agent, common.logger(c), func(signInURL string) {
				fmt.Fprintf(c.Root().Writer, "\nPatchbay is running. Open this link to sign in:\n\n    %s\n\nTo sign a phone in with a QR code, run: patchbay pair\n\n", signInURL)
			})
		},
	}
}

func serveCommand() *cli.Command {
	var common commonSettings
	var cluster clusterSettings
	gateway := app.DefaultGatewayConfig()
	port, _ := variable("PORT").Lookup()
	gateway.Addr = ":" + cmp.Or(strings.TrimPrefix(port, ":"), "443")
	return &cli.Command{
		Name:  "serve",
		Usage: "run the gateway and the web UI, for agents on other machines",
		Flags: slices.Concat(common.flags("liveagent", true), common.logFlags(), gatewayFlags(&gateway), cluster.flags(&gateway)),
		Action: func(ctx context.Context, c *cli.Command) error {
			if c.Args().Present() {
				return errors.New("serve takes only flags; to work in a folder, use up or agent")
			}
			if common.dataDir == "" {
				// Where the LiveAgent gateway keeps it when there is no home folder.
				common.dataDir, gateway.Database = ".", cmp.Or(gateway.Database, "liveagent-gateway.db")
			}
			if err := errors.Join(common.resolve(), cluster.apply(&gateway)); err != nil {
				return err
			}
			gateway.Token = common.token
			gateway.Database = cmp.Or(gateway.Database, filepath.Join(common.dataDir, "gateway.db"))
			if err := app.CheckDataDir(filepath.Dir(gateway.Database)); err != nil {
				return err
			}
			return app.Serve(ctx, gateway, common.logger(c))
		},
	}
}

func agentCommand() *cli.Command {
	var common commonSettings
	agent := app.AgentConfig{Version: version()}
	gateway := text("gateway", &agent.GatewayURL, "the gateway's `URL`")
	return &cli.Command{
		Name:      "agent",
		Usage:     "run a headless agent for DIR that dials a gateway",
		ArgsUsage: "[DIR...]",
		Flags:     slices.Concat([]cli.Flag{gateway}, common.flags("patchbay", false), common.logFlags(), agentFlags(&agent)),
		Action: func(ctx context.Context, c *cli.Command) error {
			if err := common.resolve(); err != nil {
				return err
			}
			if err := app.CheckDataDir(common.dataDir); err != nil {
				return err
			}
			agent.Token, agent.DataDir, agent.Roots, agent.Private = common.token, common.dataDir, roots(c), common.private()
			return app.RunAgent(ctx, agent, common.logger(c))
		},
	}
}

func roots(c *cli.Command) []string {
	if c.Args().Present() {
		return c.Args().Slice()
	}
	return []string{"."}
}
