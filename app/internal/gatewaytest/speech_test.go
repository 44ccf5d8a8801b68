package gatewaytest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

const speechOff = `{"enabled":false,"provider":null,"providers":{}}`

func TestSpeechRoutesSayThatItIsOff(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	equal(t, "settings", g.API(http.MethodGet, "/api/v2/stt/settings", "").Is(http.StatusOK).Body, speechOff)
	const why = "Patchbay has no speech-to-text"
	g.API(http.MethodPut, "/api/v2/stt/settings", `{"enabled":true}`).Fails(http.StatusNotImplemented, why)
	g.API(http.MethodPost, "/api/v2/stt/settings/test?provider=p", "").Fails(http.StatusNotImplemented, why)
	_, r := g.Upgrade("/ws/v2/stt", nil)
	r.Fails(http.StatusNotImplemented, why)
}

func TestSpeechKeysNeverReachABrowser(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	const key = "raw-speech-key"
	for settings, public := range map[string]string{
		`{"theme":"dark","sttSecretSync":{"p":"KEY"}}`:                `{"theme":"dark"}`,
		`{"stt":{"enabled":true,"providers":{"p":{"apiKey":"KEY"}}}}`: `{"stt":` + speechOff + `}`,
		`{"stt\u0053ecretSync":"KEY"}`:                                `{}`,
		`{"sttSecretSync":"KEY","sttSecretSync":null}`:                `{}`,
		`{"sttSecretSync":"KEY"`:                                      `{}`,
		`[{"sttSecretSync":"KEY"}]`:                                   `{}`,
	} {
		settings = strings.ReplaceAll(settings, "KEY", key)
		id := v.Send("desk", `agent_request{settings_get{}}`)
		request := desk.Expect(`settings_get{}`)
		// A sync is a push even if it bears a request's id.
		desk.Answer(request, `settings_sync{settings_json:%q}`, settings)
		like(t, v.Await(`settings_event{}`), `settings_event{settings_json:%q}`, public)
		desk.Answer(request, `settings_get_resp{settings_json:%q}`, settings)
		like(t, v.Reply(id), `agent_response{settings_get_resp{settings_json:%q}}`, public)
	}

	// Replies pass as bytes, so an arm that a later one overrides must not ride along.
	id := v.Send("desk", `agent_request{settings_get{}}`)
	first, err := proto.Marshal(parse[*pb.AgentEnvelope](t, `settings_get_resp{settings_json:'{"sttSecretSync":%q}'}`, key))
	must(t, err)
	second, err := proto.Marshal(parse[*pb.AgentEnvelope](t, `request_id:%q settings_get_resp{}`, desk.Expect(`settings_get{}`).RequestId))
	must(t, err)
	desk.WriteRaw(websocket.BinaryMessage, protowire.AppendBytes(protowire.AppendTag(nil, 2, protowire.BytesType), append(first, second...)))
	lacks(t, v.Reply(id).String(), key)

	late := g.Viewer()
	late.Drain()
	for _, frame := range late.Arrived(``) {
		lacks(t, frame.String(), key)
	}
	g.Stop()
	g.neverStored(key)
}
