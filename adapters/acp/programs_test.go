package acp

import (
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestProgramsContract(t *testing.T) {
	t.Parallel()
	engine, _ := scripted(t, acptest.Keeps, Config{})
	porttest.Programs(t, engine)
}
