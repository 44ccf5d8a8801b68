package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/adapters/internal/bounded"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/push"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

// knownErrors is matched in order.
var knownErrors = []struct {
	err    error
	status int
}{
	{credentials.ErrUnauthorized, http.StatusUnauthorized},
	{credentials.ErrOutOfReach, http.StatusForbidden},
	{credentials.ErrUnknownAgent, http.StatusNotFound},
	{credentials.ErrUnknownToken, http.StatusNotFound},
	{credentials.ErrUnknownCode, http.StatusNotFound},
	{push.ErrUnknown, http.StatusNotFound},
	{push.ErrGone, http.StatusGone},
	{credentials.ErrIDFormat, http.StatusBadRequest},
	{credentials.ErrNameTooLong, http.StatusBadRequest},
	{agents.ErrLeft, http.StatusGatewayTimeout},
	{agents.ErrTimeout, http.StatusGatewayTimeout},
	{agents.ErrOffline, http.StatusServiceUnavailable},
	{agents.ErrBacklog, http.StatusServiceUnavailable},
	{agents.ErrSearchesBusy, http.StatusTooManyRequests},
	{context.Canceled, http.StatusServiceUnavailable},
}

var errWrongReply = echo.NewHTTPError(http.StatusBadGateway, "unexpected agent response")

// writeError is the one place where errors become responses. It hides and logs the unexpected.
func (s *server) writeError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	status, text := describe(err)
	if status == http.StatusInternalServerError {
		// The route, not the path, which may hold a share token.
		s.Log.Error("request failed", "method", c.Request().Method, "route", c.Path(), "error", err)
	}
	_ = c.JSON(status, echo.Map{"error": text})
}

func describe(err error) (status int, text string) {
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
		return refusal.Code, fmt.Sprint(refusal.Message)
	}
	if missing, ok := errors.AsType[credentials.MissingScope](err); ok {
		return http.StatusForbidden, missing.Error()
	}
	if invalid, ok := errors.AsType[credentials.InvalidToken](err); ok {
		return http.StatusBadRequest, invalid.Error()
	}
	if failure, ok := errors.AsType[push.Failure](err); ok {
		return http.StatusBadGateway, failure.Error()
	}
	for _, known := range knownErrors {
		if errors.Is(err, known.err) {
			return known.status, known.err.Error()
		}
	}
	return http.StatusInternalServerError, "the gateway could not do that; its log has the cause"
}

func badRequest(text string) error { return echo.NewHTTPError(http.StatusBadRequest, text) }
func tooLarge(text string) error   { return echo.NewHTTPError(http.StatusRequestEntityTooLarge, text) }

// expect takes the wanted arm out of an agent's reply, or turns the agent's error into a response.
func expect[T any](arm func(*pb.AgentEnvelope) *T, reply ports.Reply, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	envelope := new(pb.AgentEnvelope)
	if bounded.Unmarshal(reply.Envelope, envelope) != nil {
		return nil, errWrongReply
	}
	if refusal := envelope.GetError(); refusal != nil {
		switch status := int(refusal.Code); status {
		case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusConflict:
			return nil, echo.NewHTTPError(status, refusal.Message)
		}
		return nil, echo.NewHTTPError(http.StatusBadGateway, refusal.Message)
	}
	if wanted := arm(envelope); wanted != nil {
		return wanted, nil
	}
	return nil, errWrongReply
}
