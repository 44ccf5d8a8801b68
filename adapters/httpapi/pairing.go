package httpapi

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/credentials"
)

const pairPath = "/api/public/pair"

// Pairing is the use case that turns one-time codes into devices' tokens.
type Pairing interface {
	OfferPairing(ctx context.Context, maker credentials.Grant, wanted credentials.Token) (code string, expiresAt time.Time, err error)
	Pair(ctx context.Context, code, name string) (token credentials.Token, secret string, err error)
	Unpair(ctx context.Context, tokenID string) (bool, error)
}

func (s *server) offerPairing(c echo.Context) error {
	wanted, err := readTokenTerms(c)
	if err != nil {
		return err
	}
	code, expiresAt, err := s.Pairing.OfferPairing(c.Request().Context(), grantOf(c), wanted)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, echo.Map{"code": code, "expires_at": expiresAt.UTC()})
}

func (s *server) pair(c echo.Context) error {
	// A code is shorter than a token, so a right guess is throttled like a wrong one.
	if !s.signIns.Allow(c.Request().RemoteAddr) {
		return slowDown(c, "too many failed sign-ins")
	}
	var body struct {
		Code string `json:"code"`
		Name string `json:"name"`
	}
	if err := readBody(c, maxBodyBytes, &body, badRequest(`the body must be a JSON object of "code" and, optionally, "name"`)); err != nil {
		return err
	}
	token, secret, err := s.Pairing.Pair(c.Request().Context(), body.Code, body.Name)
	if errors.Is(err, credentials.ErrUnknownCode) {
		s.Usage.FailedSignIns.Add(1)
		s.Log.Info("pairing refused", "remote", c.Request().RemoteAddr)
	}
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, entryOf(token, secret))
}

func (s *server) unpair(c echo.Context) error {
	revoked, err := s.Pairing.Unpair(c.Request().Context(), grantOf(c).TokenID)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, echo.Map{"revoked": revoked})
}
