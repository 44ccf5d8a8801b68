package transcript

import (
	"fmt"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/uploads"
)

func TestPublicTurnHidesPathsAndOnRequestAFailure(t *testing.T) {
	turn := Turn{Files: []uploads.File{{Name: "a.txt", Path: "/home/me/a.txt"}}, Outcome: Outcome{State: Failed, Message: "curl -u SECRET failed"}}
	for _, redact := range []bool{false, true} {
		got := fmt.Sprintf("%s", Public(turn, redact).Messages())
		if strings.Contains(got, "/home") || !strings.Contains(got, "a.txt") || strings.Contains(got, "SECRET") == redact {
			t.Errorf("with redact %v: got %s", redact, got)
		}
	}
}
