package skillfolder

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/notes"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestContract(t *testing.T) { porttest.Skills(t, Folder(filepath.Join(t.TempDir(), "skills"))) }

func holding(t *testing.T, text string) Folder {
	dir := filepath.Join(t.TempDir(), "s")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, notes.SkillFile), []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return Folder(filepath.Dir(dir))
}

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	for text, want := range map[string]string{
		"---\ndescription: Be brief\n---\nBody\n":                    "Be brief|Body|",
		"\uFEFF---\r\ndescription: 'Be brief'\r\n---\r\n\r\nBody":    "Be brief|Body|",
		"\n--- \ndescription: >\n  Be\n  brief\n---\nBody\n---\nEnd": "Be brief|Body\n---\nEnd|",
		"Body":                              "|Body|",
		"---\n---\nBody":                    "|Body|",
		"---\ndescription: a: b\n---\nBody": "|Body|The header of its SKILL.md is not valid",
		"\xff\xfeB\x00":                     "||The file is not UTF-8",
		strings.Repeat("x", notes.MaxSkillBytes+1): "||The file is over 256 KiB",
	} {
		skills, err := holding(t, text).List()
		got := skills[0].Description + "|" + skills[0].Body + "|" + skills[0].Problem
		if err != nil || !strings.HasPrefix(got, want) || strings.HasSuffix(want, "|") && got != want {
			t.Errorf("%.60q: got %.99q and %v, want %q", text, got, err, want)
		}
	}
}

func TestEditKeepsTheRestOfTheHeader(t *testing.T) {
	folder := holding(t, "---\nlicense: MIT\n---\nOld")
	err := folder.Write(notes.Skill{Name: "s", Description: "d", Body: "New"})
	if got, _ := folder.Read("s/SKILL.md"); err != nil || got != "---\ndescription: d\nlicense: MIT\nname: s\n---\n\nNew\n" {
		t.Fatalf("got %q and %v", got, err)
	}
}

func TestLinkLeadsNowhereOutside(t *testing.T) {
	outside, folder := holding(t, "secret"), Folder(t.TempDir())
	if err := os.Symlink(filepath.Join(outside.Root(), "s"), filepath.Join(folder.Root(), "s")); err != nil {
		t.Skip(err)
	}
	text, err := folder.Read("s/SKILL.md")
	if text != "" || err == nil || folder.Write(notes.Skill{Name: "s"}) == nil {
		t.Fatalf("got %q and %v, want the read and the write refused", text, err)
	}
}
