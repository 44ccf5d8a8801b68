package loopback

import (
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/patchbay/patchbay/ports/porttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContract(t *testing.T) {
	targets := New()
	defer targets.Close()
	porttest.Targets(t, targets)
}

func TestOnlyLoopbackIsDialled(t *testing.T) {
	// No such network exists, so nothing is sent even if the check fails.
	for _, address := range []string{"192.0.2.1:80", "host.invalid:80", "localhost.invalid:80", "[2001:db8::1]:80", ":80"} {
		if _, err := dial(t.Context(), "none", address); err == nil || !strings.Contains(err.Error(), "not on the agent's loopback") {
			t.Errorf("%s: got %v, want it refused", address, err)
		}
	}
}
