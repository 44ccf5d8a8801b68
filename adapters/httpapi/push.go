package httpapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/push"
)

const (
	testPushesPerSecond = 0.2
	testPushBurst       = 10
)

// Push is the use case of notifications.
type Push interface {
	PublicKey(ctx context.Context) (string, error)
	Check(subscription push.Subscription) (push.Subscription, error)
	Subscribe(ctx context.Context, subscription push.Subscription) error
	Unsubscribe(ctx context.Context, owner credentials.Hash, endpoint string) error
	Test(ctx context.Context, owner credentials.Hash, endpoint string) error
}

// readSubscription takes what a browser's PushSubscription.toJSON gives.
func readSubscription(c echo.Context) (push.Subscription, error) {
	var body struct {
		Endpoint       string `json:"endpoint"`
		ExpirationTime any    `json:"expirationTime"`
		Keys           struct {
			P256DH string `json:"p256dh"`
			Auth   string `json:"auth"`
		} `json:"keys"`
	}
	if err := readBody(c, maxBodyBytes, &body, badRequest(`the body must be a JSON object of "endpoint" and, to subscribe, "keys"`)); err != nil {
		return push.Subscription{}, err
	}
	return push.Subscription{Endpoint: strings.TrimSpace(body.Endpoint), P256DH: body.Keys.P256DH, Auth: body.Keys.Auth, Owner: credentials.HashOf(bearer(c))}, nil
}

func (s *server) pushKey(c echo.Context) error {
	key, err := s.Push.PublicKey(c.Request().Context())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, echo.Map{"public_key": key})
}

func (s *server) subscribePush(c echo.Context) error {
	subscription, err := readSubscription(c)
	if err != nil {
		return err
	}
	if subscription, err = s.Push.Check(subscription); err != nil {
		return badRequest(err.Error())
	}
	return confirm(c, s.Push.Subscribe(c.Request().Context(), subscription))
}

func (s *server) unsubscribePush(c echo.Context) error {
	subscription, err := readSubscription(c)
	if err != nil {
		return err
	}
	return confirm(c, s.Push.Unsubscribe(c.Request().Context(), subscription.Owner, subscription.Endpoint))
}

func (s *server) testPush(c echo.Context) error {
	if !s.testPushes.Allow(c.Request().RemoteAddr) {
		return slowDown(c, "too many test notifications; wait a few seconds")
	}
	subscription, err := readSubscription(c)
	if err != nil {
		return err
	}
	return confirm(c, s.Push.Test(c.Request().Context(), subscription.Owner, subscription.Endpoint))
}

func confirm(c echo.Context, err error) error {
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, echo.Map{"ok": true})
}
