package ports

import (
	"io"

	"github.com/patchbay/patchbay/domain/shells"
)

// Shells starts shells on pseudo-terminals. It is safe for concurrent use.
type Shells interface {
	// Options returns at least one shell. The first is the default.
	Options() []shells.Option
	// Start runs one of the Options, without Patchbay's secrets in its environment.
	Start(option shells.Option, workdir string, size shells.Size) (Shell, error)
}

// Shell is a running shell. One goroutine may read while another writes.
type Shell interface {
	// Read fails soon after the shell has exited, once its output has been read.
	// Write blocks while the program in the terminal takes no input.
	io.ReadWriter
	PID() int
	Resize(size shells.Size) error
	// Wait returns the shell's exit code.
	Wait() int
	// Close hangs up, kills a shell that does not leave, and ends Read and Write.
	// It must be called, and may be called again.
	Close()
}
