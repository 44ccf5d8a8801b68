package gatewaytest

import (
	"net/http"
	"testing"

	"github.com/patchbay/patchbay/app"
)

func TestImageProxyIsGuardedAndCanBeSwitchedOff(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Get("/image-proxy?url="+g.URL("http", "/healthz")).Says(http.StatusBadRequest, "image URL is not allowed: not a public address")

	g = startGateway(t, withConfig(func(c *app.GatewayConfig) { c.ImageProxy = false }))
	g.Get("/image-proxy?url="+g.URL("http", "/healthz")).Fails(http.StatusNotFound, "the image proxy is switched off")
}
