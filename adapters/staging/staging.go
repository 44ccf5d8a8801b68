// Package staging keeps uploads as plain files, which engines can open by
// path: one folder for each batch, named for its time in Unix milliseconds.
package staging

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/uploads"
)

const maxStoredBytes = 2 << 30

// Store is a ports.Uploads.
type Store struct {
	folder  string
	staging sync.Mutex // makes the check for room and the writing one step
}

// New returns the store in a folder, which is made at the first upload.
func New(folder string) (*Store, error) {
	absolute, err := filepath.Abs(folder)
	return &Store{folder: absolute}, err
}

// Stage implements ports.Uploads.
func (s *Store) Stage(batch []uploads.Incoming, now time.Time) (staged []uploads.File, err error) {
	s.staging.Lock()
	defer s.staging.Unlock()
	size := s.size()
	for _, in := range batch {
		size += int64(len(in.Data))
	}
	if size > maxStoredBytes {
		return nil, refusal.New(refusal.TooLarge, "The agent holds its %d GiB of uploads. Delete old ones from %s.", maxStoredBytes>>30, s.folder)
	}
	folder, err := s.newBatch(now)
	if err != nil {
		return nil, fmt.Errorf("make a folder for uploads: %w", err)
	}
	for _, in := range batch {
		path := filepath.Join(folder, in.Name)
		if err := os.WriteFile(path, in.Data, 0o600); err != nil {
			return nil, errors.Join(fmt.Errorf("store an upload: %w", err), os.RemoveAll(folder))
		}
		staged = append(staged, describe(path, int64(len(in.Data))))
	}
	return staged, nil
}

func (s *Store) size() (total int64) {
	_ = filepath.WalkDir(s.folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

func (s *Store) newBatch(now time.Time) (string, error) {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return "", err
	}
	for ms := now.UnixMilli(); ; ms++ {
		folder := filepath.Join(s.folder, strconv.FormatInt(ms, 10))
		if err := os.Mkdir(folder, 0o700); !errors.Is(err, fs.ErrExist) {
			return folder, err
		}
	}
}

func describe(path string, size int64) uploads.File {
	name := filepath.Base(path)
	return uploads.File{Label: "uploads/" + filepath.Base(filepath.Dir(path)) + "/" + name, Path: path, Name: name, Kind: uploads.KindOf(name), Size: size}
}

// open goes through an os.Root, because an engine can put a link among the uploads.
func (s *Store) open(path string) (root *os.Root, name string, info fs.FileInfo, err error) {
	name, inside := strings.CutPrefix(path, s.folder+string(filepath.Separator))
	if !inside || path != filepath.Clean(path) {
		return nil, "", nil, uploads.ErrNotStaged
	}
	if root, err = os.OpenRoot(s.folder); err != nil {
		return nil, "", nil, uploads.ErrNotStaged
	}
	// Converted to UTF-8, a text can be half as long again.
	if info, err = root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > 2*uploads.MaxFileBytes {
		_ = root.Close()
		return nil, "", nil, uploads.ErrNotStaged
	}
	return root, name, info, nil
}

// Find implements ports.Uploads.
func (s *Store) Find(path string) (uploads.File, error) {
	root, _, info, err := s.open(path)
	if err != nil {
		return uploads.File{}, err
	}
	return describe(path, info.Size()), root.Close()
}

// Read implements ports.Uploads.
func (s *Store) Read(path string) ([]byte, error) {
	root, name, _, err := s.open(path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.ReadFile(name)
}

// Prune implements ports.Uploads.
func (s *Store) Prune(before time.Time) error {
	batches, err := os.ReadDir(s.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, batch := range batches {
		if ms, notOurs := strconv.ParseInt(batch.Name(), 10, 64); notOurs == nil && ms < before.UnixMilli() {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.folder, batch.Name())))
		}
	}
	return err
}
