//go:build !race

package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
)

// model is the journal, and a record of all that was ever committed to it, which nothing evicts.
type model struct {
	*memory.Journal
	w       *world
	logs    map[string][]*event // by conversation
	screen  screen
	runOf   map[string]string // by key
	cursors map[string][]byte // by run
	acked   map[string]uint64 // by run
	// dropped has the runs that were cancelled in the agent's queue. Only the inbox tells of that, not an event.
	dropped map[string]bool
}

func newModel(w *world) *model {
	return &model{memory.NewJournal(), w, map[string][]*event{}, screen{}, map[string]string{}, map[string][]byte{}, map[string]uint64{}, map[string]bool{}}
}

type event struct {
	journal.Event
	runs.Heading
	ending
}

type ending struct {
	Status, Reason string
	Code           string `json:"error_code"`
}

// guess reports whether the gateway only failed to hear of the run, which the agent can disprove.
func (e ending) guess() bool {
	return slices.Contains([]string{"desktop_runtime_unavailable", "startup_timeout", "desktop_run_lost", "stale_run", "agent_offline"}, e.Code)
}

func parse(stored journal.Event) *event {
	e := &event{Event: stored, Heading: runs.ReadHeading(stored.Payload)}
	switch e.Type {
	case "run_finished":
		_ = json.Unmarshal(stored.Payload, &e.ending)
	case "run_content_snapshot":
		var content struct {
			Entries string `json:"entries_json"`
		}
		var entries []struct{ Kind, Text string }
		_ = json.Unmarshal(stored.Payload, &content)
		_ = json.Unmarshal([]byte(content.Entries), &entries)
		for _, entry := range entries {
			if entry.Kind == "assistant" {
				e.Text += entry.Text
			}
		}
	}
	return e
}

// screen is what events add up to, by run.
type screen map[string]answer

type answer struct {
	text string
	ending
}

func (s screen) show(e *event) {
	a := s[e.RunID]
	switch e.Type {
	case "token":
		a.text += e.Text
	case "run_content_snapshot":
		a.text = e.Text
	case "run_started", "run_finished":
		a.ending = e.ending
	}
	s[e.RunID] = a
}

func (m *model) Commit(ctx context.Context, changes []journal.Change) error {
	for _, change := range changes {
		for _, stored := range change.Events {
			m.add(change.Conversation, parse(stored))
		}
		for _, r := range change.Records {
			if runID, ok := strings.CutPrefix(r.Name, "cursor/"); ok {
				m.cursors[runID] = r.Value
			}
			if runID, ok := strings.CutPrefix(r.Name, "run/"); ok {
				var run struct{ End runs.End }
				_ = json.Unmarshal(r.Value, &run)
				m.dropped[runID] = m.dropped[runID] || run.End.Status == "cancelled" && run.End.Seq == 0
			}
		}
	}
	return m.Journal.Commit(ctx, changes)
}

func (m *model) add(conversation string, e *event) {
	w, before := m.w, m.screen[e.RunID]
	w.note("    stored", storedEvent{e})
	m.logs[conversation] = append(m.logs[conversation], e)
	w.check(e.Seq == int64(len(m.logs[conversation])), "seq %d was stored as event %d", e.Seq, len(m.logs[conversation]))
	if before.Status != "" {
		w.check(before.guess() || e.Type == "run_content_snapshot", "a %s follows the run's outcome", e.Type)
		w.check(e.Type != "run_finished", "a run ended twice")
	}
	m.screen.show(e)
	if j := w.agent.job(e.RunID); j != nil {
		shown := m.screen[e.RunID].text
		w.check(strings.HasPrefix(j.text, shown), "the events say %q, the agent %q", shown, j.text)
	}
}

type storedEvent struct{ *event }

func (e storedEvent) String() string {
	return fmt.Sprintf("%d %s %s %q %v", e.Seq, e.Type, e.RunID, e.Text, e.ending)
}

func (m *model) acknowledged(ack runs.Ack) {
	var stored struct{ Through uint64 }
	_ = json.Unmarshal(m.cursors[ack.RunID], &stored)
	m.w.check(ack.Through <= stored.Through, "record %d was acknowledged, and %d is stored", ack.Through, stored.Through)
	m.w.check(ack.Through >= m.acked[ack.RunID], "the acknowledgement went back from %d to %d", m.acked[ack.RunID], ack.Through)
	m.acked[ack.RunID] = ack.Through
}

// named notes that the agent or a viewer was told which run a key has.
func (m *model) named(key, runID string) {
	m.w.check(m.runOf[key] == "" || m.runOf[key] == runID, "%s made two runs", key)
	m.runOf[key] = runID
}

// unsettled names something that has yet to happen.
func (m *model) unsettled() string {
	w := m.w
	for _, p := range w.prompts {
		runID := m.runOf[p.key]
		j := w.agent.job(runID)
		switch {
		case !p.accepted:
			return p.key + " is not accepted"
		case j != nil && j.Phase != history.Reported && j.Phase != history.Dropped:
			return "the agent still holds the run of " + p.key
		case m.screen[runID].Status == "" && !p.failed && (j == nil || j.Phase != history.Dropped || !m.dropped[runID]):
			return p.key + " has no outcome"
		}
	}
	for _, v := range w.viewers {
		if v.cursor.AfterSeq != int64(len(m.logs[v.conversation])) {
			return fmt.Sprintf("a viewer is at seq %d of %d", v.cursor.AfterSeq, len(m.logs[v.conversation]))
		}
	}
	return ""
}

func (m *model) checkEnd() {
	w := m.w
	w.check(len(m.screen) <= len(w.prompts), "%d prompts made %d runs", len(w.prompts), len(m.screen))
	for _, v := range w.viewers {
		for _, j := range w.agent.jobs {
			if j.ConversationID != v.conversation || j.Phase == history.Dropped {
				continue
			}
			got := v.screen[j.ID]
			// An unconfirmed cancel is final, and what the agent said after it is shown only in an idle conversation.
			overruled := got.Code == "cancel_timeout"
			w.check(got.text == j.text || overruled && len(v.screen) > 1, "a viewer ends with %q, the agent with %q", got.text, j.text)
			w.check(got.Status == string(j.Outcome.State) && !got.guess() || overruled, "a viewer ends with %v, the agent with %v", got.ending, j.Outcome)
		}
	}
}
