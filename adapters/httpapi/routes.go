package httpapi

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/agents"
)

type route struct {
	method, path string
	access       access
	handle       echo.HandlerFunc
}

// rootRoutes check their own credentials, if they need any.
func (s *server) rootRoutes() []route {
	return []route{
		{http.MethodGet, "/healthz", anyone, func(c echo.Context) error { return c.JSON(http.StatusOK, echo.Map{"ok": true}) }},
		{http.MethodGet, "/readyz", anyone, s.ready},
		{http.MethodGet, "/metrics", anyone, s.metrics},
		{http.MethodGet, "/ws/v2", anyone, echo.WrapHandler(s.BrowserLink)},
		{http.MethodGet, "/ws/v2/agent", anyone, echo.WrapHandler(s.AgentLink)},
		{http.MethodGet, "/ws/v2/terminal", anyone, echo.WrapHandler(s.TerminalLink)},
		{http.MethodGet, "/ws/v2/stt", anyone, noSpeech},
		{http.MethodGet, jsonLinkPath, anyone, echo.WrapHandler(s.JSONLink)},
		{http.MethodGet, "/image-proxy", anyone, s.proxyImage},
	}
}

func (s *server) apiRoutes() []route {
	return []route{
		{http.MethodGet, "/api/status", reader, s.status},
		{http.MethodGet, admissionPath, anyone, s.admission},
		{http.MethodGet, "/api/agents", admin, s.listAgents},
		{http.MethodPost, "/api/agents/:id/token", agentAdmin, s.issueToken},
		{http.MethodPatch, "/api/agents/:id", agentAdmin, s.renameAgent},
		{http.MethodDelete, "/api/agents/:id", agentAdmin, s.deleteAgent},
		{http.MethodGet, "/api/tokens", fullAdmin, s.listTokens},
		{http.MethodPost, "/api/tokens", fullAdmin, s.addToken},
		{http.MethodDelete, "/api/tokens/:id", fullAdmin, s.revokeToken},
		{http.MethodPost, "/api/pairings", fullAdmin, s.offerPairing},
		{http.MethodPost, pairPath, anyone, s.pair},
		{http.MethodDelete, "/api/device", reader, s.unpair},
		{http.MethodGet, "/api/push/key", reader, s.pushKey},
		{http.MethodPut, "/api/push/subscription", reader, s.subscribePush},
		{http.MethodDelete, "/api/push/subscription", reader, s.unsubscribePush},
		{http.MethodPost, "/api/push/test", reader, s.testPush},
		{http.MethodPost, "/api/files/import", uploader, s.importFiles},
		{http.MethodPost, "/api/files/import-directory", uploader, s.importDirectory},
		{http.MethodGet, sharesPath, anyone, s.resolveShare},
		{http.MethodGet, sharesPath + "/:token", anyone, s.resolveShare},
		{http.MethodGet, "/api/v2/stt/settings", reader, func(c echo.Context) error { return c.JSONBlob(http.StatusOK, []byte(agents.SpeechOff)) }},
		{http.MethodPut, "/api/v2/stt/settings", admin, noSpeech},
		{http.MethodPost, "/api/v2/stt/settings/test", admin, noSpeech},
	}
}

func (r route) addTo(e *echo.Echo, suffix string) {
	e.Add(r.method, r.path+suffix, r.handle, r.access.guard)
	if r.method == http.MethodGet {
		e.Add(http.MethodHead, r.path+suffix, r.handle, r.access.guard)
	}
}

func (s *server) newRouter() *echo.Echo {
	e := echo.New()
	e.HTTPErrorHandler = s.writeError
	return e
}

// routers serves the root, which hands the API's paths on.
type routers struct {
	*echo.Echo
	api *echo.Echo
}

// Routes lists those of both, so that a test can hold each to its rule.
func (r routers) Routes() []*echo.Route { return append(r.Echo.Routes(), r.api.Routes()...) }

func (s *server) rootRouter() routers {
	e, api := s.newRouter(), s.apiRouter()
	e.Pre(stripPrefix, s.divertTunnels)
	for _, r := range s.rootRoutes() {
		r.addTo(e, "")
		r.addTo(e, "/")
	}
	e.Any("/api/*", echo.WrapHandler(api))
	e.Any("/*", s.static, echo.WrapMiddleware(compressed), s.answerErrors)
	return routers{e, api}
}

// apiRouter is apart from the rest, so that the API's unknown paths and methods do not fall to the UI.
func (s *server) apiRouter() *echo.Echo {
	api := s.newRouter()
	api.Pre(trimTrailingSlash, s.guardAPI)
	for _, r := range s.apiRoutes() {
		r.addTo(api, "")
	}
	return api
}
