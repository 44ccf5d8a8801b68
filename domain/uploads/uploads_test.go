package uploads

import (
	"strings"
	"testing"
)

func TestAFileGetsASafeNameThatTellsItsKind(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n"
	for _, c := range []struct {
		name, data, wantName, wantData string
		kind                           Kind
	}{
		{"../../é x.md", "a\r\n", "é x.md", "a\r\n", Text},
		{`C:\fakepath\a?.PDF`, "\x00", "a_.PDF", "\x00", "pdf"},
		{"TAKEN.txt", "", "TAKEN-2.txt", "", Text},
		{"blob", png, "blob.png", png, Image},
		{".env", "\uFEFFa", "file.env", "a", Text},
		{"-rf", "\xff\xfe\xe9\x00", "file-rf", "é", Text},
		{"nul.txt", "\xfe\xff\x00\xe9", "filenul.txt", "é", Text},
		{"..", "", "file", "", Text},
		{strings.Repeat("文", 99) + ".zip", "", strings.Repeat("文", 38) + ".zip", "", "archive"},
	} {
		got, err := Accept(Incoming{c.name, []byte(c.data)}, []Incoming{{Name: "taken.txt"}})
		if err != nil || got.Name != c.wantName || string(got.Data) != c.wantData || KindOf(got.Name) != c.kind {
			t.Errorf("%q: got %q, %q and %v, want the %s %q with %q", c.name, got.Name, got.Data, err, c.kind, c.wantName, c.wantData)
		}
	}
}

func TestWhatIsSkippedSaysWhy(t *testing.T) {
	for want, in := range map[string]Incoming{
		"a.out was skipped: it is not": {"a.out", []byte("\x7fELF\x00")},
		"save it as UTF-8":             {"a.txt", []byte("caf\xe9")},
		"over 32 MiB":                  {"a.zip", make([]byte, MaxFileBytes+1)},
	} {
		if _, err := Accept(in, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
