package app

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/patchbay/patchbay/adapters/httpapi"
	"github.com/patchbay/patchbay/adapters/tunnelproxy"
	"github.com/patchbay/patchbay/domain/credentials"
)

// GatewayConfig configures a gateway. Start from DefaultGatewayConfig.
type GatewayConfig struct {
	// Token admits browsers, API calls and, as AgentTokens allows, agents.
	Token string
	// AgentTokens says when an agent needs a token of its own: optional, when-issued or required.
	AgentTokens string
	// Addr is the host:port to listen on.
	Addr string
	// TLSCert and TLSKey are PEM files. Either turns TLS on; alone, it must hold both.
	TLSCert, TLSKey string
	// BasePath is the prefix under which a proxy publishes the gateway.
	BasePath string
	// TrustedProxies lists the addresses and ranges whose X-Forwarded-For, -Host and -Prefix are believed.
	TrustedProxies string
	// TunnelAddr is a second host:port, on which tunnels are served at "/".
	TunnelAddr string
	// TunnelOrigin is the public address of TunnelAddr, or a wildcard such as https://*.preview.example.com.
	TunnelOrigin string
	// MetricsToken opens /metrics and nothing else.
	MetricsToken string
	ImageProxy   bool
	// WebDir holds a built web UI to serve in place of Patchbay's own.
	WebDir string

	// Database is the credentials' file. The journal is kept beside it.
	Database string
	// PostgresURL, if set, is where credentials and the journal are kept instead. Database's folder then holds only uploads.
	PostgresURL string
	// NATSURL joins the gateways that share PostgresURL.
	NATSURL string
	// SyncJournal makes chat survive a power cut, at the cost of a disk sync for each commit.
	SyncJournal bool

	MaxBrowsers, MaxAgents, MaxTerminals int
	MaxAgentMessageBytes                 int
	// WriteQueueSize is how far a viewer may fall behind, in units of 16 KiB.
	WriteQueueSize int

	RequestTimeout   time.Duration
	AgentHeartbeat   time.Duration
	BrowserHeartbeat time.Duration
	BrowserGrace     time.Duration
	WriteTimeout     time.Duration

	ChatPrepareTimeout  time.Duration
	ChatDeliveryTimeout time.Duration
	// A run has the sum of these two to start.
	ChatStartTimeout, ChatRenderStartTimeout time.Duration

	// DefaultAgent is the id or name of the agent that a session key means if it names none.
	DefaultAgent string
	// JSONThrottle is the least time between deltas on the JSON link; 0 sends each token.
	JSONThrottle time.Duration
	// JSONErrorGrace is how long an error that the agent may disprove waits to end its run there.
	JSONErrorGrace time.Duration
	JSONTickPeriod time.Duration
	// JSONMaxBufferedBytes is what may wait for one of its clients before that counts as slow.
	JSONMaxBufferedBytes int
	// Version is what its clients are told.
	Version string

	// localToken admits the agent that Up runs. It never leaves the process.
	localToken string
}

// DefaultGatewayConfig has the limits of the LiveAgent gateway and, for the JSON link, of OpenClaw. Token, Addr and Database are left to the caller.
func DefaultGatewayConfig() GatewayConfig {
	return GatewayConfig{
		AgentTokens:    "optional",
		TrustedProxies: "127.0.0.0/8,::1",
		ImageProxy:     true,

		MaxBrowsers:          128,
		MaxAgents:            256,
		MaxTerminals:         512,
		MaxAgentMessageBytes: 64 << 20,
		WriteQueueSize:       512,

		RequestTimeout:   2 * time.Minute,
		AgentHeartbeat:   30 * time.Second,
		BrowserHeartbeat: 15 * time.Second,
		BrowserGrace:     5 * time.Second,
		WriteTimeout:     10 * time.Second,

		ChatPrepareTimeout:     2 * time.Second,
		ChatDeliveryTimeout:    5 * time.Second,
		ChatStartTimeout:       5 * time.Second,
		ChatRenderStartTimeout: 10 * time.Second,

		JSONThrottle:         150 * time.Millisecond,
		JSONErrorGrace:       15 * time.Second,
		JSONTickPeriod:       30 * time.Second,
		JSONMaxBufferedBytes: 50 << 20,
	}
}

// CheckAgentTokens says what is wrong with a value for GatewayConfig.AgentTokens.
func CheckAgentTokens(value string) error {
	_, err := credentials.ParseAgentPolicy(value)
	return err
}

// CheckBasePath says what is wrong with a value for GatewayConfig.BasePath.
func CheckBasePath(value string) error {
	_, err := httpapi.ParseBasePath(value)
	return err
}

// CheckTrustedProxies says what is wrong with a value for GatewayConfig.TrustedProxies.
func CheckTrustedProxies(value string) error {
	_, err := httpapi.ParseTrustedProxies(value)
	return err
}

// CheckTunnelOrigin says what is wrong with a value for GatewayConfig.TunnelOrigin.
func CheckTunnelOrigin(value string) error { return tunnelproxy.CheckOrigin(value) }

// journalPath is gateway.journal.db for gateway.db.
func (cfg GatewayConfig) journalPath() string {
	return strings.TrimSuffix(cfg.Database, filepath.Ext(cfg.Database)) + ".journal.db"
}
