package notes

import (
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/refusal"
)

func TestProjectMemoryHoldsInItsFolderAndBelow(t *testing.T) {
	m := Memory{Scope: project, Workdir: "/src/shop"}
	for workdir, want := range map[string]bool{"/src/shop": true, "/src/shop/api": true, "/src/shopping": false, "/src": false} {
		if got := m.HoldsIn(workdir); got != want {
			t.Errorf("%s: got %v, want %v", workdir, got, want)
		}
	}
}

func TestMemoryIsCheckedAndBoundedForEachScope(t *testing.T) {
	full, _, _ := Memories{}.Add(Memory{Slug: "a", Body: strings.Repeat("x", maxScopeBytes-10)})
	for m, want := range map[Memory]refusal.Kind{
		{Slug: " 我的 习惯 ", Body: "b"}:                                       "",
		{Slug: "b", Body: "over the limit"}:                                refusal.TooLarge,
		{Slug: "b", Body: "over the limit", Scope: project, Workdir: "/w"}: "",
		{Slug: "../b", Body: "b"}:                                          refusal.Invalid,
		{Slug: "b", Body: " \n"}:                                           refusal.Invalid,
		{Slug: "b", Body: "b", Scope: "team"}:                              refusal.Invalid,
		{Slug: "a", Body: "b"}:                                             refusal.Conflict,
	} {
		if _, _, err := full.Add(m); refusal.KindOf(err) != want {
			t.Errorf("%+v: got %v, want %q", m, err, want)
		}
	}
}

func TestSkillsBeyondTheBudgetAreOnlyNamed(t *testing.T) {
	told := Briefing([]Skill{
		{Name: "a", Body: strings.Repeat("x", maxInlineSkillBytes)}, {Name: "b", Path: "/b/SKILL.md", Body: "unsaid"}, {Name: "broken", Problem: "p"},
	}, nil, "/")
	if !strings.Contains(told, "/b/SKILL.md") || strings.Contains(told, "unsaid") || strings.Contains(told, "broken") {
		t.Fatalf("got …%s", told[maxInlineSkillBytes:])
	}
}
