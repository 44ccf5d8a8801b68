package main

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

// commonSettings are those of every command.
type commonSettings struct {
	token, tokenFile string
	dataDir          string
	logLevel         slog.Level
}

// flags keeps data in the user's configuration folder, under folder, unless told otherwise.
func (s *commonSettings) flags(folder string, isGateway bool) []cli.Flag {
	if base, err := os.UserConfigDir(); err == nil {
		s.dataDir = filepath.Join(base, folder)
	}
	var tokenAliases, dataAliases []string
	if isGateway {
		tokenAliases, dataAliases = []string{"TOKEN"}, []string{"DATA_DIR"}
	}
	return []cli.Flag{
		text("token", &s.token, "the gateway's `TOKEN`; other users of the machine can read a command line, so prefer --token-file", tokenAliases...),
		text("token-file", &s.tokenFile, "read the token from `FILE`"),
		text("data-dir", &s.dataDir, "keep data in `DIR`", dataAliases...),
		&cli.StringFlag{
			Name: "log-level", Value: "info", Usage: "log from this `LEVEL` up: debug, info, warn or error", Sources: variables("log-level"),
			Validator: func(name string) error { return s.logLevel.UnmarshalText([]byte(name)) },
		},
	}
}

func (s *commonSettings) resolve() (err error) {
	switch {
	case s.dataDir == "":
		return errors.New("there is no home folder to keep data in: give --data-dir")
	case s.token != "" && s.tokenFile != "":
		return errors.New("both a token and a token file are set: give only one")
	case s.tokenFile != "":
		s.token, err = app.ReadToken(s.tokenFile)
	}
	return err
}

func (s *commonSettings) logger(c *cli.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(c.Root().ErrWriter, &slog.HandlerOptions{Level: s.logLevel}))
}

func gatewayFlags(g *app.GatewayConfig) []cli.Flag {
	return []cli.Flag{
		text("http-addr", &g.Addr, "listen on `HOST:PORT`", "HTTP_ADDR"),
		text("agent-db", &g.Database, "the credentials' `FILE`, if not gateway.db in the data folder; the journal is kept beside it", "AGENT_DB"),
		&cli.StringFlag{
			Name: "agent-tokens", Value: g.AgentTokens, Destination: &g.AgentTokens, Sources: variables("agent-tokens"), Validator: app.CheckAgentTokens,
			Usage: "`WHEN` an agent needs a token of its own: optional, when-issued or required",
		},
		&cli.BoolFlag{Name: "journal-sync", Destination: &g.SyncJournal, Usage: "sync each commit, so that chat survives a power cut", Sources: variables("journal-sync")},

		count("max-browser-connections", &g.MaxBrowsers, "most browser links", "MAX_BROWSER_CONNECTIONS"),
		count("max-agent-connections", &g.MaxAgents, "most agent links", "MAX_AGENT_CONNECTIONS"),
		count("max-terminal-connections", &g.MaxTerminals, "most terminal links, of both roles", "MAX_TERMINAL_CONNECTIONS"),
		count("max-message-bytes", &g.MaxAgentMessageBytes, "largest message from an agent", "MAX_MESSAGE_BYTES", "GRPC_MAX_MESSAGE_BYTES"),
		count("websocket-write-queue-size", &g.WriteQueueSize, "how far a viewer may fall behind, in units of 16 KiB", "WS_WRITE_QUEUE_SIZE"),

		duration("request-timeout", &g.RequestTimeout, "time for an agent to answer a request", "REQUEST_TIMEOUT"),
		duration("heartbeat-period", &g.AgentHeartbeat, "time between pings to an agent", "HEARTBEAT_PERIOD"),
		duration("websocket-heartbeat-period", &g.BrowserHeartbeat, "time between pings on browser and terminal links", "WS_HEARTBEAT_PERIOD"),
		duration("websocket-heartbeat-grace", &g.BrowserGrace, "silence allowed on those links beyond three periods", "WS_HEARTBEAT_GRACE"),
		duration("websocket-write-timeout", &g.WriteTimeout, "time that a write may go without progress", "WS_WRITE_TIMEOUT"),
		duration("chat-prepare-timeout", &g.ChatPrepareTimeout, "time for an agent to answer a wake-up ping", "CHAT_PREPARE_TIMEOUT"),
		duration("chat-delivery-timeout", &g.ChatDeliveryTimeout, "time for a prompt to be written to its agent", "CHAT_DELIVERY_TIMEOUT"),
		duration("chat-start-timeout", &g.ChatStartTimeout, "time after that for the run to start", "CHAT_START_TIMEOUT"),
		duration("chat-render-start-timeout", &g.ChatRenderStartTimeout, "further time for the run to start", "CHAT_RENDER_START_TIMEOUT"),
	}
}

func agentFlags(a *app.AgentConfig) []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{
			Name: "engine", Destination: &a.Engines, Sources: variables("engine"),
			Usage: "offer an ACP program beyond those found on PATH, as `'NAME=COMMAND ARGS'`",
		},
		text("agent-id", &a.ID, "use this `ID`, such as the one that a token was issued for"),
	}
}
