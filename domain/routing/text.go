package routing

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// maxTextChars is how much of a run's newest text is kept.
	maxTextChars = 500_000
	// repairPeriod is how often a client that has lost text is looked at again while its run is quiet.
	repairPeriod = 250 * time.Millisecond
)

// text is one of a run's growing texts: its answer, which goes out as chat, or an agent stream.
type text struct {
	stream string // empty for the answer

	buffer []byte
	chars  int
	// sent is how much of buffer has gone out. If replaced is set, what went out is no longer its start.
	sent     int
	replaced bool
	sentAt   time.Time
	// These are of the newest event in buffer.
	seq, atMilli int64
}

func (r *run) texts() [3]*text { return [...]*text{&r.thinking, &r.assistant, &r.answer} }

func (t *text) held() bool { return t.replaced || t.sent < len(t.buffer) }

func (t *text) markSent() { t.sent, t.replaced = len(t.buffer), false }

// skipHeld counts all of a run's text as sent.
func (r *run) skipHeld() {
	for _, t := range r.texts() {
		t.markSent()
	}
}

func (t *text) restart() { *t = text{stream: t.stream, sentAt: t.sentAt} }

func (t *text) add(more string, e Event) {
	t.buffer, t.chars, t.seq, t.atMilli = append(t.buffer, more...), t.chars+utf8.RuneCountInString(more), e.Seq, e.AtMilli
	cut := 0
	for ; t.chars > maxTextChars; t.chars-- {
		_, size := utf8.DecodeRune(t.buffer[cut:])
		cut += size
	}
	// Chat's deltas must add up to its message; an agent stream's need only lose nothing.
	t.replaced = t.replaced || cut > t.sent || cut > 0 && t.stream == ""
	t.buffer, t.sent = t.buffer[cut:], max(t.sent-cut, 0)
}

// set makes e.Text the whole text.
func (t *text) set(e Event) {
	kept := string(t.buffer)
	if t.chars == maxTextChars && strings.HasSuffix(e.Text, kept) {
		return
	}
	more, extends := strings.CutPrefix(e.Text, kept)
	if !extends {
		stillShown := !t.replaced && strings.HasPrefix(e.Text, kept[:t.sent])
		if t.buffer, t.chars, t.replaced = nil, 0, !stillShown; t.replaced {
			t.sent = 0
		}
	}
	if more != "" || !extends {
		t.add(more, e)
	}
}

func (d *Dispatcher) streamText(r *run, e Event, now time.Time) {
	own, other := &r.assistant, &r.thinking
	if e.Stream == StreamThinking {
		own, other = other, own
	}
	d.flush(r, other, now)
	own.add(e.Text, e)
	if d.pace(r, own, now); e.Stream == StreamAssistant {
		r.answer.add(e.Text, e)
		d.pace(r, &r.answer, now)
	}
}

// pace sends held text if its turn has come, and otherwise sets the timer. With nobody listening it needs none.
func (d *Dispatcher) pace(r *run, t *text, now time.Time) {
	switch due := t.sentAt.Add(d.config.Throttle); {
	case !t.held():
	case d.replay != nil:
		// A repair has no cursor, so a client that resumes can already have text that began after its cursor.
		t.replaced = t.replaced || t.sent == 0
	case len(d.clients) > 0 && now.Before(due):
		d.wake(due)
	default:
		d.flush(r, t, now)
	}
}

// flushAgent needs no order, since an event of either stream flushes the other.
func (d *Dispatcher) flushAgent(r *run, now time.Time) {
	d.flush(r, &r.thinking, now)
	d.flush(r, &r.assistant, now)
}

func (d *Dispatcher) flushAll(r *run, now time.Time) {
	d.flushAgent(r, now)
	d.flush(r, &r.answer, now)
}

func (d *Dispatcher) flush(r *run, t *text, now time.Time) {
	if !t.held() {
		return
	}
	from, whole := t.sent, t.replaced
	if t.markSent(); len(d.clients) == 0 {
		return
	}
	if t.sentAt = now; t == &r.answer {
		d.reportTiming(r, now)
	}
	d.publish(r, d.textOutput(r, t, from, whole))
}

// textOutput tells what t has sent: from an offset on, or as a whole that replaces what the client has.
func (d *Dispatcher) textOutput(r *run, t *text, from int, whole bool) *output {
	o := &output{event: eventAgent, droppable: true, text: t}
	if t == &r.answer {
		o.event = eventChat
	}
	o.payload = func() any {
		all := string(t.buffer[:t.sent])
		if t != &r.answer {
			data := agentText{Text: all}
			if !whole {
				data.Delta = all[from:]
			}
			return d.agentPayload(r, t.stream, t.seq, t.atMilli, data)
		}
		p := d.chatPayload(r, "delta", t.seq)
		if p.Message, p.Replace, p.DeltaText = reply(all, t.atMilli), whole, &all; !whole {
			p.DeltaText = new(all[from:])
		}
		return p
	}
	return o
}

// owe notes that a client lacks some of a text.
func (d *Dispatcher) owe(c *Client, r *run, t *text) {
	if r.owed == nil {
		r.owed = map[*Client][]*text{}
	}
	if !slices.Contains(r.owed[c], t) {
		r.owed[c] = append(r.owed[c], t)
	}
	d.wake(t.sentAt.Add(repairPeriod))
}

func (d *Dispatcher) oweAll(c *Client, r *run) {
	for _, t := range r.texts() {
		// A text that is empty again must be erased, so ask whether it has had an event.
		if t.seq != 0 && (t != &r.answer || r.key.Name != "") {
			d.owe(c, r, t)
		}
	}
}

// repair sends a client the whole of each text that it lacks some of. That of
// next, if it is among them, is returned instead, to take the place of its delta.
func (d *Dispatcher) repair(c *Client, r *run, next *text) (instead []byte) {
	owed := r.owed[c]
	if delete(r.owed, c); len(owed) == 0 || r.ended || !d.hears(c, r) {
		return nil
	}
	for _, t := range owed {
		// An agent stream that has started afresh lacks nothing, and a replacement that is held will mend all.
		if t.sent == 0 && t != &r.answer || t.replaced {
			continue
		}
		o := d.textOutput(r, t, 0, true)
		if o.encode(); t == next {
			instead = o.encoded
		} else {
			c.Line.Send(Frame{Event: o.event, Payload: o.encoded})
		}
	}
	return instead
}

// repairAll repairs the clients that have caught up.
func (d *Dispatcher) repairAll(r *run) {
	for c := range r.owed {
		if !d.slow(c) {
			d.repair(c, r, nil)
		}
	}
}

func (d *Dispatcher) retryRepairs(r *run, now time.Time) {
	if d.replay != nil {
		return
	}
	if d.repairAll(r); len(r.owed) > 0 {
		d.wake(now.Add(repairPeriod))
	}
}
