package runs_test

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
)

func TestMalformedCommandsNameTheirFault(t *testing.T) {
	edit := func(ref runs.Ref) func(*runs.Command) {
		return func(c *runs.Command) { c.Type, c.Base = runs.TypeEditResend, &ref }
	}
	model := func(m runs.Model) func(*runs.Command) { return func(c *runs.Command) { c.Model = &m } }
	for want, spoil := range map[string]func(*runs.Command){
		"unsupported chat command":                      func(c *runs.Command) { c.Type = "chat.other" },
		"base_message_ref is required":                  func(c *runs.Command) { c.Type = runs.TypeEditResend },
		"base_message_ref indexes must be":              edit(runs.Ref{MessageIndex: -1}),
		"base_message_ref requires":                     edit(runs.Ref{SegmentID: " "}),
		"base_message_ref role must be user":            edit(runs.Ref{SegmentID: "s", MessageID: "m", Role: "assistant", ContentHash: "h"}),
		"selected_model.custom_provider_id is required": model(runs.Model{}),
		"selected_model.model is required":              model(runs.Model{ProviderID: "p"}),
		"selected_model.provider_type is required":      model(runs.Model{ProviderID: "p", Name: "m"}),
		"selected_model.provider_type must be":          model(runs.Model{ProviderID: "p", Name: "m", ProviderType: "other"}),
		"client_request_id is required":                 func(c *runs.Command) { c.Key = "\t" },
		"client_request_id must not exceed":             func(c *runs.Command) { c.Key = strings.Repeat("k", 513) },
		"message is required":                           func(c *runs.Command) { c.Message, c.Files = "\r\n", []runs.File{{Name: "no path"}} },
		"message must not exceed":                       func(c *runs.Command) { c.Message = strings.Repeat("\x01", 1<<20) },
		"a message can have at most":                    func(c *runs.Command) { c.Files = make([]runs.File, 257) },
	} {
		command := runs.Command{Type: runs.TypeSubmit, Key: "k", Message: "hi"}
		spoil(&command)
		if err := command.Normalise(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCommandsAreNormalised(t *testing.T) {
	file := runs.File{RelativePath: "u/a", Name: "a", Kind: "text"}
	got := runs.Command{
		Type: " chat.submit ", Key: " k", Conversation: "c\n", Mode: "x", Safety: "x", QueuePolicy: "x", Base: &runs.Ref{}, Controls: &runs.Controls{Reasoning: "x"},
		Files: []runs.File{file, file, {RelativePath: "u/b", Name: "b", Kind: "exe"}},
	}
	want := runs.Command{Type: runs.TypeSubmit, Key: "k", Conversation: "c", Mode: "text", QueuePolicy: "auto", Controls: &runs.Controls{Reasoning: "high"}, Files: []runs.File{file}}
	if err := got.Normalise(); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}

	opener := runs.NewConversation(key, 0, timeouts).Apply(runs.Submit{RunID: "R", Command: &got}, time.Unix(1, 0)).Change.Events[0].Payload
	const wantOpener = `{"type":"user_message","conversation_id":"c","run_id":"R","seq":1,"client_request_id":"k","message":"",` +
		`"uploaded_files":[{"relative_path":"u/a","absolute_path":"","file_name":"a","kind":"text","size_bytes":0}],` +
		`"execution_mode":"text","workdir":"","command_safety_mode":"",` +
		`"runtime_controls":{"thinking_enabled":false,"native_web_search_enabled":false,"reasoning":"high","plan_mode_enabled":false},"selected_model":null}`
	if string(opener) != wantOpener {
		t.Errorf("got  %s\nwant %s", opener, wantOpener)
	}
}

func TestReceiptsLastADayAndAreBounded(t *testing.T) {
	start := time.UnixMilli(1_700_000_000_000)
	ledger, stream := runs.NewLedger(), new(journal.Stream)
	for i := range 50_001 {
		stream.Apply(journal.Change{Records: ledger.Add(runs.Receipt{Key: strconv.Itoa(i), RunID: "R", AtMilli: start.UnixMilli() + int64(i)})})
	}
	restored := runs.NewLedger()
	if err := restored.Restore(stream.Records); err != nil {
		t.Fatal(err)
	}
	has := func(key string) bool {
		_, ok := restored.Find(key)
		return ok
	}
	if has("0") || !has("1") {
		t.Errorf("past the limit, the oldest is known: %v, the next: %v", has("0"), has("1"))
	}
	if restored.Prune(start.Add(24*time.Hour + 10*time.Millisecond)); has("9") || !has("10") {
		t.Errorf("after a day, an older receipt is known: %v, a younger: %v", has("9"), has("10"))
	}
}

func TestAConversationBoundsItsRuns(t *testing.T) {
	w := newWorld(t)
	for i := range 100 {
		w.do([]string{"batch", "ended" + strconv.Itoa(i), "1", "end:completed"})
	}
	for i := range 256 {
		w.do([]string{"control", "open" + strconv.Itoa(i), "claimed"})
	}
	ack := w.apply(runs.Resume{Origin: runs.Origin{RunID: "one more"}, NextSeq: 1}).Acks[0]
	if got := len(w.restored().RunIDs()); got != 32+256 || ack.Code != "too_many_runs" {
		t.Errorf("%d runs are stored and one more got %q, want 288 and too_many_runs", got, ack.Code)
	}
}

func TestAWaitingPromptCountsEveryLongText(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for name, command := range map[string]runs.Command{
		"message":   {Message: long},
		"file":      {Files: []runs.File{{Name: long}}},
		"model":     {Model: &runs.Model{Name: long}},
		"reference": {Base: &runs.Ref{ContentHash: long}},
	} {
		command.Wait = time.Hour
		c := runs.NewConversation(key, 0, timeouts)
		c.Apply(runs.Submit{RunID: "R", Command: &command, AgentAway: true}, time.Unix(1, 0))
		if got := c.Bytes(); got < len(long) {
			t.Errorf("%s: got %d bytes, want at least %d", name, got, len(long))
		}
	}
}
