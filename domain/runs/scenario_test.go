package runs_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/subscriptions"
)

// A scenario file is a list of stories. "== name" starts one on a fresh
// conversation, "> …" is a step, and the lines after a step are all that it
// must produce. After "~ …" the output is not checked. "#" starts a comment.
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no scenario files")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, story := range strings.Split(string(text), "== ")[1:] {
			name, body, _ := strings.Cut(story, "\n")
			t.Run(name, func(t *testing.T) { play(t, strings.Split(body, "\n")) })
		}
	}
}

func play(t *testing.T, lines []string) {
	w := newWorld(t)
	var step string
	var want []string
	check := func() {
		if got := strings.Join(w.printed, "\n"); strings.HasPrefix(step, ">") && got != strings.Join(want, "\n") {
			t.Fatalf("%s\ngot:\n%s\nwant:\n%s", step, got, strings.Join(want, "\n"))
		}
	}
	for _, line := range lines {
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '>' || line[0] == '~':
			check()
			step, want, w.printed = line, nil, nil
			w.do(strings.Fields(line[1:]))
			w.checkStored()
		default:
			want = append(want, line)
		}
	}
	check()
}

var (
	key      = journal.Key{Agent: "a", Conversation: "c"}
	timeouts = runs.Timeouts{Delivery: 5 * time.Second, Startup: 15 * time.Second}
)

type failer interface {
	Fatalf(string, ...any)
}

// world is one conversation, its journal and its clock.
type world struct {
	t       failer
	c       *runs.Conversation
	stream  journal.Stream
	now     time.Time
	wakeAt  time.Time
	printed []string
	observe func(runs.Outcome)
	// showsInbox adds entries and alerts to what is printed.
	showsInbox bool
}

func newWorld(t failer) *world {
	return &world{t: t, c: runs.NewConversation(key, 0, timeouts), now: time.UnixMilli(1_700_000_000_000), observe: func(runs.Outcome) {}}
}

func number(text string) uint64 {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}

func (w *world) do(words []string) {
	arg := func(i int) string {
		if i < len(words) {
			return words[i]
		}
		return ""
	}
	run := arg(1)
	origin := runs.Origin{RunID: run, Conversation: "c"}
	switch words[0] {
	case "submit", "edit":
		command := &runs.Command{Type: runs.TypeSubmit, Key: "key-" + run, Message: "hi"}
		if words[0] == "edit" {
			command.Type, command.Base = runs.TypeEditResend, &runs.Ref{MessageID: "m0"}
		}
		w.apply(runs.Submit{RunID: run, Command: command})
	case "patient": // a prompt that may wait for an hour
		command := &runs.Command{Type: runs.TypeSubmit, Key: "key-" + run, Message: "hi", Wait: time.Hour}
		w.apply(runs.Submit{RunID: run, Command: command, AgentAway: arg(2) == "away"})
	case "withdraw":
		w.apply(runs.Withdraw{RunID: run})
	case "inbox":
		w.showsInbox = true
	case "seen":
		w.apply(runs.Seen{RunID: run, News: int64(number(arg(2)))})
	case "written":
		w.apply(runs.Written{RunID: run})
	case "undelivered":
		w.apply(runs.Undelivered{RunID: run, Cause: errors.New("gone")})
	case "control", "legacy-control":
		w.apply(runs.Control{RunID: run, Kind: arg(2), ErrorCode: arg(3), Reliable: words[0] == "control"})
	case "batch":
		batch := runs.Batch{Origin: origin, FirstSeq: number(arg(2))}
		for i, word := range words[3:] {
			batch.Records = append(batch.Records, record(word, batch.FirstSeq+uint64(i)))
		}
		w.apply(batch)
	case "flood":
		batch := runs.Batch{Origin: origin, FirstSeq: number(arg(2))}
		for range number(arg(3)) {
			batch.Records = append(batch.Records, record("x", 0))
		}
		w.apply(batch)
		w.printed = w.printed[len(w.printed)-1:]
	case "resume":
		w.apply(runs.Resume{Origin: origin, ReplayFrom: number(arg(2)), ReplayThrough: number(arg(3)), NextSeq: number(arg(3)) + 1})
	case "report":
		report := runs.Report{Active: map[string]bool{}, Finished: map[string]runs.Ending{}, Reliable: true}
		if arg(2) == "active" {
			report.Active[run] = true
		} else if run != "" {
			report.Finished[run] = runs.Ending{Status: arg(2), ErrorCode: arg(3)}
		}
		w.apply(report)
	case "legacy":
		w.apply(runs.NewLegacyEvent(run, arg(2), []byte(arg(3))))
	case "legacy-snapshot":
		w.apply(runs.LegacySnapshot{State: arg(3), Snapshot: runs.Snapshot{RunID: run, Revision: int64(number(arg(2))), Entries: "[" + arg(2) + "]"}})
	case "cancel":
		w.apply(runs.Cancel{})
	case "connected":
		w.apply(runs.Connected{Reliable: arg(1) != "legacy"})
	case "sweep":
		w.apply(runs.Sweep{Online: arg(1) == "online"})
	case "abandon":
		w.apply(runs.Abandon{})
	case "shed":
		w.apply(runs.Shed{})
	case "wait":
		span, _ := time.ParseDuration(arg(1))
		w.wait(span)
	case "restart":
		w.c = w.restored()
		w.apply(runs.Restarted{})
	case "subscribe":
		w.subscribe(int64(number(arg(1))))
	default:
		w.t.Fatalf("unknown step %q", words[0])
	}
}

// record reads "beat", "checkpoint", "end:STATUS", a projection's or an event's JSON, or else a token's text.
func record(word string, seq uint64) runs.Record {
	content := projection(seq, fmt.Sprintf("[%d]", seq))
	status, isEnd := strings.CutPrefix(word, "end:")
	switch {
	case word == "beat":
		return runs.HeartbeatRecord()
	case word == "checkpoint":
		return runs.CheckpointRecord(content, uncompressed)
	case isEnd:
		return runs.TerminalRecord(content, runs.Ending{Status: status}, uncompressed)
	case word[0] == '[':
		return runs.CheckpointRecord(projection(seq, word), uncompressed)
	case word[0] == '{':
		return runs.DeltaRecord([]byte(word), "")
	}
	return runs.DeltaRecord(fmt.Appendf(nil, `{"type":"token","text":%q}`, word), "")
}

func projection(seq uint64, entries string) runs.PackedProjection {
	return runs.PackedProjection{
		CoversThrough: seq - 1, Revision: seq, Compressed: []byte(entries), PlainBytes: uint64(len(entries)),
		SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(entries))),
	}
}

func uncompressed(data []byte) ([]byte, error) { return data, nil }

func (w *world) wait(span time.Duration) {
	end := w.now.Add(span)
	for !w.wakeAt.IsZero() && !w.wakeAt.After(end) {
		w.now = w.wakeAt
		w.apply(runs.Tick{Online: true})
	}
	w.now = end
}

func (w *world) print(parts ...any) {
	w.printed = append(w.printed, strings.Join(strings.Fields(fmt.Sprintln(parts...)), " "))
}

var actions = map[runs.Action]string{runs.Continue: "continue", runs.Replay: "replay", runs.SendCheckpoint: "send-checkpoint", runs.Rejected: "rejected"}

func (w *world) apply(in runs.Input) runs.Outcome {
	out := w.c.Apply(in, w.now)
	w.stream.Apply(out.Change)
	w.wakeAt = out.WakeAt
	w.observe(out)
	for _, e := range out.Change.Events {
		w.print(e.Seq, describe(e.Payload))
	}
	if out.Unlogged != nil {
		w.print("-", describe(out.Unlogged))
	}
	for _, a := range out.Activities {
		if !a.Minor {
			w.print("activity", map[bool]string{true: "idle"}[a.RunID == ""], a.State, a.RunID)
		}
	}
	for _, u := range out.Updates {
		w.print("update", u.RunID, u.Phase, u.ErrorCode)
	}
	for _, o := range out.Orders {
		w.print("order", o.RunID, map[bool]string{true: "cancel", false: "submit"}[o.Command == nil])
	}
	for _, a := range out.Acks {
		w.print("ack", a.RunID, actions[a.Action], a.Through, map[bool]string{true: "terminal"}[a.TerminalCommitted], a.Code)
	}
	if w.showsInbox {
		w.printEntries("entry", out.Entries)
		w.printEntries("alert", out.Alerts)
	}
	return out
}

func (w *world) printEntries(kind string, entries []runs.Entry) {
	for _, e := range entries {
		words := []any{kind, e.RunID, e.State}
		for _, ask := range e.Asks {
			words = append(words, ask.CallID+map[bool]string{true: "?"}[ask.Question])
		}
		if e.UnseenNews != 0 {
			words = append(words, "unseen", e.UnseenNews)
		}
		w.print(words...)
	}
}

type event struct {
	Type, Text, Status, Reason string
	Seq                        int64
	RunID                      string `json:"run_id"`
	ErrorCode                  string `json:"error_code"`
	Entries                    string `json:"entries_json"`
	MessageID                  string `json:"message_id"`
}

func parse(payload []byte) (e event) {
	if err := json.Unmarshal(payload, &e); err != nil {
		panic(fmt.Sprintf("%s: %v", payload, err))
	}
	return e
}

func describe(payload []byte) string {
	e := parse(payload)
	return fmt.Sprintln(e.Type, e.RunID, e.Text, e.MessageID, e.Entries, e.Status, e.ErrorCode, e.Reason)
}

func (w *world) subscribe(afterSeq int64) {
	up := w.c.CatchUp(subscriptions.Cursor{AfterSeq: afterSeq}, "epoch")
	if w.print("latest", up.LatestSeq, map[bool]string{true: "reset"}[up.Reset]); len(up.Events) > 0 {
		w.print("replay from", up.Events[0].Seq)
	}
	if a := up.Activity; a != nil {
		w.print("current", a.RunID, a.State, a.ToolStatus.Text)
	}
	if s := up.Snapshot; s != nil {
		w.print("snapshot", s.Entries, "as of", s.AsOfSeq)
	}
}

func (w *world) restored() *runs.Conversation {
	c, err := runs.Restore(key, w.stream.Clone(), timeouts)
	if err != nil {
		w.t.Fatalf("restore: %v", err)
	}
	return c
}

// checkStored demands that a restart at this point would show a viewer the same.
func (w *world) checkStored() {
	byRun := func(a, b runs.Entry) int { return strings.Compare(a.RunID, b.RunID) }
	listed := func(c *runs.Conversation) string {
		return fmt.Sprint(slices.SortedFunc(slices.Values(c.Entries()), byRun))
	}
	if got, want := listed(w.restored()), listed(w.c); got != want {
		w.t.Fatalf("the inbox after a restart: %s\nbefore it: %s", got, want)
	}
	got, want := w.restored().CatchUp(subscriptions.Cursor{}, ""), w.c.CatchUp(subscriptions.Cursor{}, "")
	if len(got.Events)+len(want.Events) == 0 {
		got.Events = want.Events
	}
	if !reflect.DeepEqual(got, want) {
		w.t.Fatalf("after a restart: %+v %+v\nbefore it: %+v %+v", got, got.Activity, want, want.Activity)
	}
}
