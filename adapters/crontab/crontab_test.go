package crontab

import (
	"testing"

	"github.com/patchbay/patchbay/ports/porttest"
)

func TestContract(t *testing.T) { porttest.Calendar(t, Calendar{}) }
