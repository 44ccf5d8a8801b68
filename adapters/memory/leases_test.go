package memory_test

import (
	"testing"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestLeasesContract(t *testing.T) {
	porttest.Leases(t, func(*testing.T) ports.Leases { return memory.NewLeases() })
}
