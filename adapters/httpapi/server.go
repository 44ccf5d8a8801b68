// Package httpapi is the gateway's HTTP surface: health, the admin API, the
// web UI, and the paths on which links are upgraded.
package httpapi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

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
	BrowserLink, AgentLink, TerminalLink http.Handler
	// UI holds index.html and its assets.
	UI    fs.FS
	Usage *ports.Usage
	Log   *slog.Logger
}

type server struct{ Parts }

var reading = []string{http.MethodGet, http.MethodHead}

// New returns the handler of every path.
func New(parts Parts) http.Handler {
	s := server{parts}
	e := echo.New()
	e.HTTPErrorHandler = s.writeError
	e.Pre(trimTrailingSlash)

	e.Match(reading, "/healthz", func(c echo.Context) error { return c.JSON(http.StatusOK, echo.Map{"ok": true}) })
	e.GET("/ws/v2", echo.WrapHandler(parts.BrowserLink))
	e.GET("/ws/v2/agent", echo.WrapHandler(parts.AgentLink))
	e.GET("/ws/v2/terminal", echo.WrapHandler(parts.TerminalLink))

	// The API has a router of its own, so that its unknown paths and methods do not fall to the UI.
	api := echo.New()
	api.HTTPErrorHandler = s.writeError
	api.Pre(s.guardAPI)
	api.Match(reading, "/api/status", s.status)
	api.Match(reading, "/api/agents", s.listAgents)
	api.POST("/api/agents/:id/token", s.issueToken)
	api.PATCH("/api/agents/:id", s.renameAgent)
	api.DELETE("/api/agents/:id", s.deleteAgent)
	e.Any("/api/*", echo.WrapHandler(api))

	e.Match(reading, "/*", s.static)
	return e
}

// trimTrailingSlash treats "/api/agents/" as "/api/agents".
func trimTrailingSlash(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if u := c.Request().URL; len(u.Path) > 1 && u.Path != "/api/" {
			u.Path, u.RawPath = strings.TrimSuffix(u.Path, "/"), strings.TrimSuffix(u.RawPath, "/")
		}
		return next(c)
	}
}

// guardAPI runs before routing, so that a caller without the token learns nothing of the routes.
func (s server) guardAPI(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		scheme, token, _ := strings.Cut(strings.TrimSpace(c.Request().Header.Get(echo.HeaderAuthorization)), " ")
		if !strings.EqualFold(scheme, "Bearer") || !s.Directory.IsGatewayToken(token) {
			return credentials.ErrUnauthorized
		}
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		return next(c)
	}
}

var statusOf = map[error]int{
	credentials.ErrUnauthorized: http.StatusUnauthorized,
	credentials.ErrUnknownAgent: http.StatusNotFound,
	credentials.ErrIDFormat:     http.StatusBadRequest,
	credentials.ErrNameTooLong:  http.StatusBadRequest,
}

// writeError is the one place where errors become responses. It hides and logs the unexpected.
func (s server) writeError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	status, text := http.StatusInternalServerError, "the gateway could not do that; its log has the cause"
	for known, code := range statusOf {
		if errors.Is(err, known) {
			status, text = code, known.Error()
		}
	}
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
		status, text = refusal.Code, fmt.Sprint(refusal.Message)
	}
	if status >= http.StatusInternalServerError {
		s.Log.Error("request failed", "method", c.Request().Method, "route", c.Path(), "error", err)
	}
	_ = c.JSON(status, echo.Map{"error": text})
}
