package gormstore

import (
	"errors"
	"fmt"
	"os"
)

// The tip is a one-line file beside the journal that says how far the journal
// got, and under which boot of the machine. A journal cannot know by itself
// that its end is missing; compared with its tip, it can.
const (
	tipSuffix       = ".tip"
	tipCommitDigits = 20
)

type tipState string

// What a tip says of the process that wrote it. Each is one byte, so that it can be overwritten.
const (
	tipRunning tipState = "r"
	tipSyncing tipState = "s" // running, with every commit synced
	tipClosed  tipState = "c"
)

type tipNote struct {
	Commit int64
	State  tipState
	Epoch  string
	Boot   string // empty where the system does not tell
}

// readTip returns nil if there is no tip, and a zero note if it is unreadable.
func readTip(path string) (*tipNote, error) {
	line, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	note := new(tipNote)
	_, _ = fmt.Sscanf(string(line), "%d %s %s %s", &note.Commit, &note.State, &note.Epoch, &note.Boot)
	return note, err
}

// vouchesFor reports whether a journal that ends at commit holds all that was ever committed to it.
func (n *tipNote) vouchesFor(epoch string, commit int64) bool {
	if n == nil || epoch == "" || n.Epoch != epoch || n.Commit > commit {
		return false
	}
	// What a killed process wrote is still in the system's cache, unless the machine went down too.
	return n.State == tipClosed || n.State == tipSyncing || n.Boot != "" && n.Boot == bootID()
}

type tip struct {
	file   *os.File
	digits []byte
}

// writeTip overwrites in one write, so that a kill cannot leave half a tip.
func writeTip(path string, n tipNote) (*tip, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	size, err := fmt.Fprintf(file, "%0*d %s %s %s\n", tipCommitDigits, n.Commit, n.State, n.Epoch, n.Boot)
	return &tip{file: file}, errors.Join(err, file.Truncate(int64(size)), file.Sync())
}

// advance may fail without harm to the journal: a restore would then be harder to notice.
func (t *tip) advance(commit int64) {
	t.digits = fmt.Appendf(t.digits[:0], "%0*d", tipCommitDigits, commit)
	_, _ = t.file.WriteAt(t.digits, 0)
}

func (t *tip) markClosed() error {
	_, err := t.file.WriteAt([]byte(tipClosed), tipCommitDigits+1)
	return errors.Join(err, t.file.Sync())
}
