package uploads

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAcceptedFileHasASafeNameAndItsTextIsUTF8(f *testing.F) {
	f.Add(`..\con.txt `, []byte("\xff\xfea\x00"))
	f.Add("-a", []byte("%PDF-"))
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		got, err := Accept(Incoming{Name: name, Data: data}, nil)
		if err == nil && (!filepath.IsLocal(got.Name) || strings.ContainsAny(got.Name, "/\\\x00\n") || strings.ContainsAny(got.Name[:1], ".-") ||
			!utf8.ValidString(got.Name) || KindOf(got.Name) == Text && !utf8.Valid(got.Data)) {
			t.Errorf("got %q with %q", got.Name, got.Data)
		}
	})
}
