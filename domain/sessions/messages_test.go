package sessions_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/sessions"
)

func TestHistoryBecomesMessagesOfBlocks(t *testing.T) {
	const hi = `[{"role":"user","content":[{"type":"text","text":"hi"}],"timestamp":0}]`
	const result = `[{"role":"toolResult","content":[{"type":"text","text":"no"}],"timestamp":7,"toolCallId":"t1","toolName":"Bash","isError":true}]`
	for stored, want := range map[string]string{
		``: `[]`, `null`: `[]`, `[]`: `[]`, result: result,
		`[{"role":"user","content":"hi"}]`:                                          hi,
		`[{"role":"user", "content": [{"type":"text","text":"hi"}]}]`:               hi,
		`[{"role":"user","content":"hi\nfiles: a","liveAgentDisplayContent":"hi"}]`: hi,
		`[{"role":"user","timestamp":"noon","content":"hi"}]`:                       hi,
		`[7,null,{"role":"summary","content":"x"},{"role":"user","content":"hi"}]`:  hi,
	} {
		messages, err := sessions.ReadMessages(stored, 10)
		if got, _ := json.Marshal(messages); err != nil || string(got) != want {
			t.Errorf("%s gave %s, %v; want %s", stored, got, err, want)
		}
	}
}

func TestHistoryThatIsNoArrayIsAnError(t *testing.T) {
	for _, stored := range []string{`{}`, `[{"role":`, `hello`} {
		if _, err := sessions.ReadMessages(stored, 10); err == nil {
			t.Errorf("%s was taken", stored)
		}
	}
}

func TestHistoryIsTheNewestThatFitOldestFirst(t *testing.T) {
	for name, tc := range map[string]struct {
		mebibytes []int
		limit     int
		want      string
	}{
		"the limit":              {[]int{0, 0, 0}, 2, "1 2"},
		"6 MiB, with no hole":    {[]int{0, 2, 2, 2}, 10, "2 3"},
		"one message over 6 MiB": {[]int{0, 6, 0}, 10, "0 [This message is over 6 MiB.] 2"},
	} {
		var stored, got []string
		for i, size := range tc.mebibytes {
			stored = append(stored, fmt.Sprintf(`{"role":"assistant","content":"%d%s"}`, i, strings.Repeat(" ", size<<20)))
		}
		messages, err := sessions.ReadMessages("["+strings.Join(stored, ",")+"]", tc.limit)
		for _, m := range messages {
			var blocks []struct{ Text string }
			encoded, _ := json.Marshal(m.Content)
			_ = json.Unmarshal(encoded, &blocks)
			got = append(got, strings.TrimSpace(blocks[0].Text))
		}
		if err != nil || strings.Join(got, " ") != tc.want {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, tc.want)
		}
	}
}

func FuzzHistoryCanAlwaysBeSent(f *testing.F) {
	f.Add(`[{"role":"user","content":[1,{}]},{"role":"assistant","content":{}},{"role":"toolResult","isError":3}]`)
	f.Fuzz(func(t *testing.T, stored string) {
		messages, _ := sessions.ReadMessages(stored, 2)
		if _, err := json.Marshal(messages); err != nil || len(messages) > 2 {
			t.Errorf("got %d messages and %v", len(messages), err)
		}
	})
}
