package gatewaytest

import (
	"testing"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/proto/pb"
)

const terminalShut = "web terminal is disabled in desktop Remote settings"

// terminalRig has an agent "desk" whose local terminals are open to browsers.
func terminalRig(t *testing.T, options ...option) (g *gateway, desk *agent, host *terminal) {
	t.Helper()
	g = startGateway(t, options...)
	desk = g.Agent("desk")
	desk.Open("Terminal")
	return g, desk, g.TerminalHost("desk")
}

func (l *terminal) attach(host *terminal, session, stream string) *terminal {
	l.t.Helper()
	l.Send(`kind:"attach" session_id:%q stream_id:%q max_bytes:99`, session, stream)
	host.Next(`kind:"attach" session_id:%q stream_id:%q max_bytes:99`, session, stream)
	return l
}

// quiet fails if anything is queued for a viewer: the next frame must be the error that this provokes.
func (l *terminal) quiet() {
	l.t.Helper()
	l.Send(`kind:"marker" stream_id:"marker"`)
	l.Next(`kind:"error" stream_id:"marker"`)
}

func TestTerminalBytesReachOnlyAttachedViewersOfThatAgent(t *testing.T) {
	t.Parallel()
	g, _, host := terminalRig(t)
	g.Agent("other").Open("Terminal")
	first, second := g.TerminalViewer("desk").attach(host, "s", "one"), g.TerminalViewer("desk").attach(host, "s", "two")
	elsewhere := g.TerminalViewer("desk").attach(host, "another", "three")
	foreign := g.TerminalViewer("other").attach(g.TerminalHost("other"), "s", "one")

	host.Send(`kind:"snapshot" session_id:"s" stream_id:"one" data:"old" end_offset:3`)
	host.Send(`kind:"error" stream_id:"two" error:"no scrollback"`)
	host.Send(`kind:"resize" session_id:"s" stream_id:"one"`)
	const output = `kind:"output" session_id:"s" data:"\xff\x00" start_offset:3 end_offset:5`
	host.Send(output)
	first.Next(`kind:"snapshot" data:"old" end_offset:3`)
	first.Next(output)
	second.Next(`kind:"error" error:"no scrollback"`)
	second.Next(output)
	host.Settle()
	elsewhere.quiet()
	foreign.quiet()

	for _, frame := range []string{`kind:"input" session_id:"s" data:"\x03"`, `kind:"resize" session_id:"s" cols:80 rows:24`} {
		first.Send("%s", frame)
		host.Next("%s", frame)
	}
}

func TestSessionShownTwiceGetsOutputOnceUntilItsLastDetach(t *testing.T) {
	t.Parallel()
	g, _, host := terminalRig(t)
	v := g.TerminalViewer("desk").attach(host, "s", "one").attach(host, "s", "two")
	host.Send(`kind:"output" session_id:"s" data:"1"`)
	v.Next(`data:"1"`)

	v.Send(`kind:"detach" stream_id:"one"`)
	host.Next(`kind:"detach" stream_id:"one"`)
	host.Send(`kind:"output" session_id:"s" data:"2"`)
	v.Next(`data:"2"`)

	v.Send(`kind:"detach" stream_id:"two" session_id:"s"`)
	host.Next(`kind:"detach" stream_id:"two"`)
	host.Send(`kind:"output" session_id:"s" data:"3"`)
	host.Settle()
	v.quiet()
}

func TestRefusedTerminalFrameGetsAnErrorAndGoesNoFurther(t *testing.T) {
	t.Parallel()
	g, desk, host := terminalRig(t)
	desk.Send(`terminal_event{kind:"created" session{id:"far" kind:"ssh"}}`)
	v := g.TerminalViewer("desk")
	for _, c := range []struct{ kind, session, refusal string }{
		{"input", "s", "terminal stream is not attached"},
		{"resize", "s", "terminal stream is not attached"},
		{"output", "s", "unsupported terminal stream frame"},
		{"attach", "far", terminalShut},
	} {
		v.Send(`kind:%q session_id:%q stream_id:"one" project_path_key:"p"`, c.kind, c.session)
		v.Next(`kind:"error" session_id:%q stream_id:"one" project_path_key:"p" error:%q`, c.session, c.refusal)
	}
	v.attach(host, "s", "one")

	g.Agent("hostless").Open("Terminal")
	v = g.TerminalViewer("hostless")
	v.Send(`kind:"attach" session_id:"s" stream_id:"one"`)
	v.Next(`kind:"error" error:"desktop agent is offline"`)
}

func TestShuttingAGateEndsItsAttachments(t *testing.T) {
	t.Parallel()
	g, desk, host := terminalRig(t)
	desk.Open("Terminal", "SshTerminal")
	desk.Send(`terminal_event{kind:"created" session{id:"near"}}`)
	desk.Send(`terminal_event{kind:"created" session{id:"far" kind:"ssh"}}`)
	v := g.TerminalViewer("desk").attach(host, "near", "one").attach(host, "far", "two")

	desk.Open("SshTerminal")
	v.Next(`kind:"error" stream_id:"one" error:%q`, terminalShut)
	host.Next(`kind:"detach" stream_id:"one" session_id:"near"`)
	host.Send(`kind:"output" session_id:"near" data:"secret"`)
	host.Send(`kind:"output" session_id:"far" data:"still open"`)
	v.Next(`data:"still open"`)

	v.Send(`kind:"detach" stream_id:"one" session_id:"near"`)
	host.Next(`kind:"detach" stream_id:"one"`)
}

func TestViewersAttachAgainWhenTheAgentsTerminalLinkEnds(t *testing.T) {
	t.Parallel()
	g, desk, old := terminalRig(t)
	attached, idle := g.TerminalViewer("desk").attach(old, "s", "one"), g.TerminalViewer("desk")
	fresh := g.TerminalHost("desk")
	old.AwaitClose(4409)
	attached.AwaitClose(websocket.CloseTryAgainLater)

	// The main link is another matter.
	idle.attach(fresh, "s", "two")
	desk.Drop()
	g.AwaitMetric(`patchbay_connections{link="agent"} 0`)
	fresh.Send(`kind:"output" session_id:"s" data:"on"`)
	idle.Next(`data:"on"`)

	fresh.Drop()
	idle.AwaitClose(websocket.CloseTryAgainLater)
}

func TestSlowTerminalViewerIsClosedRatherThanSkipped(t *testing.T) {
	t.Parallel()
	g, _, host := terminalRig(t, withSmallSockets())
	fast, slow := g.TerminalViewer("desk").attach(host, "s", "one"), g.TerminalViewer("desk").attach(host, "s", "two")
	slow.Stall()
	const chunk, chunks = 256 << 10, 44
	for i := range uint64(chunks) {
		host.SendFrame(&pb.TerminalStreamFrame{Kind: "output", SessionId: "s", StartOffset: i * chunk, Data: make([]byte, chunk)})
		fast.Next(`start_offset:%d`, i*chunk)
	}
	slow.Resume()
	slow.AwaitEnd()
	for i, frame := range slow.Arrived(``) {
		like(t, frame, `frame{start_offset:%d}`, i*chunk)
	}
}

func TestInputThatTheAgentDoesNotTakeEndsTheViewersLink(t *testing.T) {
	t.Parallel()
	g, _, host := terminalRig(t, withSmallSockets())
	v := g.TerminalViewer("desk").attach(host, "s", "one")
	host.Stall()
	for range 24 {
		v.SendFrame(&pb.TerminalStreamFrame{Kind: "input", SessionId: "s", Data: make([]byte, 512<<10)})
	}
	contains(t, v.Next(`kind:"error"`).Error, "not delivered")
	v.AwaitClose(websocket.CloseTryAgainLater)
}
