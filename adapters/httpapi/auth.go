package httpapi

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

// access is the rule of a route. The zero value admits nobody.
type access struct {
	// open routes need no token, or take one in their first frame.
	open  bool
	scope credentials.Scopes
	// agent returns the agent that a request names, which the token must reach.
	agent func(echo.Context) string
	// gatewayWide routes refuse a token that is limited to some agents.
	gatewayWide bool
}

var (
	anyone    = access{open: true}
	reader    = access{scope: credentials.Read}
	uploader  = access{scope: credentials.Write, agent: func(c echo.Context) string { return c.QueryParam("agent_id") }}
	admin     = access{scope: credentials.Admin}
	fullAdmin = access{scope: credentials.Admin, gatewayWide: true}
	// A path that cannot be read is refused by its handler.
	agentAdmin = access{scope: credentials.Admin, agent: func(c echo.Context) string {
		id, _ := pathParam(c, "id")
		return id
	}}
)

var (
	errNoRule      = echo.NewHTTPError(http.StatusForbidden, "this route has no access rule")
	errGatewayWide = echo.NewHTTPError(http.StatusForbidden, "this needs a token that is not limited to some agents")
)

const grantKey = "grant"

// grantOf allows nothing before signIn has run.
func grantOf(c echo.Context) credentials.Grant {
	grant, _ := c.Get(grantKey).(credentials.Grant)
	return grant
}

func (a access) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := a.check(c); err != nil {
			return err
		}
		return next(c)
	}
}

func (a access) check(c echo.Context) error {
	var agent agents.ID
	if a.agent != nil {
		agent = agents.ID(strings.TrimSpace(a.agent(c)))
	}
	switch grant := grantOf(c); {
	case a.open:
		return nil
	case a.scope == 0:
		return errNoRule
	case a.gatewayWide && grant.Limited():
		return errGatewayWide
	default:
		return grant.Check(a.scope, agent)
	}
}

// guardAPI runs before routing, so that a caller without a token learns nothing of the routes.
func (s *server) guardAPI(next echo.HandlerFunc) echo.HandlerFunc {
	guarded := s.signIn(next)
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		// This is the path that the router will go by.
		if path := echo.GetPath(c.Request()); path == pairPath || path == admissionPath || path == sharesPath || strings.HasPrefix(path, sharesPath+"/") {
			return next(c)
		}
		return guarded(c)
	}
}

func (s *server) metrics(c echo.Context) error {
	show := echo.WrapHandler(s.Metrics)
	if s.MetricsToken.Matches(credentials.HashOf(bearer(c))) {
		return show(c)
	}
	return s.signIn(fullAdmin.guard(show))(c)
}

func bearer(c echo.Context) string {
	scheme, token, _ := strings.Cut(strings.TrimSpace(c.Request().Header.Get(echo.HeaderAuthorization)), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}

// signIn finds the request's grant. Revoking the token cancels the request.
func (s *server) signIn(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		grant, release, err := s.Directory.AdmitViewer(ctx, bearer(c), func() { cancel(credentials.ErrUnauthorized) })
		if errors.Is(err, credentials.ErrUnauthorized) {
			if s.Usage.FailedSignIns.Add(1); !s.signIns.Allow(r.RemoteAddr) {
				return slowDown(c, "too many failed sign-ins")
			}
			s.Log.Info("sign-in refused", "remote", r.RemoteAddr)
		}
		if err != nil {
			return err
		}
		defer release()
		c.Set(grantKey, grant)
		c.SetRequest(r.WithContext(ctx))
		if err = next(c); err != nil && errors.Is(context.Cause(ctx), credentials.ErrUnauthorized) {
			return credentials.ErrUnauthorized
		}
		return err
	}
}

func slowDown(c echo.Context, text string) error {
	c.Response().Header().Set(echo.HeaderRetryAfter, "1")
	return echo.NewHTTPError(http.StatusTooManyRequests, text)
}
