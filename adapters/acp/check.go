package acp

import (
	"context"

	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/ports"
)

// Check starts a provider's program, opens a session and ends it. It sends no prompt.
func (e *Engine) Check(ctx context.Context, provider settings.Provider, workdir string) error {
	s, _, err := e.open(ctx, ports.Question{Provider: provider, Workdir: workdir})
	if err == nil {
		s.close(exitGrace)
	}
	return err
}
