package porttest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/notes"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
)

// Calendar checks schedules in zones, across changes of the clock.
func Calendar(t *testing.T, calendar ports.Calendar) {
	for _, c := range []struct{ expression, zone, after, want string }{
		{"0 9 * * *", "Asia/Shanghai", "2026-01-01T00:30:00Z", "01-01 01:00:00, 01-02 01:00:00"},
		{" 30  0 9 * * MON-Fri\n", "UTC", "2026-01-02T10:00:00Z", "01-05 09:00:30, 01-06 09:00:30"},
		{"0 0 * * 6-7", "UTC", "2026-01-01T00:00:00Z", "01-03 00:00:00, 01-04 00:00:00"},
		{"0 0 * * 7", "UTC", "2026-01-01T00:00:00Z", "01-04 00:00:00, 01-11 00:00:00"},
		{"@Daily", "Asia/Kolkata", "2026-01-01T00:00:00Z", "01-01 18:30:00, 01-02 18:30:00"},
		// An hour that is skipped, and one that is repeated, east and west of Greenwich.
		{"30 2 * * *", "America/New_York", "2026-03-08T00:00:00Z", "03-08 07:30:00, 03-09 06:30:00"},
		{"30 2 * * *", "Europe/Berlin", "2026-03-29T00:00:00Z", "03-29 01:30:00, 03-30 00:30:00"},
		{"30 1 * * *", "America/New_York", "2026-11-01T00:00:00Z", "11-01 05:30:00, 11-02 06:30:00"},
		{"30 2 * * *", "Europe/Berlin", "2026-10-24T23:00:00Z", "10-25 01:30:00, 10-26 01:30:00"},
		{"30 * * * *", "America/New_York", "2026-11-01T05:00:00Z", "11-01 05:30:00, 11-01 06:30:00"},
	} {
		after, err := time.Parse(time.RFC3339, c.after)
		first, firstErr := calendar.Next(c.expression, c.zone, after)
		second, secondErr := calendar.Next(c.expression, c.zone, first)
		must(t, errors.Join(err, firstErr, secondErr))
		if got := first.UTC().Format("01-02 15:04:05, ") + second.UTC().Format("01-02 15:04:05"); got != c.want {
			t.Errorf("%q in %s: got %s, want %s", c.expression, c.zone, got, c.want)
		}
	}
	for _, bad := range [][2]string{{"", ""}, {"TZ=UTC", ""}, {"61 * * * *", ""}, {"0 0 30 2 *", ""}, {"@every 1s", ""}, {"* * * * *", "../x"}} {
		if _, err := calendar.Next(bad[0], bad[1], time.Unix(0, 0)); refusal.KindOf(err) != refusal.Invalid {
			t.Errorf("%q: got %v, want a refusal", bad, err)
		}
	}
}

// Scripts checks a runner of POSIX scripts.
func Scripts(t *testing.T, scripts ports.Scripts) {
	t.Setenv("PATCHBAY_TOKEN", "secret")
	for script, want := range map[string]string{
		`printf "<$PATCHBAY_TOKEN>"`:    "<> <nil>",
		`printf 0123456789 >&2; exit 2`: "23456789 the command exited with code 2",
	} {
		output, err := scripts.Run(t.Context(), script, t.TempDir(), 8)
		equal(t, fmt.Sprint(output, " ", err), want)
	}
	late := errors.New("late")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, late)
	defer cancel()
	_, err := scripts.Run(ctx, "sleep 600 & wait", t.TempDir(), 8)
	expectError(t, err, late)
}

// Skills checks an empty folder.
func Skills(t *testing.T, skills ports.Skills) {
	want := notes.Skill{Name: "发布", Description: "When: asked # or not", Body: "Step one.\n\n---\n\nStep two."}
	must(t, errors.Join(skills.Write(notes.Skill{Name: want.Name, Description: "old", Body: "old"}), skills.Write(want)))
	listed, err := skills.List()
	must(t, err)
	want.Path = listed[0].Path
	equal(t, listed, []notes.Skill{want})
	for limit, want := range []string{"[] true", "[发布/SKILL.md] false"} {
		paths, more, err := skills.Files(limit)
		must(t, err)
		equal(t, fmt.Sprint(paths, more), want)
	}
	for _, name := range []string{"", ".", "..", "../x", "/", "发布/SKILL.md", "none"} {
		equal(t, refusal.KindOf(skills.Delete(name)), refusal.NotFound)
	}
	must(t, skills.Delete(want.Name))
	_, err = skills.Read("发布/SKILL.md")
	equal(t, refusal.KindOf(err), refusal.NotFound)
}

// Programs checks an engine whose first provider has a command and modes, and lists the sessions that it opens.
func Programs(t *testing.T, programs ports.Programs) {
	ctx, id, workdir := t.Context(), programs.Installed()[0].ID, t.TempDir()
	for _, afresh := range []bool{false, false, true} {
		offer, err := programs.Describe(ctx, id, workdir, afresh)
		must(t, err)
		equal(t, len(offer.Commands) > 0 && engines.Has(offer.Modes, offer.Mode), true)
	}
	sessions, err := programs.Sessions(ctx, id, workdir)
	must(t, err)
	equal(t, len(sessions), 2)
	turns, err := programs.Replay(ctx, sessions[0])
	must(t, err)
	equal(t, []any{sessions[0].Ours, len(turns)}, []any{true, 0})

	missing := engines.Definition{Name: "Missing", Command: "/no/such/program"}
	_, err = programs.Check(missing)
	before := programs.Installed()
	programs.Define([]engines.Definition{missing})
	equal(t, []any{err != nil, programs.Installed()}, []any{true, before})
}
