package feed

import (
	"slices"
	"testing"

	"github.com/patchbay/patchbay/ports"
)

func TestGatesAreToldBeforeTheAgentIsReady(t *testing.T) {
	f := New(nil)
	f.Settings([]byte(`{"remote":{"enableWebTerminal":true}}`))
	f.Connect()
	reports, err := f.Next(t.Context())
	settings := slices.IndexFunc(reports, func(r ports.AgentReport) bool { return r.Settings != nil })
	status := slices.IndexFunc(reports, func(r ports.AgentReport) bool { return r.Status != nil })
	if err != nil || settings < 0 || status < settings {
		t.Errorf("got the settings at %d and the status at %d (%v), want the settings first", settings, status, err)
	}
}
