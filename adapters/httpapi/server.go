// Package httpapi is the gateway's HTTP surface: health, the API, the web UI,
// and the paths of links, tunnels and the image proxy.
package httpapi

import (
	"context"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"github.com/patchbay/patchbay/adapters/internal/throttle"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
)

// Parts is what the routes are made of.
type Parts struct {
	Directory interface {
		AdmitViewer(ctx context.Context, secret string, end func()) (grant credentials.Grant, release func(), err error)
		CheckAgent(ctx context.Context, agent agents.ID, token string) error
		Tokens(ctx context.Context) ([]credentials.Token, error)
		AddToken(ctx context.Context, maker credentials.Grant, wanted credentials.Token) (token credentials.Token, secret string, err error)
		RevokeToken(ctx context.Context, id string) (ended int, err error)
		Registrations(ctx context.Context) ([]credentials.Registration, error)
		IssueToken(ctx context.Context, agent agents.ID, name *string) (token string, disconnected bool, err error)
		Rename(ctx context.Context, agent agents.ID, name string) error
		Delete(ctx context.Context, agent agents.ID) (disconnected bool, err error)
	}
	Presence interface {
		Status(agent agents.ID) agents.Status
		Statuses() []agents.Status
	}
	Relay interface {
		Ask(ctx context.Context, agent agents.ID, envelope []byte) (ports.Reply, error)
	}
	Shares interface {
		Resolve(ctx context.Context, token string, envelope []byte) (ports.Reply, error)
	}
	Pairing Pairing
	Push    Push
	// Ready names the parts that the gateway needs, and says why each is not working, if it is not.
	Ready map[string]func(context.Context) error

	BrowserLink, AgentLink, TerminalLink, JSONLink http.Handler
	Tunnels, Metrics                               http.Handler
	// ImageProxy is nil if it is switched off.
	ImageProxy http.Handler
	// MetricsToken opens /metrics, as an admin's token does.
	MetricsToken credentials.Hash

	// UI holds index.html and its assets.
	UI fs.FS
	// UIIsForeign means that UI is not Patchbay's own, whose content policy would break it.
	UIIsForeign bool
	// SpoolDir holds uploads on their way to an agent.
	SpoolDir string

	Usage *ports.Usage
	Log   *slog.Logger
}

type server struct {
	Parts
	signIns     *throttle.Limiter
	testPushes  *throttle.Limiter
	shareVisits *throttle.Limiter
	shareSlots  *semaphore.Weighted
	uploadSlots *semaphore.Weighted
	uploadBytes *semaphore.Weighted
}

// New returns the handler of every path. It belongs inside Proxy.Wrap.
func New(parts Parts) http.Handler {
	s := &server{
		Parts: parts, signIns: throttle.SignIns(), testPushes: throttle.New(testPushesPerSecond, testPushBurst),
		shareVisits: throttle.New(sharesPerSecond, shareBurst), shareSlots: semaphore.NewWeighted(maxSharesInFlight),
		uploadSlots: semaphore.NewWeighted(maxUploads), uploadBytes: semaphore.NewWeighted(maxAttachmentBytes),
	}
	return s.rootRouter()
}

func noSpeech(echo.Context) error {
	return echo.NewHTTPError(http.StatusNotImplemented, "Patchbay has no speech-to-text")
}

func (s *server) proxyImage(c echo.Context) error {
	if s.ImageProxy == nil {
		return echo.NewHTTPError(http.StatusNotFound, "the image proxy is switched off")
	}
	s.ImageProxy.ServeHTTP(c.Response(), c.Request())
	return nil
}

// ready needs no token, so it names the part that fails and leaves the cause to the log.
func (s *server) ready(c echo.Context) error {
	status, parts := http.StatusOK, map[string]bool{}
	for name, check := range s.Ready {
		if parts[name] = check(c.Request().Context()) == nil; !parts[name] {
			status = http.StatusServiceUnavailable
		}
	}
	return c.JSON(status, echo.Map{"ok": status == http.StatusOK, "parts": parts})
}

// answerErrors answers while the middleware around it can still be written to.
func (s *server) answerErrors(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := next(c); err != nil {
			s.writeError(err, c)
		}
		return nil
	}
}
