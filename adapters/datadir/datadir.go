// Package datadir works on a data folder as a whole: it checks one, packs it
// into an archive and unpacks it. It knows the kinds of file there, not their contents.
package datadir

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

const (
	scratchPrefix = ".scratch-"
	// lostAndFound is at the top of a folder that is a file system of its own.
	lostAndFound = "lost+found"
)

// transient matches what belongs to a running process. A journal's tip is among
// them: a restored journal that finds none begins a new epoch.
var transient = regexp.MustCompile(`(-wal|-shm|-journal|\.lock|\.tip)$|\.damaged-|^(upload|token)-\d+$|^\.scratch-|^lost\+found$`)

// CheckWritable says why this user cannot keep data in dir, and what to do. It leaves nothing
// behind. Call it before the process opens a database there: closing a file drops its locks.
func CheckWritable(dir string) error {
	err := tryWriting(dir)
	if err == nil {
		return nil
	}
	if !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("cannot write to the data folder %s (%w); choose another with --data-dir", dir, err)
	}
	owner := "this user"
	if uid := os.Getuid(); uid >= 0 {
		owner = fmt.Sprintf("this user (uid %d)", uid)
	}
	return fmt.Errorf("cannot write to the data folder %s (%w); give it and its files to %s, or choose another with --data-dir", dir, err, owner)
}

func tryWriting(dir string) error {
	probe, err := os.CreateTemp(dir, scratchPrefix)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return tryWritingParent(parent)
	} else if err != nil {
		return withoutPath(err)
	}
	if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
		return withoutPath(err)
	}
	for _, name := range []string{"gateway.db", "gateway.journal.db", "agent.db"} {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDWR, 0)
		if err == nil {
			err = file.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", name, withoutPath(err))
		}
	}
	return nil
}

// tryWritingParent tries the nearest folder that exists, in which the rest would be made.
func tryWritingParent(dir string) error {
	probe, err := os.MkdirTemp(dir, scratchPrefix)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return tryWritingParent(parent)
	} else if err != nil {
		return fmt.Errorf("it cannot be made in %s: %w", dir, withoutPath(err))
	}
	return os.Remove(probe)
}

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Entry is a file or folder at the top of a data folder.
type Entry struct {
	Path       string
	IsDatabase bool
}

// List returns what is worth keeping in dir. A folder that is missing is empty.
func List(dir string) (entries []Entry, err error) {
	names, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, name := range names {
		if path := filepath.Join(dir, name.Name()); !transient.MatchString(name.Name()) {
			entries = append(entries, Entry{path, isDatabase(path)})
		}
	}
	return entries, err
}

// isDatabase goes by the name too, so that a damaged database is not passed as a plain file.
func isDatabase(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	if filepath.Ext(path) == ".db" {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	magic := []byte("SQLite format 3\x00")
	head, _ := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return bytes.Equal(head, magic)
}
