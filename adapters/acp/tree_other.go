//go:build !unix && !windows

package acp

import (
	"errors"
	"os/exec"
)

func startTree(*exec.Cmd) (kill func(), err error) {
	return nil, errors.New("this platform cannot start programs")
}
