package history

import (
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/refusal"
)

func TestFirstTitleIsOneLineOf48Characters(t *testing.T) {
	full := strings.Repeat("é", 48)
	for prompt, want := range map[string]string{" fix\n\tthe  build ": "fix the build", full: full, full + "x": full + "..."} {
		if got := FirstTitle(prompt); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTitleIsTrimmedAndBounded(t *testing.T) {
	full := strings.Repeat("é", 200)
	for _, c := range []struct {
		typed, want string
		kind        refusal.Kind
	}{{" a ", "a", ""}, {full, full, ""}, {" \n", "", refusal.Invalid}, {full + "x", "", refusal.TooLarge}} {
		if got, err := ParseTitle(c.typed); got != c.want || refusal.KindOf(err) != c.kind {
			t.Errorf("got %q and %v, want %q and %q", got, err, c.want, c.kind)
		}
	}
}

func TestPagesCountFromOne(t *testing.T) {
	for _, c := range []struct{ page, size, skip, limit int }{
		{0, 0, 0, 80}, {-1, -1, 0, 80}, {1, 10, 0, 10}, {3, 10, 20, 10}, {2, 999, 200, 200},
	} {
		if got, want := Page(c.page, c.size), (Query{Skip: c.skip, Limit: c.limit}); got != want {
			t.Errorf("Page(%d, %d): got %+v, want %+v", c.page, c.size, got, want)
		}
	}
}
