package app_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/app"
)

func TestATokenFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for content, want := range map[string]string{
		"tok":                                 "tok",
		" tok\r\n\r\n":                        "tok",
		"\ufefftok\n":                         "tok",
		"\xff\xfet\x00o\x00k\x00\r\x00\n\x00": "tok", // PowerShell's > makes UTF-16
		"\n":                                  "is empty",
		"tok\nother\n":                        "more than one line",
		"t\xe9k":                              "invalid UTF-8",
		strings.Repeat("t", 5000):             "over 4 KiB",
	} {
		path := filepath.Join(t.TempDir(), "token")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := app.ReadToken(path)
		if want == "tok" && got != want || want != "tok" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.20q: got %.20q, %v, want %s", content, got, err, want)
		}
	}
}
