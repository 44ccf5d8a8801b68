//go:build unix

package pty

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/charmbracelet/x/xpty"
	"golang.org/x/sys/unix"

	"github.com/patchbay/patchbay/domain/shells"
)

// A service is often started without SHELL.
func options() []shells.Option {
	command := "/bin/sh"
	for _, name := range []string{os.Getenv("SHELL"), "bash"} {
		if found, err := exec.LookPath(name); err == nil && filepath.Base(found) != "nologin" && filepath.Base(found) != "false" {
			command = found
			break
		}
	}
	return []shells.Option{{ID: "default", Label: filepath.Base(command), Command: command}}
}

func start(device xpty.Pty, cmd *exec.Cmd) (io.ReadWriteCloser, error) {
	pair := device.(*xpty.UnixPty)
	stream, err := interruptible(pair.Master())
	if err != nil {
		return nil, err
	}
	if os.Getenv("LC_ALL")+os.Getenv("LC_CTYPE")+os.Getenv("LANG") == "" {
		cmd.Env = append(cmd.Env, "LANG="+utf8Locale()) // a browser's terminal speaks nothing else
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := pair.Start(cmd); err != nil {
		_ = stream.Close()
		return nil, err
	}
	_ = pair.Slave().Close() // or reads would never end
	return stream, nil
}

func utf8Locale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}

// interruptible returns the master as a file whose Close ends a blocked Read
// or Write. The BSDs and macOS end them when the shell exits; Linux does not.
func interruptible(master *os.File) (*os.File, error) {
	if runtime.GOOS != "linux" {
		return master, nil
	}
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), master.Name()), nil
}

func signalHangUp(shell *os.Process) { _ = shell.Signal(syscall.SIGHUP) }
