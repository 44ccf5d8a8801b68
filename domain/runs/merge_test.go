package runs_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
)

func TestAReplayJoinsOnlyProseThatDiffersInNothingElse(t *testing.T) {
	up := runs.CatchUp{Snapshot: &runs.Snapshot{AsOfSeq: 11}}
	for i, members := range []string{
		`"token","text":"a\"","round":1`, `"token","text":"\ud83d","round":1`, `"token","text":"\ude00\\","round":1`,
		`"token","text":"b","round":2`,
		`"token","text":"","round":2,"usage":{}`,
		`"token","text":"c","checkpoint":{}`, `"token","text":"d","checkpoint":{}`,
		`"tool_status","text":"e"`, `"tool_status","text":"f"`,
		`"thinking","text":"g"`, `"thinking","text":"h"`,
		`"thinking","text":"i"`,
		`"thinking","text":7`,
	} {
		up.Events = append(up.Events, journal.Event{Seq: int64(i + 1), Payload: fmt.Appendf(nil, `{"type":%s,"seq":%d}`, members, i+1)})
	}
	want := []string{`{"type":"token","round":1,"first_seq":1,"seq":3,"text":"a\"\ud83d\ude00\\"}`}
	for _, e := range up.Events[3:9] {
		want = append(want, string(e.Payload))
	}
	want = append(want, `{"type":"thinking","first_seq":10,"seq":11,"text":"gh"}`, string(up.Events[11].Payload), string(up.Events[12].Payload))
	var got []string
	for _, payload := range up.Merged() {
		got = append(got, string(payload))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%q\nwant\n%q", got, want)
	}
}

func TestAListingKeepsEveryOpenRunAndTheNewestEnded(t *testing.T) {
	entries := []runs.Entry{{State: "running"}}
	for at := range int64(150) {
		entries = append(entries, runs.Entry{State: "completed", UpdatedAt: at + 1})
	}
	got := runs.Newest(entries, func(e runs.Entry) runs.Entry { return e })
	if len(got) != 101 || got[0].UpdatedAt != 150 || got[99].UpdatedAt != 51 || got[100].State != "running" {
		t.Errorf("got %d entries, from %+v to %+v", len(got), got[0], got[len(got)-1])
	}
}
