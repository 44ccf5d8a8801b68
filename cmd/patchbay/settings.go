package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/patchbay/patchbay/app"
)

var errNoHome = errors.New("there is no home folder to keep data in: give --data-dir")

// commonSettings are those of every command.
type commonSettings struct {
	token, tokenFile string
	dataDir          string
	logLevel         slog.Level
	logJSON          bool
}

// flags keeps data in the user's configuration folder, under folder, unless told otherwise.
func (s *commonSettings) flags(folder string, isGateway bool) []cli.Flag {
	var tokenAliases, dataAliases []string
	if isGateway {
		tokenAliases, dataAliases = []string{"TOKEN"}, []string{"DATA_DIR"}
	}
	return []cli.Flag{
		text("token", &s.token, "the gateway's `TOKEN`; other users of the machine can read a command line, so prefer --token-file", tokenAliases...),
		text("token-file", &s.tokenFile, "read the token from `FILE`"),
		s.dataDirFlag(folder, dataAliases...),
	}
}

func (s *commonSettings) dataDirFlag(folder string, aliases ...string) cli.Flag {
	if base, err := os.UserConfigDir(); err == nil {
		s.dataDir = filepath.Join(base, folder)
	}
	return text("data-dir", &s.dataDir, "keep data in `DIR`", aliases...)
}

func (s *commonSettings) logFlags() []cli.Flag {
	setLevel := func(name string) error { return s.logLevel.UnmarshalText([]byte(name)) }
	return []cli.Flag{
		checked(text("log-level", new("info"), "log from this `LEVEL` up: debug, info, warn or error"), setLevel),
		toggle("log-json", &s.logJSON, "log JSON lines"),
	}
}

func (s *commonSettings) resolve() error {
	if s.dataDir == "" {
		return errNoHome
	}
	return s.readTokenFile()
}

func (s *commonSettings) readTokenFile() (err error) {
	switch {
	case s.token != "" && s.tokenFile != "":
		return errors.New("both a token and a token file are set: give only one")
	case s.tokenFile != "":
		s.token, err = app.ReadToken(s.tokenFile)
	}
	return err
}

// findToken falls back on the token that `patchbay up` keeps.
func (s *commonSettings) findToken() (err error) {
	if err := s.readTokenFile(); err != nil || s.token != "" {
		return err
	}
	if s.token, err = app.ReadToken(filepath.Join(s.dataDir, "token")); err != nil {
		return fmt.Errorf("%w; give a token with --token-file", err)
	}
	return nil
}

func (s *commonSettings) logger(c *cli.Command) *slog.Logger {
	out, options := c.Root().ErrWriter, &slog.HandlerOptions{Level: s.logLevel}
	if s.logJSON {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

func gatewayFlags(g *app.GatewayConfig) []cli.Flag {
	g.Version = version()
	return []cli.Flag{
		text("http-addr", &g.Addr, "listen on `HOST:PORT`", "HTTP_ADDR"),
		text("agent-db", &g.Database, "the credentials' `FILE`, if not gateway.db in the data folder; the journal is kept beside it", "AGENT_DB"),
		checked(text("agent-tokens", &g.AgentTokens, "`WHEN` an agent needs a token of its own: optional, when-issued or required"), app.CheckAgentTokens),
		toggle("journal-sync", &g.SyncJournal, "sync each commit, so that chat survives a power cut"),

		text("tls-cert", &g.TLSCert, "serve HTTPS with the certificate in this PEM `FILE`", "TLS_CERT"),
		text("tls-key", &g.TLSKey, "the certificate's key, in this PEM `FILE`", "TLS_KEY"),
		checked(text("base-path", &g.BasePath, "the `PREFIX` under which a proxy publishes the gateway"), app.CheckBasePath),
		checked(text("trusted-proxies", &g.TrustedProxies, "believe forwarded headers from these `ADDRESSES` and ranges, or none"), app.CheckTrustedProxies),
		text("tunnel-addr", &g.TunnelAddr, "also serve tunnels at / on this `HOST:PORT`"),
		checked(text("tunnel-origin", &g.TunnelOrigin, "the public `URL` of --tunnel-addr, or a wildcard such as https://*.preview.example.com"), app.CheckTunnelOrigin),
		text("metrics-token", &g.MetricsToken, "a `TOKEN` that opens /metrics and nothing else"),
		toggle("image-proxy", &g.ImageProxy, "fetch remote images for LiveAgent's web UI, for anyone who asks"),
		text("web-dir", &g.WebDir, "serve the web UI built into `DIR` in place of Patchbay's own"),

		count("max-browser-connections", &g.MaxBrowsers, "most browser links", "MAX_BROWSER_CONNECTIONS"),
		count("max-agent-connections", &g.MaxAgents, "most agent links", "MAX_AGENT_CONNECTIONS"),
		count("max-terminal-connections", &g.MaxTerminals, "most terminal links, of both roles", "MAX_TERMINAL_CONNECTIONS"),
		count("max-message-bytes", &g.MaxAgentMessageBytes, "largest message from an agent", "MAX_MESSAGE_BYTES", "GRPC_MAX_MESSAGE_BYTES"),
		// The old name beats the variables but not the new name, which an alias could not say.
		&cli.IntFlag{Name: "grpc-max-message-bytes", Hidden: true, Action: func(ctx context.Context, c *cli.Command, bytes int) error {
			if hasFlag(c.Root().Args().Slice(), "max-message-bytes") {
				return nil
			}
			return setIfAboveZero(&g.MaxAgentMessageBytes)(ctx, c, bytes)
		}},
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

		text("default-agent", &g.DefaultAgent, "the `AGENT`, by id or name, that a session key means if it names none"),
		count("json-max-buffered-bytes", &g.JSONMaxBufferedBytes, "what may wait for a JSON client before it counts as slow"),
		duration("json-tick-period", &g.JSONTickPeriod, "time between ticks on the JSON link"),
		delay("json-throttle", &g.JSONThrottle, "least time between deltas on the JSON link; 0 sends each token"),
		delay("json-error-grace", &g.JSONErrorGrace, "time for a run that seems lost to return before JSON clients are told that it failed"),

		// The LiveAgent gateway accepts these and does nothing with them.
		&cli.StringFlag{Name: "grpc-addr", Hidden: true},
		&cli.StringFlag{Name: "command-queue-timeout", Hidden: true},
		&cli.StringFlag{Name: "relay-buffer-seconds", Hidden: true},
	}
}

func agentFlags(a *app.AgentConfig) []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{
			Name: "engine", Destination: &a.Engines, Sources: variables("engine"),
			Usage: "offer an ACP program beyond those found on PATH, as `'NAME=COMMAND ARGS'`",
		},
		text("agent-id", &a.ID, "use this `ID`, such as the one that a token was issued for"),
		checked(text("allow", &a.Allow, "let browsers use these `FEATURES`: any of terminal,git,tunnels, or all, or none"), app.CheckAllow),
	}
}

// private is what an agent must not serve besides its own data: the token's
// file, and the folders in which a gateway on this machine keeps its data by default.
func (s *commonSettings) private() []string {
	base, err := os.UserConfigDir()
	if err != nil {
		return []string{s.tokenFile}
	}
	return []string{s.tokenFile, filepath.Join(base, "patchbay"), filepath.Join(base, "liveagent")}
}
