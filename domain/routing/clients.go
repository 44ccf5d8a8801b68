package routing

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/sessions"
)

// Line is the sending side of a client's connection. No method waits.
type Line interface {
	// Unsent is how many bytes wait to be written.
	Unsent() int
	Send(Frame)
	// Overflow discards what waits, and closes the connection as a slow consumer.
	Overflow()
}

// Frame is an event for one client.
type Frame struct {
	Event string
	// Payload is JSON, which all recipients share.
	Payload []byte
	// Seq counts the client's broadcasts. It is 0 in a targeted frame.
	Seq int64
	// Cursor is set for a client that asked for cursors, in the frames of a run.
	Cursor string
}

// Client is one connection of the JSON link.
type Client struct {
	Line  Line
	Role  Role
	Grant credentials.Grant
	// NodeID tells apart the nodes of one token.
	NodeID string
	// The capabilities that it offered.
	ToolEvents, SessionScoped, Cursors bool

	seq int64
}

// output is one event on its way to its recipients.
type output struct {
	event string
	// key has only an Agent if the event belongs to no session, and is zero if it belongs to no agent.
	key       sessions.Key
	payload   func() any
	droppable bool
	// run is set if the event is a run's, and text if it carries the newest of one of the run's texts.
	run  *run
	text *text

	encoded []byte
}

// encode reports whether the payload can be sent. Only the first call does the work.
func (o *output) encode() bool {
	if o.payload != nil {
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		if encoder.SetEscapeHTML(false); encoder.Encode(o.payload()) == nil {
			o.encoded = bytes.TrimSpace(out.Bytes())
		}
		o.payload = nil
	}
	return o.encoded != nil
}

// Join adds a client. A node takes its id, with the subscriptions, from any older connection.
func (d *Dispatcher) Join(c *Client) {
	if d.clients[c] = struct{}{}; c.Role == Node {
		d.nodes.connect(c)
	}
	d.declare()
}

// Leave forgets a client.
func (d *Dispatcher) Leave(c *Client) {
	delete(d.clients, c)
	delete(d.watchers, c)
	d.followers.RemoveViewer(c)
	d.tools.leave(c)
	d.nodes.disconnect(c)
	for _, r := range d.runs {
		r.forget(c)
	}
	d.declare()
}

// Watch turns a client's subscription to the events of all sessions on or off.
func (d *Dispatcher) Watch(c *Client, on bool) {
	if delete(d.watchers, c); on && d.has(c) {
		d.watchers[c] = struct{}{}
	}
}

// MaxSubscriptions is how many sessions one client can follow.
const MaxSubscriptions = 1024

var errTooManySubscriptions = sessions.Invalidf("a client can follow at most %d sessions", MaxSubscriptions)

// Follow subscribes an operator to a session's messages, or a node to its events.
func (d *Dispatcher) Follow(c *Client, key sessions.Key) error {
	switch {
	case !d.has(c):
	case c.Role == Node:
		defer d.declare()
		return d.nodes.subscribe(idOf(c), key)
	case len(d.followers.Topics(c)) >= MaxSubscriptions && !d.followers.Has(c, key):
		return errTooManySubscriptions
	default:
		d.followers.Add(c, key)
	}
	return nil
}

// Unfollow ends what Follow began.
func (d *Dispatcher) Unfollow(c *Client, key sessions.Key) {
	if d.followers.Remove(c, key); c.Role == Node && d.has(c) {
		d.nodes.index.Remove(idOf(c), key)
		d.declare()
	}
}

// Deserted reports whether there is no client.
func (d *Dispatcher) Deserted() bool { return len(d.clients) == 0 }

func (d *Dispatcher) has(c *Client) bool {
	_, ok := d.clients[c]
	return ok
}

// Broadcast sends an event that belongs to no agent, such as a tick, to every client with its scope.
func (d *Dispatcher) Broadcast(event string, payload any) {
	d.broadcast(&output{event: event, payload: func() any { return payload }, droppable: event == "presence"})
}

func (d *Dispatcher) broadcast(o *output) {
	for c := range d.clients {
		if d.hearsBroadcast(c, o.event, o.key) {
			d.deliver(c, o, d.replay == nil)
		}
	}
}

func (d *Dispatcher) hearsBroadcast(c *Client, event string, key sessions.Key) bool {
	return Admits(c.Role, c.Grant, event, key.Agent) && (!c.SessionScoped || key.Agent == "" || d.followers.Has(c, key))
}

func (d *Dispatcher) sendTo(clients iter.Seq[*Client], o *output) {
	for c := range clients {
		if Admits(c.Role, c.Grant, o.event, o.key.Agent) {
			d.deliver(c, o, false)
		}
	}
}

func (d *Dispatcher) sendToNodes(o *output) {
	for c := range d.nodes.clientsOf(o.key, o.run.isDefault) {
		if c.Grant.Reaches(o.key.Agent) {
			d.deliver(c, o, false)
		}
	}
}

func (d *Dispatcher) followersOf(key sessions.Key) iter.Seq[*Client] {
	return maps.Keys(d.followers.Viewers(key))
}

func (d *Dispatcher) slow(c *Client) bool { return c.Line.Unsent() > d.config.MaxUnsentBytes }

// deliver applies backpressure to one frame, and repairs the client's text first if it has lost any.
func (d *Dispatcher) deliver(c *Client, o *output, numbered bool) {
	if d.replay.deaf() || !o.encode() {
		return
	}
	frame := Frame{Event: o.event, Payload: o.encoded}
	if numbered {
		c.seq++
		frame.Seq = c.seq
	}
	switch slow := d.slow(c); {
	case slow && (!o.droppable || c.Role == Node):
		c.Line.Overflow()
		return
	case slow:
		d.config.Dropped()
		if o.text != nil {
			d.owe(c, o.run, o.text)
		}
		return
	case o.run != nil:
		if repaired := d.repair(c, o.run, o.text); repaired != nil {
			frame.Payload = repaired
		}
		if c.Cursors {
			frame.Cursor = o.run.cursor()
		}
	}
	c.Line.Send(frame)
}
