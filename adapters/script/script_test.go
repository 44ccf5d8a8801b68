//go:build unix

package script

import (
	"testing"

	"github.com/patchbay/patchbay/ports/porttest"
)

func TestContract(t *testing.T) { porttest.Scripts(t, Shell{}) }
