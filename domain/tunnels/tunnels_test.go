package tunnels_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/tunnels"
)

func reconcile(old []tunnels.Tunnel, now int64, specs ...tunnels.Spec) (result []tunnels.Tunnel, summary []string) {
	result = tunnels.Reconcile(old, specs, time.Unix(now, 0), func(s tunnels.Spec) (string, error) {
		if s.ID == "unstorable" {
			return "", errors.New("disk full")
		}
		return fmt.Sprint("slug", now), nil
	})
	for _, t := range result {
		line := fmt.Sprint(t.ID, " ", t.TargetURL, " ", t.Slug)
		if t.Local != nil {
			line += t.Local.Error[:9]
		}
		summary = append(summary, line)
	}
	return result, summary
}

func spec(id, target string) tunnels.Spec { return tunnels.Spec{ID: id, TargetURL: target} }

func TestAKnownTunnelKeepsItsSlugAndPlace(t *testing.T) {
	first, _ := reconcile(nil, 1, spec("z", "old"), spec("dropped", "t"))
	_, got := reconcile(first, 2,
		spec("a", "t"), spec("z", "new"), spec("z", "repeat"), spec("", "t"), spec("no target", ""),
		tunnels.Spec{ID: "expired", TargetURL: "t", ExpiresAt: 2}, spec("unstorable", "t"), spec("long", strings.Repeat("x", 5000)),
	)
	if want := []string{"z new slug1", "a t slug2", "long  a tunnel'", "unstorable t disk full"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASixthTunnelIsReportedAndServedWhenThereIsRoom(t *testing.T) {
	var specs []tunnels.Spec
	for i := range 100 {
		specs = append(specs, spec(fmt.Sprintf("%02d", i), "t"))
	}
	first, got := reconcile(nil, 1, specs...)
	if len(got) != 37 || got[4] != "04 t slug1" || got[5] != "05 t an agent " {
		t.Errorf("got %q", got)
	}
	if _, got = reconcile(first, 2, specs[1:6]...); got[4] != "05 t slug2" {
		t.Errorf("got %q", got)
	}
}

func TestHintsAndLabels(t *testing.T) {
	slug := tunnels.NewSlug([24]byte{0xfb})
	for hint, usable := range map[string]bool{slug: true, slug[:22]: true, slug[:21]: false, slug + "/": false, strings.Repeat("a", 65): false} {
		if got := (tunnels.Spec{SlugHint: hint}).UsableHint(); (got == hint) != usable {
			t.Errorf("hint %q gives %q", hint, got)
		}
	}
	if label := tunnels.Label(slug); len(label) != 32 || label != strings.ToLower(label) || label == tunnels.Label(strings.ToLower(slug)) {
		t.Errorf("label %q", label)
	}
}
