package files

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/refusal"
)

func TestPathsStayInside(t *testing.T) {
	for text, want := range map[string]Path{"": "", ".": "", "a//b/": "a/b", "./ a ": " a ", "a..b": "a..b", "-x": "-x"} {
		if got, err := ParsePath(text); got != want || err != nil {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"..", "a/../b", "/a", "a\x00", strings.Repeat("a", 256), strings.Repeat("a/", 2049)} {
		if got, err := ParsePath(text); refusal.KindOf(err) != refusal.Invalid {
			t.Errorf("%.20q: got %q and %v, want a refusal", text, got, err)
		}
	}
}

func TestEverySpellingOfGitIsKnown(t *testing.T) {
	for name, want := range map[string]bool{".git": true, ".GiT": true, ".git. ": true, "GIT~1": true, ".g\u200cit": true, ".git:x": true, ".github": false, "git": false} {
		if IsGitName(name) != want {
			t.Errorf("%q: got %v, want %v", name, !want, want)
		}
	}
}

func TestProjectKey(t *testing.T) {
	for folder, want := range map[string]string{" /Src/a/ ": "/Src/a", "/": "/", `\\?\C:\Src\`: "c:/src", `C:\`: "c:/"} {
		if got := ProjectKey(folder); got != want {
			t.Errorf("%q: got %q, want %q", folder, got, want)
		}
	}
}

func TestASaveKeepsTheFilesForm(t *testing.T) {
	for _, c := range [][3]string{
		{"a\r\nb\r\n", "a\nnew\nb\n", "a\r\nnew\r\nb\r\n"},
		{"\uFEFFa\n", "b\n", "\uFEFFb\n"},
		{"\uFEFFa\r\n", "\uFEFFb", "\uFEFFb"},
		{"a\rb\r", "a\nc\n", "a\rc\r"},
		{"a\r\n\nb\r\n\r\nc", "a\n\nB\n\nc", "a\r\n\nB\r\n\r\nc"},
		{"a\r\n", "a\r\nb\n", "a\r\nb\n"},
	} {
		old := File{Data: []byte(c[0])}
		if got, err := (Edit{c[1], old.Hash()}).Apply(&old); string(got) != c[2] || err != nil {
			t.Errorf("%q edited to %q: got %q and %v, want %q", c[0], c[1], got, err, c[2])
		}
	}
}

func TestASaveNeverOverwritesWhatWasNotRead(t *testing.T) {
	text, latin1 := &File{Data: []byte("now")}, &File{Data: []byte("caf\xe9")}
	for name, c := range map[string]struct {
		old  *File
		edit Edit
		want refusal.Kind
	}{
		"changed":   {text, Edit{"x", latin1.Hash()}, refusal.Conflict},
		"deleted":   {nil, Edit{"x", text.Hash()}, refusal.Conflict},
		"not new":   {text, Edit{"x", ""}, refusal.Conflict},
		"not UTF-8": {latin1, Edit{"x", latin1.Hash()}, refusal.Invalid},
		"too long":  {nil, Edit{strings.Repeat("x", MaxTextBytes+1), ""}, refusal.TooLarge},
	} {
		if _, err := c.edit.Apply(c.old); refusal.KindOf(err) != c.want {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestSearchRanksNamesFirstThenShallowPaths(t *testing.T) {
	found := []Entry{{Path: "main/x"}, {Path: "domain.go"}, {Path: "a/b/Main.go"}, {Path: "other"}, {Path: "z/main.go"}}
	want := []Entry{{Path: "z/main.go"}, {Path: "a/b/Main.go"}, {Path: "domain.go"}, {Path: "main/x"}}
	if got := Search(found, " MAIN "); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestANoticeHoldsSixtyFourPaths(t *testing.T) {
	var change Change
	for i := range 128 {
		change = change.Merge(Changed(Path(fmt.Sprint(i % 64))))
	}
	if more := change.Merge(Changed("one more")); change.Truncated || !more.Truncated || len(more.Paths) != 64 {
		t.Fatalf("got %+v, want 64 paths, and truncated only by the 65th", more)
	}
}
