// Package processes describes the commands that engines have left running.
package processes

import (
	"strings"
	"time"
	"unicode/utf8"
)

// MaxLogBytes is the most of a command's output that can be read.
const MaxLogBytes = 512 << 10

// Process is a command as clients see it.
type Process struct {
	ID, Command, Workdir string
	PID                  int
	// LogPath is set if the output goes to a file.
	LogPath   string
	StartedAt time.Time
	// FinishedAt is zero while it runs. ExitCode is nil if it is not known.
	FinishedAt time.Time
	ExitCode   *int
}

// Running reports whether the command has yet to end.
func (p Process) Running() bool { return p.FinishedAt.IsZero() }

// Table is all the commands, oldest first.
type Table struct {
	Revision  uint64
	Processes []Process
}

// LogBytes brings the length of log that a client asked for into range.
func LogBytes(asked int) int {
	if asked <= 0 {
		return 64 << 10
	}
	return min(asked, MaxLogBytes)
}

// Log is the end of a command's output.
type Log struct {
	Text string
	// Cut means that there was more before it.
	Cut bool
}

// Tail returns the last maxBytes of output as text. cut says whether output lacks its start already.
func Tail(output []byte, maxBytes int, cut bool) Log {
	if len(output) > maxBytes {
		output, cut = output[len(output)-maxBytes:], true
	}
	for cut && len(output) > 0 && !utf8.RuneStart(output[0]) {
		output = output[1:]
	}
	return Log{strings.ToValidUTF8(string(output), "?"), cut}
}
