package gatewaytest

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/proto/pb"
)

const chosenSlug = "A-slug_of_22_characters"

// tunnelSpec has a target that is never dialled: only an agent would.
func tunnelSpec(id, more string) string {
	return fmt.Sprintf(`tunnels{id:%q target_url:"http://localhost:3000" %s}`, id, more)
}

func hinted(id, slug string) string { return tunnelSpec(id, fmt.Sprintf(`slug_hint:%q`, slug)) }

// desire declares the agent's tunnels, answers the probe, and returns the state after that.
func (a *agent) desire(specs ...string) *pb.TunnelStateSnapshot {
	a.t.Helper()
	a.Send(`tunnel_desired{%s}`, strings.Join(specs, " "))
	probe := a.Expect(`tunnel_frame{kind:TUNNEL_FRAME_KIND_PING}`).GetTunnelFrame()
	a.Expect(`tunnel_state{}`)
	a.Send(`tunnel_frame{kind:TUNNEL_FRAME_KIND_PONG stream_id:%q}`, probe.StreamId)
	return a.Expect(`tunnel_state{}`).GetTunnelState()
}

func (a *agent) slugFor(hint string) string {
	a.t.Helper()
	return like(a.t, a.desire(hinted("web", hint)), `tunnels{id:"web"}`).Tunnels[0].Slug
}

func TestTunnelKeepsItsSlugUntilItsAgentDropsIt(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.BasePath = "/base" }))
	desk, v := g.Agent("desk"), g.Viewer()
	first := desk.desire(tunnelSpec("web", `name:"Site" project_path_key:"p"`))
	slug := first.Tunnels[0].Slug
	equal(t, "form of "+slug, regexp.MustCompile(`^[\w-]{32}$`).MatchString(slug), true)
	v.Await(`request_id:"" agent_id:"desk" tunnel_state{agent_online:true
		tunnels{id:"web" name:"Site" project_path_key:"p" target_url:"http://localhost:3000" slug:%q public_path:"/base/t/%[1]s/"}}`, slug)

	renamed := desk.desire(tunnelSpec("web", `name:"Shop" slug_hint:"`+chosenSlug+`"`))
	like(t, renamed, `tunnels{name:"Shop" slug:%q created_at:%d}`, slug, first.Tunnels[0].CreatedAt)
	equal(t, "the revision rose", renamed.Revision > first.Revision, true)
	g.Viewer().Await(`tunnel_state{tunnels{name:"Shop"}}`)
	equal(t, "tunnels left", len(desk.desire().Tunnels), 0)
}

func TestHintIsGrantedOnlyIfWellFormedAndFree(t *testing.T) {
	t.Parallel()
	desk := startGateway(t).Agent("desk")
	hints := []string{chosenSlug, chosenSlug, chosenSlug[:21], chosenSlug + "/..", strings.Repeat("x", 65)}
	var specs []string
	for i, hint := range hints {
		specs = append(specs, hinted(fmt.Sprint(i), hint))
	}
	state := desk.desire(specs...)
	equal(t, "tunnels", len(state.Tunnels), len(hints))
	for i, tunnel := range state.Tunnels {
		equal(t, "has a slug", tunnel.Slug != "", true)
		equal(t, "granted "+hints[i], tunnel.Slug == hints[i], i == 0)
	}
}

func TestIncompleteRepeatedAndExpiredSpecsAreSkipped(t *testing.T) {
	t.Parallel()
	desk, later := startGateway(t).Agent("desk"), time.Now().Add(time.Hour).Unix()
	like(t, desk.desire(
		tunnelSpec(" ", ""), `tunnels{id:"aimless"}`, tunnelSpec("past", "expires_at:1"),
		tunnelSpec("web", fmt.Sprint(`name:"first" expires_at:`, later)), tunnelSpec("web", `name:"second"`),
	), `tunnels{id:"web" name:"first" expires_at:%d}`, later)
}

func TestSixthTunnelIsReportedAndServedOnceThereIsRoom(t *testing.T) {
	t.Parallel()
	desk := startGateway(t).Agent("desk")
	var specs []string
	for i := range 6 {
		specs = append(specs, tunnelSpec(fmt.Sprint(i), ""))
	}
	sixth := like(t, desk.desire(specs...).Tunnels[5], `id:"5" slug:"" public_path:"" local{status:"failed"}`)
	contains(t, sixth.Local.Error, "at most 5 tunnels")

	sixth = like(t, desk.desire(specs[1:]...).Tunnels[4], `id:"5"`)
	equal(t, "served", sixth.Slug != "" && sixth.Local == nil, true)
}

func TestDesiredSetsApplyInOrder(t *testing.T) {
	t.Parallel()
	desk := startGateway(t).Agent("desk")
	const sets = 20
	for i := range sets {
		desk.SendEnvelope(parse[*pb.AgentEnvelope](t, `tunnel_desired{%s revision:%d}`, tunnelSpec(fmt.Sprint(i), ""), sets-i))
	}
	for i := range sets {
		like(t, desk.Expect(`tunnel_state{}`), `tunnel_state{tunnels{id:"%d"}}`, i)
	}
}

func TestOnlyATunnelsOwnAgentSetsItsHealth(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, other, v := g.Agent("desk"), g.Agent("other"), g.Viewer()
	desk.Send(`tunnel_desired{%s}`, tunnelSpec("web", ""))
	pong := fmt.Sprintf(`tunnel_frame{kind:TUNNEL_FRAME_KIND_PONG stream_id:%q}`, desk.Expect(`tunnel_frame{}`).GetTunnelFrame().StreamId)
	const report = `tunnel_probe_report{results{tunnel_id:"web" local{status:"failed" http_status:502}}}`

	other.Send("%s", pong)
	other.Send(report)
	desk.Send(`tunnel_frame{kind:TUNNEL_FRAME_KIND_PONG stream_id:"ping-another"}`)
	v.None(`tunnel_state{relay{status:"ok"}}`)
	v.None(`tunnel_state{tunnels{local{}}}`)

	desk.Send("%s", pong)
	desk.Send(report)
	v.Await(`agent_id:"desk" tunnel_state{relay{status:"ok"} tunnels{local{status:"failed" http_status:502}}}`)
}

func TestTunnelsOutliveATakeoverAndADisconnect(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Agent("desk").slugFor(chosenSlug)
	v := g.Viewer()
	v.Await(`tunnel_state{relay{status:"ok"}}`)
	next := func(online bool) {
		t.Helper()
		state := like(t, v.Await(`tunnel_state{}`).GetTunnelState(), `agent_online:%v tunnels{slug:%q}`, online, chosenSlug)
		equal(t, "relay health", state.Relay, nil)
	}
	fresh := g.Agent("desk")
	next(true)
	fresh.Drop()
	next(false)
	equal(t, "slug", g.Agent("desk").slugFor(""), chosenSlug)
}

func TestNoOtherAgentGetsASlugEvenAfterARestart(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	equal(t, "slug", g.Agent("owner").slugFor(chosenSlug), chosenSlug)
	equal(t, "taken while served", g.Agent("rival").slugFor(chosenSlug) == chosenSlug, false)
	g.Restart()

	equal(t, "taken after a restart", g.Agent("rival").slugFor(chosenSlug) == chosenSlug, false)
	// A tunnel also answers to its label, on a host of its own.
	label := tunnels.Label(chosenSlug)
	equal(t, "label taken", g.Agent("another rival").slugFor(label) == label, false)
	equal(t, "slug", g.Agent("owner").slugFor(chosenSlug), chosenSlug)
	g.Stop()
	g.neverStored(chosenSlug)
}

func TestDeletingAnAgentRemovesItsTunnelsAndFreesItsSlugs(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Agent("desk").slugFor(chosenSlug)
	v := g.Viewer()
	g.API(http.MethodDelete, "/api/agents/desk", "").Is(http.StatusOK)
	v.Drain()
	states := v.Arrived(`agent_id:"desk" tunnel_state{}`)
	last := like(t, states[len(states)-1].GetTunnelState(), `agent_online:false`)
	equal(t, "tunnels left", len(last.Tunnels), 0)

	equal(t, "slug", g.Agent("heir").slugFor(chosenSlug), chosenSlug)
	// A viewer ignores a revision that is not above the last.
	g.Agent("desk")
	equal(t, "the revision rose", v.Await(`agent_id:"desk" tunnel_state{}`).GetTunnelState().Revision > last.Revision, true)
}
