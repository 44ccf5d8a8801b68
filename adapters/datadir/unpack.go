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
	"path"
	"path/filepath"
	"strings"
)

// Unpack puts what Pack wrote into dir, and returns the names at its top. dir must be missing or
// empty, so that nothing is lost and no old log meets a restored database. It stays empty if the archive is not whole.
func Unpack(ctx context.Context, in io.Reader, dir string) (names []string, err error) {
	if err := checkEmpty(dir); err != nil {
		return nil, err
	}
	zipped, err := gzip.NewReader(in)
	if err != nil || zipped.Comment != archiveMark {
		return nil, errors.New("this is not a file that patchbay backup wrote, or is from a newer Patchbay")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(dir, scratchPrefix)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := extract(ctx, zipped, scratch); errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) {
		return nil, fmt.Errorf("the backup is cut short or damaged: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("unpack the backup: %w", err)
	}
	entries, err := os.ReadDir(scratch)
	for _, entry := range entries {
		names = append(names, entry.Name())
		err = errors.Join(err, os.Rename(filepath.Join(scratch, entry.Name()), filepath.Join(dir, entry.Name())))
	}
	return names, err
}

func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if entry.Name() != lostAndFound && !strings.HasPrefix(entry.Name(), scratchPrefix) {
			return fmt.Errorf("%s is not empty (it has %s); stop Patchbay and move the folder aside, or give another --data-dir", dir, entry.Name())
		}
	}
	return nil
}

func extract(ctx context.Context, in io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for archive := tar.NewReader(in); ctx.Err() == nil; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, in) // the checksum is at the very end
			return err
		} else if err != nil {
			return err
		}
		if err := extractFile(root, header, archive); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func extractFile(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(header.Name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(header.Name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600|fs.FileMode(header.Mode&0o100))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
