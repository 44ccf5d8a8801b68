package httpapi

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

const admissionPath = "/api/admission"

// admission says what an agent's hello would be told, without evicting the agent. A no counts as a failed sign-in.
func (s *server) admission(c echo.Context) error {
	agent, err := agents.ParseID(c.QueryParam("agent_id"))
	if err != nil {
		return badRequest(err.Error())
	}
	if bearer(c) == "" {
		return badRequest("give the token to try as the bearer")
	}
	err = s.Directory.CheckAgent(c.Request().Context(), agent, bearer(c))
	if errors.Is(err, credentials.ErrUnauthorized) {
		if s.Usage.FailedSignIns.Add(1); !s.signIns.Allow(c.Request().RemoteAddr) {
			return slowDown(c, "too many failed sign-ins")
		}
	} else if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, echo.Map{"admitted": err == nil})
}
