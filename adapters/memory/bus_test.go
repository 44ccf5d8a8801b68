package memory_test

import (
	"testing"
	"testing/synctest"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestBusContract(t *testing.T) {
	porttest.Bus(t, func(*testing.T) func() ports.Bus { return new(memory.Network).Bus })
}

func TestANodeThatIsCutOffHasNoLinesUntilItIsRestored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network memory.Network
		busA, busB := network.Bus(), network.Bus()
		a, b := porttest.Join(t, busA, "a"), porttest.Join(t, busB, "b")
		atA, atB := porttest.Lines(a, b)
		network.Cut("b")
		atA.Send([]byte("lost"))
		atA.ExpectDown()
		atB.ExpectDown()
		if busA.Ready() != nil || busB.Ready() == nil {
			t.Errorf("a is ready: %v; b is ready: %v", busA.Ready(), busB.Ready())
		}
		network.Restore("b")
		porttest.Exchange(porttest.Lines(a, b))
	})
}
