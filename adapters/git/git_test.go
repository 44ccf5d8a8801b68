//go:build unix

package git_test

import (
	"testing"

	"github.com/patchbay/patchbay/adapters/git"
	"github.com/patchbay/patchbay/adapters/workspace"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

func TestContract(t *testing.T) {
	porttest.Git(t, func(t *testing.T, root, dataDir, token string) ports.Git {
		roots, err := workspace.Open([]string{root}, dataDir)
		if err != nil {
			t.Fatal(err)
		}
		return git.Program{Token: token, Scope: roots.Scope}
	})
}
