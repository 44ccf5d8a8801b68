package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestToolCallsGetTheNamesThatClientsDraw(t *testing.T) {
	for _, c := range []struct{ update, name, arguments, summary string }{
		{`"kind":"execute","title":"List","rawInput":{"command":"ls -l"}`, "Bash", `{"command":"ls -l"}`, "ls -l"},
		{`"kind":"execute","rawInput":{"command":["sh","-c","a b"]}`, "Bash", `{"command":"sh -c 'a b'"}`, "sh -c 'a b'"},
		{`"kind":"execute","title":"touch x"`, "Bash", `{"command":"touch x"}`, "touch x"},
		{`"kind":"read","title":"Read a","rawInput":{"file_path":"/a"}`, "Read", `{"path":"/a"}`, "Read a\n" + `{"file_path":"/a"}`},
		{`"kind":"delete","title":"rm","locations":[{"path":"/a"}]`, "Delete", `{"path":"/a"}`, "rm"},
		{
			`"kind":"edit","content":[{"type":"diff","path":"/a","oldText":"1\n2\n3\n","newText":"1\nx\n3\n"}]`,
			"Edit", `{"new_string":"1\nx\n3\n","old_string":"1\n2\n3\n","path":"/a"}`, "/a\n-2\n+x",
		},
		{`"kind":"edit","content":[{"type":"diff","path":"/a","newText":"new"}]`, "Write", `{"content":"new","path":"/a"}`, "/a\n+new"},
		{`"kind":"search","rawInput":{"pattern":"x"}`, "Grep", `{"pattern":"x"}`, `{"pattern":"x"}`},
		{`"kind":"search","name":"Glob","rawInput":{"pattern":"*"}`, "Glob", `{"pattern":"*"}`, `{"pattern":"*"}`},
		{`"kind":"other","title":"send mail","rawInput":[1]`, "send mail", `{"description":"send mail"}`, "send mail\n[1]"},
	} {
		var update sdk.ToolCallUpdate
		if err := json.Unmarshal([]byte(`{"toolCallId":"1",`+c.update+`}`), &update); err != nil {
			t.Fatal(err)
		}
		var call tool
		call.merge(newsOf(update))
		shown := call.describe()
		got, want := []string{shown.Name, string(shown.Arguments), call.approvalSummary()}, []string{c.name, c.arguments, c.summary}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", c.update, got, want)
		}
	}
}

func TestPermissionsAreAnsweredByKindAndReusedIDsStayApart(t *testing.T) {
	engine, question := scripted(t, acptest.Loads, Config{})
	question.Text = `update {"sessionUpdate":"tool_call","toolCallId":"1","title":"run","kind":"execute","rawInput":{"command":"ls"}};` +
		`ask {"toolCallId":"1"};` +
		`update {"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed","content":[{"type":"content","content":{"type":"text","text":"a.txt"}}]};` +
		`ask {"toolCallId":"1","kind":"execute","title":"rm a.txt"}`
	var asked []string
	heard := porttest.Listener{OnApproval: func(_ context.Context, call transcript.Call) bool {
		asked = append(asked, call.ID+" "+call.Approval)
		return call.Approval == "ls"
	}}
	if _, err := engine.Answer(t.Context(), question, &heard); err != nil {
		t.Fatal(err)
	}
	events := heard.Events()
	if len(events) != 4 {
		t.Fatalf("got %+v, want a call, text, a result and text", events)
	}
	got := fmt.Sprint(asked, events[0].Call.Name, *events[2].Result, heard.Text())
	if want := "[1 ls 1#1 rm a.txt]Bash{1 a.txt false []}[allow_once][reject_once]"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestCallAnnouncedDuringItsApprovalStaysOneCall(t *testing.T) {
	var heard porttest.Listener
	turn := newTurn(t.Context(), &heard)
	defer turn.close()
	send := func(members string) {
		var update sdk.SessionUpdate
		if err := json.Unmarshal([]byte(`{"toolCallId":"1",`+members+`}`), &update); err != nil {
			t.Fatal(err)
		}
		turn.update(update)
	}
	heard.OnApproval = func(context.Context, transcript.Call) bool {
		send(`"sessionUpdate":"tool_call","title":"ls","kind":"execute"`)
		return true
	}
	turn.permit(t.Context(), sdk.RequestPermissionRequest{ToolCall: sdk.ToolCallUpdate{ToolCallId: "1"}})
	send(`"sessionUpdate":"tool_call_update","status":"completed"`)

	events := heard.Events()
	if len(events) != 2 {
		t.Fatalf("got %+v, want a call and its result", events)
	}
	if got := []string{events[0].Call.ID, events[1].Result.CallID}; !slices.Equal(got, []string{"1", "1"}) {
		t.Fatalf("got ids %q, want the one that was approved", got)
	}
}
