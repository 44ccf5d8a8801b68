//go:build !unix && !windows

package child

import (
	"errors"
	"os/exec"
)

// StartTree fails here.
func StartTree(*exec.Cmd) (Tree, error) {
	return Tree{}, errors.New("this platform cannot start programs")
}
