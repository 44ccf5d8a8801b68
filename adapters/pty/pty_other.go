//go:build !unix

package pty

import (
	"io"
	"os"
	"os/exec"

	"github.com/charmbracelet/x/xpty"

	"github.com/patchbay/patchbay/domain/shells"
)

func options() (found []shells.Option) {
	for _, option := range []shells.Option{{ID: "pwsh", Label: "PowerShell"}, {ID: "powershell", Label: "Windows PowerShell"}} {
		if command, err := exec.LookPath(option.ID); err == nil {
			option.Command = command
			found = append(found, option)
		}
	}
	return append(found, shells.Option{ID: "cmd", Label: "Command Prompt", Command: "cmd.exe"})
}

func start(device xpty.Pty, cmd *exec.Cmd) (io.ReadWriteCloser, error) {
	return console{device}, device.Start(cmd)
}

// console leaves the closing to its device, whose handles must be closed only once.
type console struct{ io.ReadWriter }

func (console) Close() error { return nil }

// Closing a pseudoconsole tells its programs.
func signalHangUp(*os.Process) {}
