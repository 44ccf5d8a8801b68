package datadir

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// archiveMark is the gzip comment of a backup. It names the format.
const archiveMark = "Patchbay backup 1"

// Snapshot writes a consistent copy of a database that may be in use.
type Snapshot func(ctx context.Context, database, to string) error

// Pack writes entries to out as a gzipped tar. Each database waits in a folder under scratchIn meanwhile.
func Pack(ctx context.Context, out io.Writer, entries []Entry, scratchIn string, snapshot Snapshot) error {
	scratch, err := os.MkdirTemp(scratchIn, scratchPrefix)
	if err != nil {
		return fmt.Errorf("make room for a copy in %s: %w", scratchIn, withoutPath(err))
	}
	defer os.RemoveAll(scratch)
	// All are taken first, so that they are as near in time as can be.
	sources := make([]string, len(entries))
	for i, entry := range entries {
		if sources[i] = entry.Path; entry.IsDatabase {
			sources[i] = filepath.Join(scratch, filepath.Base(entry.Path))
			if err := snapshot(ctx, entry.Path, sources[i]); err != nil {
				return fmt.Errorf("copy %s: %w", entry.Path, err)
			}
		}
	}
	zipped := gzip.NewWriter(out)
	zipped.Comment = archiveMark
	archive := tar.NewWriter(zipped)
	for _, source := range sources {
		if err := addTree(ctx, archive, source); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return zipped.Close()
}

// addTree follows top if it is a link, and no link below it: an engine can put one among the uploads.
func addTree(ctx context.Context, archive *tar.Writer, top string) error {
	return fs.WalkDir(os.DirFS(filepath.Dir(top)), filepath.Base(top), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			err = addFile(archive, filepath.Join(filepath.Dir(top), name), name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil // old uploads are deleted at any time
		}
		return errors.Join(err, ctx.Err())
	})
}

func addFile(archive *tar.Writer, path, name string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: 0o600 | int64(info.Mode()&0o100), ModTime: info.ModTime()}); err != nil {
		return err
	}
	if _, err := io.CopyN(archive, file, info.Size()); err != nil {
		return fmt.Errorf("copy %s: %w", path, err)
	}
	return nil
}
