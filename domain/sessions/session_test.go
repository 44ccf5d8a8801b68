package sessions_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/sessions"
)

func TestPatchChangesOnlyWhatItNames(t *testing.T) {
	child := sessions.Session{Key: sessions.KeyOf("laptop", "subagent:x")}
	set := sessions.Session{Key: child.Key, Verbosity: sessions.VerboseFull, SpawnedBy: "agent:Laptop:main"}
	for name, tc := range map[string]struct {
		before, want sessions.Session
		patch        sessions.Patch
	}{
		"nothing":                         {set, set, sessions.Patch{}},
		"both, as typed":                  {child, set, sessions.Patch{Verbosity: new(" FULL\n"), SpawnedBy: new(" agent:Laptop:main\n")}},
		"the same parent":                 {set, set, sessions.Patch{SpawnedBy: new("agent:Laptop:main")}},
		"the same parent in another case": {set, set, sessions.Patch{SpawnedBy: new("agent:laptop:main")}},
		"verbosity cleared":               {set, sessions.Session{Key: child.Key, SpawnedBy: set.SpawnedBy}, sessions.Patch{Verbosity: new("")}},
	} {
		if got, err := tc.patch.Apply(tc.before); err != nil || got != tc.want {
			t.Errorf("%s: got %#v, %v; want %#v", name, got, err, tc.want)
		}
	}
}

func TestBadPatchIsRefusedWithItsCause(t *testing.T) {
	for _, tc := range []struct {
		name  string
		patch sessions.Patch
		want  string
	}{
		{"main", sessions.Patch{Verbosity: new("loud")}, "off, on or full"},
		{"main", sessions.Patch{SpawnedBy: new("first")}, "only for sessions named"},
		{"acp:x", sessions.Patch{SpawnedBy: new(" ")}, "must be a session key"},
		{"acp:x", sessions.Patch{SpawnedBy: new(strings.Repeat("x", sessions.MaxKeyBytes+1))}, "up to 512 bytes"},
		{"acp:x", sessions.Patch{SpawnedBy: new("second")}, "cannot be changed"},
	} {
		_, err := tc.patch.Apply(sessions.Session{Key: sessions.KeyOf("laptop", tc.name), SpawnedBy: "first"})
		if !errors.As(err, new(sessions.Invalid)) || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want %q", err, tc.want)
		}
	}
}

func TestRowOfGlobalHasNoAgentAndTheNewestTime(t *testing.T) {
	row := sessions.Session{Key: sessions.KeyOf("laptop", "Global"), Conversation: "c1"}.
		Row(sessions.Summary{Title: "Hello", Model: "m", UpdatedAt: 5}, sessions.LastRun{Status: sessions.Done, StartedAt: 3, EndedAt: 9})
	const want = `{"key":"global","kind":"global","sessionId":"c1","displayName":"Hello","updatedAt":9,"model":"m","hasActiveRun":false,"status":"done","startedAt":3,"endedAt":9}`
	if got, _ := json.Marshal(row); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestQuerySelectsByKeyTitleAndParentInAnyCase(t *testing.T) {
	key, row := sessions.KeyOf("Laptop", "subagent:review"), sessions.Row{Facts: sessions.Facts{Title: "Fix the Build", SpawnedBy: "agent:Laptop:main"}}
	for query, want := range map[sessions.Query]bool{
		{}: true, {Search: "REVIEW"}: true, {Search: "laptop:"}: true, {Search: " the build\n"}: true, {Search: "deploy"}: false,
		{SpawnedBy: "agent:laptop:main "}: true, {SpawnedBy: "agent:laptop:ma"}: false, {Search: "deploy", SpawnedBy: "agent:laptop:main"}: false,
	} {
		if got := query.Selects(key, row); got != want {
			t.Errorf("%+v: got %v, want %v", query, got, want)
		}
	}
}

func TestPairListsEachConversationOnceUnderItsAliasOrID(t *testing.T) {
	named := func(name string) sessions.Key { return sessions.KeyOf("laptop", name) }
	stored := []sessions.Session{
		{Key: named("main"), Conversation: "C1"},
		{Key: named("c2"), Verbosity: sessions.VerboseOn},
		{Key: named("subagent:x"), SpawnedBy: "main"},
		{Key: named("deleted"), Conversation: "C9"},
		{Key: named("starting"), PendingKey: "k"},
	}
	var got []string
	for s, summary := range sessions.Pair("laptop", stored, []sessions.Summary{{ID: "C1", Title: "one"}, {ID: "C2", Title: "two"}, {ID: "C3", Title: "three"}}) {
		got = append(got, strings.Join([]string{s.Name, s.Conversation, summary.Title, string(s.Verbosity)}, "/"))
	}
	if want := []string{"main/C1/one/", "c2/C2/two/on", "c3/C3/three/", "subagent:x///"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
