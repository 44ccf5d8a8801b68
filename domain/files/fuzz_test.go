package files

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzParsedPathStaysInside(f *testing.F) {
	f.Add("a/./b//c/")
	f.Add("a/../../b")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParsePath(text)
		if again, _ := ParsePath(string(got)); err == nil && (again != got || got != "" && !filepath.IsLocal(string(got))) {
			t.Errorf("got %q", got)
		}
	})
}

func FuzzAnUneditedTextKeepsItsBytes(f *testing.F) {
	f.Add("\ufeffa\r\nb\n\rc")
	f.Fuzz(func(t *testing.T, text string) {
		inEditor := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, byteOrderMark))
		if got := inFormOf(text, inEditor); got != text && !strings.HasPrefix(inEditor, byteOrderMark) {
			t.Errorf("got %q", got)
		}
	})
}
