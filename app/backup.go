package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/patchbay/patchbay/adapters/datadir"
	"github.com/patchbay/patchbay/adapters/gormstore"
)

var errHeldByWASI = errors.New("a WASI gateway is running on this data, and cannot share it; stop it first")

// DataFolder is where a gateway or an agent keeps its files.
type DataFolder struct {
	Dir string
	// Database is GatewayConfig.Database, if that is not in Dir.
	Database string
}

// CheckDataDir says why this user cannot keep data in dir. Call it before starting anything there.
func CheckDataDir(dir string) error { return datadir.CheckWritable(dir) }

// Backup writes the folder to out as a gzipped tar, and returns the names at its top. Patchbay
// may be running: each database is copied as of one commit. The folder needs room for those copies.
func (f DataFolder) Backup(ctx context.Context, out io.Writer) (names []string, err error) {
	return f.pack(ctx, out, "")
}

// BackupTo is Backup to a file, which appears, or is replaced, only once it is whole. It writes nothing big to the folder.
func (f DataFolder) BackupTo(ctx context.Context, path string) (names []string, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; name one, such as patchbay.tar.gz", path)
	}
	if f.holds(path) {
		return nil, fmt.Errorf("%s is in the data folder; put the backup somewhere else", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".patchbay-backup-") // mode 0600
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	names, err = f.pack(ctx, file, filepath.Dir(path))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	return names, os.Rename(file.Name(), path)
}

func (f DataFolder) holds(path string) bool {
	place, _ := filepath.Abs(path)
	for parent := filepath.Dir(place); parent != place; place, parent = parent, filepath.Dir(parent) {
		if sameFile(parent, f.Dir) {
			return true
		}
	}
	return sameFile(path, f.Database) || sameFile(path, GatewayConfig{Database: f.Database}.journalPath())
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func (f DataFolder) pack(ctx context.Context, out io.Writer, scratchIn string) (names []string, err error) {
	entries, err := f.entries()
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(entries, func(e datadir.Entry) bool { return e.IsDatabase })
	if first < 0 {
		return nil, fmt.Errorf("%s has no Patchbay data; give the --data-dir that Patchbay runs with", f.Dir)
	}
	if scratchIn == "" {
		scratchIn = filepath.Dir(entries[first].Path) // a container has no other place to write
	}
	for _, entry := range entries {
		names = append(names, filepath.Base(entry.Path))
	}
	return names, datadir.Pack(ctx, out, entries, scratchIn, gormstore.Snapshot)
}

func (f DataFolder) entries() ([]datadir.Entry, error) {
	entries, err := datadir.List(f.Dir)
	if err != nil {
		return nil, err
	}
	if f.Database != "" {
		if _, err := os.Stat(f.Database); err != nil {
			return nil, fmt.Errorf("--agent-db: %w", err)
		}
		for _, path := range []string{f.Database, GatewayConfig{Database: f.Database}.journalPath()} {
			if _, err := os.Stat(path); err == nil {
				entries = slices.DeleteFunc(entries, func(e datadir.Entry) bool { return filepath.Base(e.Path) == filepath.Base(path) })
				entries = append(entries, datadir.Entry{Path: path, IsDatabase: true})
			}
		}
	}
	if slices.ContainsFunc(entries, func(e datadir.Entry) bool { return e.IsDatabase && gormstore.HeldByWASI(e.Path) }) {
		return nil, errHeldByWASI
	}
	return entries, nil
}

// Restore unpacks a backup into dir, which must be empty or missing, and returns the
// names at its top. The journal begins a new epoch when a gateway next opens it.
func Restore(ctx context.Context, backup io.Reader, dir string) (names []string, err error) {
	if err := datadir.CheckWritable(dir); err != nil {
		return nil, err
	}
	return datadir.Unpack(ctx, backup, dir)
}
