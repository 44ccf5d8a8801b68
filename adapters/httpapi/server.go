// Package httpapi is the gateway's HTTP surface: health, the API, the web UI,
// and the paths of links, tunnels and the image proxy.
package httpapi

import (
	"context"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/klauspost/compress/gzhttp"
	"golang.org/x/sync/semaphore"

	"github.com/patchbay/patchbay/adapters/internal/throttle"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
)

// Parts is what the routes are made of.
type Parts struct {
	Directory interface {
		IsGatewayToken(token string) bool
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
	// Ready names the parts that the gateway needs, and says why each is not working, if it is not.
	Ready map[string]func(context.Context) error

	BrowserLink, AgentLink, TerminalLink http.Handler
	Tunnels, Metrics                     http.Handler
	// ImageProxy is nil if it is switched off.
	ImageProxy http.Handler
	// MetricsToken opens /metrics, as the gateway token does.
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
	shareVisits *throttle.Limiter
	shareSlots  *semaphore.Weighted
	uploadSlots *semaphore.Weighted
	uploadBytes *semaphore.Weighted
}

var reading = []string{http.MethodGet, http.MethodHead}

// New returns the handler of every path. It belongs inside Proxy.Wrap.
func New(parts Parts) http.Handler {
	s := &server{
		Parts: parts, signIns: throttle.SignIns(),
		shareVisits: throttle.New(sharesPerSecond, shareBurst), shareSlots: semaphore.NewWeighted(maxSharesInFlight),
		uploadSlots: semaphore.NewWeighted(maxUploads), uploadBytes: semaphore.NewWeighted(maxAttachmentBytes),
	}
	e := s.newRouter()
	e.Pre(stripPrefix, s.divertTunnels)
	get := func(path string, handler echo.HandlerFunc, middleware ...echo.MiddlewareFunc) {
		e.Match(reading, path, handler, middleware...)
		e.Match(reading, path+"/", handler, middleware...)
	}
	get("/healthz", func(c echo.Context) error { return c.JSON(http.StatusOK, echo.Map{"ok": true}) })
	get("/readyz", s.ready)
	get("/metrics", echo.WrapHandler(parts.Metrics), s.requireToken(parts.MetricsToken))
	get("/ws/v2", echo.WrapHandler(parts.BrowserLink))
	get("/ws/v2/agent", echo.WrapHandler(parts.AgentLink))
	get("/ws/v2/terminal", echo.WrapHandler(parts.TerminalLink))
	get("/ws/v2/stt", noSpeech)
	get("/image-proxy", s.proxyImage)
	e.Any("/api/*", echo.WrapHandler(s.apiRouter()))
	e.Any("/*", s.static, echo.WrapMiddleware(func(next http.Handler) http.Handler { return gzhttp.GzipHandler(next) }), s.answerErrors)
	return e
}

func (s *server) newRouter() *echo.Echo {
	e := echo.New()
	e.HTTPErrorHandler = s.writeError
	return e
}

// apiRouter is apart from the rest, so that the API's unknown paths and methods do not fall to the UI.
func (s *server) apiRouter() *echo.Echo {
	api := s.newRouter()
	api.Pre(trimTrailingSlash, s.guardAPI)
	api.Match(reading, "/api/status", s.status)
	api.Match(reading, "/api/agents", s.listAgents)
	api.POST("/api/agents/:id/token", s.issueToken)
	api.PATCH("/api/agents/:id", s.renameAgent)
	api.DELETE("/api/agents/:id", s.deleteAgent)
	api.POST("/api/files/import", s.importFiles)
	api.POST("/api/files/import-directory", s.importDirectory)
	api.Match(reading, sharesPath, s.resolveShare)
	api.Match(reading, sharesPath+"/:token", s.resolveShare)
	api.Match(reading, "/api/v2/stt/settings", func(c echo.Context) error { return c.JSONBlob(http.StatusOK, []byte(agents.SpeechOff)) })
	api.PUT("/api/v2/stt/settings", noSpeech)
	api.POST("/api/v2/stt/settings/test", noSpeech)
	return api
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
