package routing

import (
	"strings"
	"testing"
)

func FuzzCursorIsReadOnlyAsItIsWritten(f *testing.F) {
	f.Add(" 0123456789ab.7.2\n")
	f.Add("a.+1.01")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := ParseCursor(text); err == nil && c.String() != strings.TrimSpace(text) {
			t.Errorf("got %v", c)
		}
		written := Cursor{windowOf(text, "c"), int64(len(text)), lastStep}
		if got, err := ParseCursor(written.String()); err != nil || got != written {
			t.Errorf("got %v, %v, want %v", got, err, written)
		}
	})
}
