//go:build unix

package pty_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/patchbay/patchbay/adapters/pty"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContract(t *testing.T) {
	t.Setenv("SHELL", "/bin/sh")
	t.Setenv("HOME", t.TempDir())
	porttest.Shells(t, func(token string) ports.Shells { return pty.Shells{Token: token} })
}
