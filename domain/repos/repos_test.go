package repos

import (
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/refusal"
)

func TestArgumentsAreCheckedBeforeGitSeesThem(t *testing.T) {
	for request, want := range map[string]refusal.Kind{
		"status ":                                 "",
		`stage {"path":"-rf"}`:                    "",
		`commit {"message":"-m"}`:                 "",
		`stage {"path":"../a"}`:                   refusal.Invalid,
		`discard {"path":"."}`:                    refusal.Invalid,
		`commit {"message":" \n"}`:                refusal.Invalid,
		`switch_branch {"branch":" --detach"}`:    refusal.Invalid,
		`commit_diff {"commit":"HEAD:data/file"}`: refusal.Invalid,
		`diff {"mode":"other"}`:                   refusal.Invalid,
		`log {"limit":"9"}`:                       refusal.BadPayload,
		"clone {}":                                refusal.Unsupported,
		"log " + strings.Repeat(" ", 257<<10):     refusal.TooLarge,
	} {
		action, args, _ := strings.Cut(request, " ")
		if _, err := ParseRequest(action, args); refusal.KindOf(err) != want {
			t.Errorf("%.60s: got %v, want %q", request, err, want)
		}
	}
}

func TestCredentialsLeaveURLs(t *testing.T) {
	got := WithoutCredentials("https://token@h/a ssh://u:p@h/b ssh://git@h/c git@h:d")
	if want := "https://h/a ssh://h/b ssh://git@h/c git@h:d"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}
