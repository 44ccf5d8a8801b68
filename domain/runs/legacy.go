package runs

import (
	"unicode/utf8"
)

// LegacyEvent is a chat_event from an agent without reliable ingress.
type LegacyEvent struct {
	runID  string
	delta  delta
	ending *Ending
}

// NewLegacyEvent reads an event. kind is the lower-case name of its enum value.
func NewLegacyEvent(runID, kind string, data []byte) LegacyEvent {
	if len(data) > maxEventBytes || !startsWith(data, '{') || !utf8.Valid(data) {
		data = []byte("{}")
	}
	e := LegacyEvent{runID: runID}
	switch kind {
	case "done":
		e.ending = legacyEnding(statusCompleted, data)
	case "error":
		e.ending = legacyEnding(statusFailed, data)
	case "token", "thinking", "tool_call", typeToolResult, typeToolStatus, "hosted_search", typeUserMessage:
		e.delta = parseDelta(data, kind, "")
	default:
		e.delta = parseDelta(data, "message", "")
	}
	return e
}

func legacyEnding(status string, data []byte) *Ending {
	end := &Ending{Status: status}
	for m := range objectMembers(parseDelta(data, "", "").object()) {
		switch string(m.key) {
		case "status", "client_request_id":
		case "error_code":
			end.ErrorCode = stringValue(m.value)
		case "message":
			end.Message = stringValue(m.value)
		default:
			end.extra = append(append(end.extra, ','), m.whole...)
		}
	}
	end.clean()
	return end
}

func (e LegacyEvent) apply(c *Conversation) {
	switch {
	case e.ending != nil:
		c.endLegacy(e.runID, *e.ending)
	case e.delta.reserved() || e.delta.forged():
	default:
		if r := c.startLegacy(e.runID, e.delta.kind != typeUserMessage); r != nil {
			c.publish(r, e.delta)
		}
	}
}

// makeWay ends the current run if r is about to start over it. A legacy
// agent's messages arrive in order, so there is nothing to wait for.
func (c *Conversation) makeWay(r *run) {
	if !r.State.ended() && c.blocks(r) {
		c.supersede()
	}
}

// startLegacy returns the run if it is current after this start signal.
func (c *Conversation) startLegacy(runID string, midRun bool) *run {
	unseen := !c.Knows(runID)
	r := c.heardOf(runID)
	if r == nil {
		return nil
	}
	if c.makeWay(r); !c.start(r) {
		return nil
	}
	if unseen && midRun {
		r.Incomplete, r.wantsContent = true, true
	}
	return r
}

func (c *Conversation) endLegacy(runID string, end Ending) {
	if r := c.find(runID); r != nil {
		alive := r == c.current && (r.Revived || r.Started && c.now.Sub(r.lastLife) < unreportedLimit)
		if r.cursor != nil || end.guess() && alive {
			return
		}
	}
	r := c.heardOf(runID)
	if r == nil {
		return
	}
	if r.State == lost && !end.guess() {
		c.start(r)
	}
	c.finish(r, end)
}

// LegacySnapshot is a chat_runtime_snapshot from an agent without reliable ingress.
type LegacySnapshot struct {
	Snapshot
	State   string
	Workdir string
}

func (s LegacySnapshot) apply(c *Conversation) {
	if isStatus(s.State) {
		c.endLegacy(s.RunID, Ending{Status: s.State})
		return
	}
	if s.State == "" || s.State == string(Running) {
		c.startLegacy(s.RunID, true)
	}
	r := c.current
	if r == nil || r.ID != s.RunID || len(s.Entries) > maxShownBytes || c.snapshot != nil && s.Revision < c.snapshot.Revision {
		return
	}
	if r.Workdir == "" && s.Workdir != "" && len(s.Workdir) <= maxWorkdirBytes {
		r.Workdir = s.Workdir
		c.move(r, r.State)
		c.announce(r, true)
	}
	s.AsOfSeq, s.ToolStatus.Text = c.window.LatestSeq(), cut(s.ToolStatus.Text, maxToolStatusBytes)
	r.lastLife = c.now
	c.keepSnapshot(&s.Snapshot)
	c.noteContent(r, s.Entries)
	if r.wantsContent {
		r.wantsContent = false
		c.out.Unlogged = c.payload(r, typeSnapshot, 0, membersOf(struct {
			Revision     int64  `json:"revision"`
			Entries      string `json:"entries_json"`
			ToolStatus   string `json:"tool_status"`
			IsCompaction bool   `json:"tool_status_is_compaction"`
			AsOfSeq      int64  `json:"as_of_seq"`
		}{s.Revision, s.Entries, s.ToolStatus.Text, s.ToolStatus.IsCompaction, s.AsOfSeq}))
	}
}
