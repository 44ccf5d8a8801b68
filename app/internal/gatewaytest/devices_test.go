package gatewaytest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/webpush"
	"github.com/patchbay/patchbay/adapters/webpush/webpushtest"
	"github.com/patchbay/patchbay/domain/push"
	"github.com/patchbay/patchbay/ports"
)

func (g *gateway) pair(code, name string) response {
	g.t.Helper()
	return g.Do(g.Request(http.MethodPost, "/api/public/pair", strings.NewReader(fmt.Sprintf(`{"code":%q,"name":%q}`, code, name))))
}

func TestAPairingCodeBecomesOneRevocableToken(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	offer := func() string {
		return g.API(http.MethodPost, "/api/pairings", `{"scopes":["write","approvals"]}`).Text("code")
	}
	code := offer()
	g.Restart()
	g.APIWith(code, http.MethodGet, "/api/status", "").Is(http.StatusUnauthorized)
	g.pair(code, strings.Repeat("x", 65)).Is(http.StatusBadRequest)
	paired := g.pair(code, " 我的手机 ").Has(`{"name":"我的手机","device":true,"scopes":["write","approvals"]}`)
	g.pair(code, "again").Fails(http.StatusNotFound, "this pairing code is wrong, used or expired; make a new one")
	secret := paired.Text("token")
	g.APIWith(secret, http.MethodPost, "/api/pairings", `{"scopes":["admin"]}`).Fails(http.StatusForbidden, "missing scope: admin")

	phone := g.DialViewer(`protocol_version:2 token:%q`, secret)
	like(t, phone.Await(""), `hello{ok:true}`)
	g.API(http.MethodDelete, "/api/tokens/"+paired.Text("id"), "").Has(`{"disconnected":1}`)
	phone.AwaitClose(4403)
	lacks(t, g.Log(), code)
	g.neverStored(code)

	for _, typed := range []func(string) string{
		strings.ToLower,
		strings.NewReplacer("-", " ", "0", "o", "1", "l").Replace,
		func(code string) string { return "\ufeff" + strings.ReplaceAll(code, "-", "") + "\r\n" },
		func(code string) string { return strings.Map(func(r rune) rune { return r + '！' - '!' }, code) },
	} {
		secret = g.pair(typed(offer()), "").Has(`{"name":"Paired device"}`).Text("token")
	}
	g.APIWith(secret, http.MethodDelete, "/api/device", "").Has(`{"revoked":true}`)
	g.APIWith(secret, http.MethodGet, "/api/status", "").Is(http.StatusUnauthorized)
}

func TestADeviceCannotOutlastItsMakerAndOnlyADeviceRevokesItself(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	expiry := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	maker := g.API(http.MethodPost, "/api/tokens", `{"name":"guest","scopes":["admin"],"expires_at":"`+expiry+`"}`).Text("token")
	g.pair(g.APIWith(maker, http.MethodPost, "/api/pairings", `{"scopes":["read"]}`).Text("code"), "").Has(`{"expires_at":%q}`, expiry)
	g.APIWith(maker, http.MethodDelete, "/api/device", "").Has(`{"revoked":false}`)
	contains(t, g.APIWith(maker, http.MethodGet, "/api/tokens", "").Body, `"current":true`)
	eventually(t, "guesses to be throttled", func() bool { return g.pair("0000-0000-0000", "").Status == http.StatusTooManyRequests })
}

// pushService is a server on loopback that every push of the gateway is dialled to.
type pushService struct{ *http.ServeMux }

func withPushService(service pushService) option {
	return func(g *gateway) {
		server := httptest.NewTLSServer(service)
		g.t.Cleanup(server.Close)
		transport := server.Client().Transport.(*http.Transport)
		transport.TLSClientConfig.ServerName = "127.0.0.1"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		}
		withFx(fx.Decorate(func() ports.PushSender { return webpush.Through(server.Client()) }))(g)
	}
}

func subscriptionJSON(s push.Subscription) string {
	return fmt.Sprintf(`{"endpoint":%q,"expirationTime":null,"keys":{"p256dh":%q,"auth":%q}}`, s.Endpoint, s.P256DH, s.Auth)
}

func (s pushService) subscribe(g *gateway, name, token string) *webpushtest.Browser {
	g.t.Helper()
	browser := webpushtest.New(g.t, "https://push.test/"+name)
	s.Handle("/"+name, browser)
	g.APIWith(token, http.MethodPut, "/api/push/subscription", subscriptionJSON(browser.Subscription())).Has(`{"ok":true}`)
	return browser
}

func TestNewsThatNobodySeesIsPushedToTheDevicesThatMayReadIt(t *testing.T) {
	t.Parallel()
	service := pushService{http.NewServeMux()}
	g := startGateway(t, withPushService(service))
	g.Agent("a")
	g.Agent("b")
	g.API(http.MethodPatch, "/api/agents/a", `{"name":"Laptop"}`).Is(http.StatusOK)
	key := g.API(http.MethodGet, "/api/push/key", "").Text("public_key")
	doomed := g.API(http.MethodPost, "/api/tokens", `{"name":"lost","scopes":["read"]}`)
	phone, lost := service.subscribe(g, "phone", gatewayToken), service.subscribe(g, "lost", doomed.Text("token"))
	limited := service.subscribe(g, "limited", g.API(http.MethodPost, "/api/tokens", `{"name":"b","scopes":["read"],"agents":["b"]}`).Text("token"))
	g.API(http.MethodDelete, "/api/tokens/"+doomed.Text("id"), "").Is(http.StatusOK)
	g.Restart()
	expect := func(browser *webpushtest.Browser, want string) {
		t.Helper()
		payload, signer := browser.Received()
		likeJSON(t, payload, "%s", want)
		equal(t, "the signer", signer, key)
	}

	// This tab follows the conversation but, like a hidden one, confirms only what it is told to.
	a, tab := g.Agent("a"), g.Viewer()
	tab.Subscribe("a", "asks", 0, "")
	a.Run("watched", "other").Finish("completed", "[]")
	like(t, tab.Ask("a", `inbox_seen{run_id:"watched" news:1}`), `ack{}`)
	a.Run("r", "asks").Stored(delta(`{"type":"user_message","message":"build it"}`), delta(approvalCall))
	expect(phone, `{"kind":"approval","agent_id":"a","agent_name":"Laptop","conversation_id":"asks","title":"build it","detail":"Bash"}`)

	g.Agent("b").Run("r", "ends").Finish("failed", "[]")
	expect(phone, `{"kind":"failed","agent_id":"b"}`)
	expect(limited, `{"kind":"failed","agent_id":"b"}`)
	equal(t, "other pushes", phone.Unread()+limited.Unread()+lost.Unread(), 0)
	lacks(t, g.Log(), "push.test")
}

func TestASubscriptionIsCheckedTestedAndEnded(t *testing.T) {
	t.Parallel()
	service := pushService{http.NewServeMux()}
	g := startGateway(t, withPushService(service))
	phone := service.subscribe(g, "phone", gatewayToken)
	good := phone.Subscription()
	for want, bad := range map[string]push.Subscription{
		"the endpoint must be an https URL of up to 2048 bytes": {Endpoint: "http://push.test/", P256DH: good.P256DH, Auth: good.Auth},
		"the endpoint is refused: not a public address":         {Endpoint: "https://127.0.0.1/", P256DH: good.P256DH, Auth: good.Auth},
		"keys.p256dh must be a P-256 public key in base64url":   {Endpoint: good.Endpoint, P256DH: good.Auth, Auth: good.Auth},
		"keys.auth must be 16 bytes in base64url":               {Endpoint: good.Endpoint, P256DH: good.P256DH},
	} {
		g.API(http.MethodPut, "/api/push/subscription", subscriptionJSON(bad)).Fails(http.StatusBadRequest, want)
	}

	body := subscriptionJSON(good)
	stranger := g.API(http.MethodPost, "/api/tokens", `{"name":"other","scopes":["read"]}`).Text("token")
	g.APIWith(stranger, http.MethodPost, "/api/push/test", body).Is(http.StatusNotFound)
	g.APIWith(stranger, http.MethodDelete, "/api/push/subscription", body).Is(http.StatusOK)
	g.API(http.MethodPost, "/api/push/test", body).Is(http.StatusOK)
	payload, _ := phone.Received()
	equal(t, "the test", payload, `{"kind":"test"}`)
	phone.Answer(http.StatusForbidden)
	g.API(http.MethodPost, "/api/push/test", body).Fails(http.StatusBadGateway, "the push service answered 403 Forbidden")
	phone.Answer(http.StatusGone)
	g.API(http.MethodPost, "/api/push/test", body).Is(http.StatusGone)
	g.API(http.MethodPost, "/api/push/test", body).Is(http.StatusNotFound)

	g.API(http.MethodPut, "/api/push/subscription", body).Is(http.StatusOK)
	g.API(http.MethodDelete, "/api/push/subscription", body).Is(http.StatusOK)
	g.API(http.MethodPost, "/api/push/test", body).Is(http.StatusNotFound)
}
