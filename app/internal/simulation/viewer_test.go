//go:build !race

package simulation

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
)

const (
	viewerOutboxBytes = 1000
	eventRetention    = 10 * time.Minute
)

// viewer follows one conversation, and keeps its cursor from one link to the next.
type viewer struct {
	*world
	conversation string
	outbox       *memory.Outbox
	cursor       subscriptions.Cursor
	screen       screen
}

// prompt is sent again, under its key, until it is accepted and sometimes after.
type prompt struct {
	key, conversation string
	accepted          bool
	// failed is set by an update, which is how a prompt without a conversation ends.
	failed bool
}

func (v *viewer) dial() {
	if v.outbox != nil {
		v.outbox.Close(ports.CloseSilent)
		v.gateway.hub.Leave(v.outbox)
	}
	v.outbox = memory.NewOutbox(viewerOutboxBytes)
	v.gateway.hub.Join(v.outbox, credentials.Everything())
	v.subscribe()
}

func (v *viewer) subscribe() {
	g, outbox, cursor := v.gateway, v.outbox, v.cursor
	g.running.Go(func() {
		if g.Subscribe(ports.Caller{Viewer: outbox, Agent: agentID, RequestID: strconv.FormatInt(cursor.AfterSeq, 10)}, v.conversation, cursor) != nil {
			outbox.Close(ports.CloseSlow)
		}
	})
}

func (w *world) submit() {
	p := pick(w, w.prompts)
	if i := slices.IndexFunc(w.prompts, func(p *prompt) bool { return w.model.runOf[p.key] == "" }); i >= 0 && w.random.IntN(3) > 0 {
		p = w.prompts[i]
	}
	command := &runs.Command{Type: runs.TypeSubmit, Conversation: p.conversation, Key: p.key, Message: "count"}
	if p.conversation == drafted {
		command.Conversation = ""
	}
	w.note("  that is", p.key)
	g, from := w.gateway, ports.Caller{Viewer: pick(w, w.viewers).outbox, Agent: agentID}
	g.running.Go(func() { _ = g.Submit(g.ctx, from, command) }) // a refusal leaves the prompt to be sent again
	w.rest()
}

func (w *world) cancel() {
	g, conversation := w.gateway, pick(w, w.prompts).conversation
	g.running.Go(func() { _, _ = g.Cancel(agentID, conversation, "") })
}

func (w *world) prompt(key string) *prompt {
	return w.prompts[slices.IndexFunc(w.prompts, func(p *prompt) bool { return p.key == key })]
}

// read takes one message, and reports whether there was any.
func (v *viewer) read() bool {
	m, err := v.outbox.Receive(v.polling)
	if err != nil {
		if v.outbox.Reason() == (ports.CloseReason{}) {
			return false
		}
		v.dial()
		return true
	}
	switch body := m.Body.(type) {
	case ports.ChatAccepted:
		v.prompt(body.Key).accepted = true
		v.model.named(body.Key, body.RunID)
	case runs.Update:
		if body.Phase == "failed" {
			v.prompt(body.Key).failed = true
		}
	case ports.ChatReset:
		v.subscribe()
	case runs.CatchUp:
		asked, _ := strconv.ParseInt(m.RequestID, 10, 64)
		v.catchUp(asked, body)
	case ports.ChatEvents:
		v.see(body.Events)
	}
	return true
}

func (v *viewer) catchUp(asked int64, up runs.CatchUp) {
	stored := v.model.logs[v.conversation]
	v.check(up.LatestSeq <= int64(len(stored)), "a viewer was told of seq %d, and %d is stored", up.LatestSeq, len(stored))
	v.check(v.cursor.Epoch == "" || v.cursor.Epoch == up.Epoch, "the epoch changed")
	gone := up.LatestSeq - int64(len(up.Events))
	v.check(up.Reset == (0 < asked && asked < gone), "reset is %t after seq %d, with the replay after %d", up.Reset, asked, gone)
	// What has left the window, a viewer reads in the agent's history.
	for ; v.cursor.AfterSeq < gone && !v.t.Failed(); v.cursor.AfterSeq++ {
		e := stored[v.cursor.AfterSeq]
		v.check(time.Since(time.UnixMilli(e.AtMilli)) >= eventRetention, "seq %d is gone before its time", e.Seq)
		v.screen.show(e)
	}
	v.cursor.Epoch = up.Epoch
	v.see(up.Events)
}

func (v *viewer) see(events []journal.Event) {
	stored := v.model.logs[v.conversation]
	for _, e := range events {
		if e.Seq > int64(len(stored)) || !bytes.Equal(e.Payload, stored[e.Seq-1].Payload) {
			v.check(false, "a viewer saw %s, which is not stored", e.Payload)
			return
		}
		if e.Seq > v.cursor.AfterSeq {
			v.check(e.Seq == v.cursor.AfterSeq+1, "a viewer got seq %d after %d", e.Seq, v.cursor.AfterSeq)
			v.cursor.AfterSeq = e.Seq
			v.screen.show(stored[e.Seq-1])
		}
	}
}
