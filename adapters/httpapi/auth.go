package httpapi

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/credentials"
)

// guardAPI runs before routing, so that a caller without the token learns nothing of the routes.
func (s *server) guardAPI(next echo.HandlerFunc) echo.HandlerFunc {
	guarded := s.requireToken("")(next)
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		// This is the path that the router will go by.
		if path := echo.GetPath(c.Request()); path == sharesPath || strings.HasPrefix(path, sharesPath+"/") {
			return next(c)
		}
		return guarded(c)
	}
}

// requireToken admits the gateway token, and also the one with this hash.
func (s *server) requireToken(also credentials.Hash) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			scheme, token, _ := strings.Cut(strings.TrimSpace(c.Request().Header.Get(echo.HeaderAuthorization)), " ")
			if strings.EqualFold(scheme, "Bearer") && (s.Directory.IsGatewayToken(token) || also.Matches(credentials.HashOf(token))) {
				return next(c)
			}
			if s.Usage.FailedSignIns.Add(1); !s.signIns.Allow(c.Request().RemoteAddr) {
				return slowDown(c, "too many failed sign-ins")
			}
			s.Log.Info("sign-in refused", "remote", c.Request().RemoteAddr)
			return credentials.ErrUnauthorized
		}
	}
}

func slowDown(c echo.Context, text string) error {
	c.Response().Header().Set(echo.HeaderRetryAfter, "1")
	return echo.NewHTTPError(http.StatusTooManyRequests, text)
}
