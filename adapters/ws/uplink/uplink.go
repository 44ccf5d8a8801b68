// Package uplink is the agent's end of /ws/v2/agent. It dials the gateway for
// as long as it runs, hands commands and requests to the use cases, and sends
// what they report. It keeps nothing from one connection to the next.
package uplink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/gorilla/websocket"
)

const (
	minRedial = 250 * time.Millisecond
	maxRedial = 5 * time.Second
	// A link that lasted this long was sound, so the backoff starts over.
	soundAfter = 30 * time.Second
	// Two processes with one id would otherwise evict each other without pause.
	replacedRedial = time.Minute

	closeRevoked  = 4403
	closeReplaced = 4409
)

// Config says where to dial and as whom.
type Config struct {
	// URL is from ParseURL.
	URL     string
	Token   string
	AgentID string
	Version string
}

// Link is an agent's link to its gateway.
type Link struct {
	config   Config
	agent    Agent
	log      *slog.Logger
	workerID string
}

// New returns a link that is not dialled yet.
func New(config Config, agent Agent, log *slog.Logger) *Link {
	return &Link{config: config, agent: agent, log: log.With("agent_id", config.AgentID), workerID: "patchbay-" + uuid.NewString()}
}

// ParseURL turns a gateway's address, as a user gives it, into the link's URL.
func ParseURL(gateway string) (string, error) {
	schemes := map[string]string{"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}
	parsed, err := url.Parse(strings.TrimSpace(gateway))
	// The value is not repeated: a sign-in URL holds the token.
	if err != nil || schemes[parsed.Scheme] == "" || parsed.Hostname() == "" || parsed.User != nil {
		return "", errors.New("the gateway's URL must look like https://host or http://host:port/path, without a user name")
	}
	const path = "/ws/v2/agent"
	base := strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), path)
	return (&url.URL{Scheme: schemes[parsed.Scheme], Host: parsed.Host, Path: base + path}).String(), nil
}

// Run keeps the link up until ctx ends.
func (l *Link) Run(ctx context.Context) {
	var delays backoff
	lastFailure := ""
	for {
		began := time.Now()
		c, err := l.dial(ctx)
		if err == nil {
			l.log.Info("connected to the gateway", "url", l.config.URL)
			lastFailure, err = "", c.serve(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		// A gateway that stays away is logged once, not at every attempt.
		if failure := explain(err); failure.message != lastFailure {
			l.log.Log(ctx, failure.level, failure.message, "url", l.config.URL, "reason", err)
			lastFailure = failure.message
		}
		select {
		case <-time.After(delays.next(time.Since(began), closeCode(err) == closeReplaced)):
		case <-ctx.Done():
			return
		}
	}
}

type backoff struct{ ceiling time.Duration }

// next returns a wait in the upper half of a ceiling that doubles, so that
// agents that lost one gateway do not all return at once.
func (b *backoff) next(lasted time.Duration, replaced bool) time.Duration {
	if lasted >= soundAfter {
		b.ceiling = 0
	}
	b.ceiling = min(max(2*b.ceiling, minRedial), maxRedial)
	ceiling := b.ceiling
	if replaced {
		ceiling = replacedRedial
	}
	return ceiling/2 + rand.N(ceiling/2)
}

// refusedError is a hello that the gateway turned down.
type refusedError struct{ message string }

func (e refusedError) Error() string { return fmt.Sprintf("the gateway said %.200q", e.message) }

type explanation struct {
	level   slog.Level
	message string
}

func explain(err error) explanation {
	switch _, refused := errors.AsType[refusedError](err); {
	case refused:
		return explanation{slog.LevelError, "the gateway refused this agent; give --token the gateway's token or one issued for this agent id, " +
			"or give --agent-id the id that the token was issued for"}
	case closeCode(err) == closeRevoked:
		return explanation{slog.LevelError, "this agent's token was rotated or deleted; restart the agent with a new --token"}
	case closeCode(err) == closeReplaced:
		return explanation{slog.LevelError, "another process connected with this agent id; stop it, or give each its own --data-dir and --agent-id; retrying within a minute"}
	}
	return explanation{slog.LevelWarn, "no link to the gateway; retrying"}
}

func closeCode(err error) int {
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		return closed.Code
	}
	return 0
}
