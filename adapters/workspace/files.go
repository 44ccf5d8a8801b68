package workspace

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
)

// Read implements ports.Files.
func (r *Roots) Read(workdir string, path files.Path, maxBytes int) (files.File, error) {
	at, err := r.locate(workdir, path, reading)
	if err != nil {
		return files.File{}, err
	}
	defer at.Close()
	file, _, err := at.read(path, os.O_RDONLY, maxBytes)
	return file, explain(path, err)
}

func (p place) read(path files.Path, flag, maxBytes int) (files.File, fs.FileInfo, error) {
	file, err := p.OpenFile(p.name, flag|noWaiting, 0)
	if err != nil {
		return files.File{}, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return files.File{}, nil, err
	}
	if !info.Mode().IsRegular() {
		return files.File{}, nil, refusal.New(refusal.Invalid, "%s is not a regular file.", path.Name())
	}
	var data []byte
	if info.Size() <= int64(maxBytes) {
		data, err = io.ReadAll(io.LimitReader(file, int64(maxBytes)+1))
	}
	if size := max(info.Size(), int64(len(data))); size > int64(maxBytes) {
		return files.File{}, nil, refusal.New(refusal.TooLarge, "%s is too large to open here: it has %.1f MiB, and the limit is %d MiB.",
			path.Name(), float64(size)/(1<<20), maxBytes>>20)
	}
	return files.File{Path: path, Data: data, Modified: info.ModTime()}, info, err
}

// Write implements ports.Files.
func (r *Roots) Write(workdir string, path files.Path, edit func(old *files.File) ([]byte, error)) (files.File, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	at, err := r.locate(workdir, path, writing)
	if err != nil {
		return files.File{}, err
	}
	defer at.Close()
	// Opening for writing makes a read-only file refuse, which a rename over it would not.
	present, info, err := at.read(path, os.O_RDWR, files.MaxTextBytes)
	old := &present
	if errors.Is(err, fs.ErrNotExist) {
		old = nil
	} else if err != nil {
		return files.File{}, explain(path, err)
	}
	data, err := edit(old)
	if err == nil {
		info, err = at.replace(data, info)
	}
	if err != nil {
		return files.File{}, explain(path, err)
	}
	return files.File{Path: path, Data: data, Modified: info.ModTime()}, nil
}

// replace renames a finished file into place, so that a full disk or a kill leaves the old one whole.
func (p place) replace(data []byte, old fs.FileInfo) (fs.FileInfo, error) {
	if err := p.MkdirAll(filepath.Dir(p.name), 0o777); err != nil {
		return nil, err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600
	}
	draft := filepath.Join(filepath.Dir(p.name), files.DraftPrefix+rand.Text())
	file, err := p.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if _, err = file.Write(data); err == nil && old != nil {
		keepOwner(file, old)
		_ = file.Chmod(old.Mode()) // some file systems have no modes
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = p.Rename(draft, p.name)
	}
	if err != nil {
		_ = p.Remove(draft)
		return nil, err
	}
	return p.Stat(p.name)
}

// MakeFolder implements ports.Files.
func (r *Roots) MakeFolder(workdir string, path files.Path) error {
	at, err := r.locate(workdir, path, writing)
	if err != nil {
		return err
	}
	defer at.Close()
	return explain(path, at.Mkdir(at.name, 0o777))
}

// Rename implements ports.Files.
func (r *Roots) Rename(workdir string, from, to files.Path) (files.Kind, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	source, err := r.locate(workdir, from, moving)
	if err != nil {
		return "", err
	}
	defer source.Close()
	target, err := r.locate(workdir, to, moving)
	if err != nil {
		return "", err
	}
	defer target.Close()
	info, err := source.Lstat(source.name)
	if err != nil {
		return "", explain(from, err)
	}
	if source.Name() != target.Name() {
		return "", refusal.New(refusal.Invalid, "A file cannot be moved from one of the agent's folders to another.")
	}
	// Where names ignore case, a change of case finds the file itself in the way.
	if taken, err := target.Lstat(target.name); err == nil && (!os.SameFile(info, taken) || !strings.EqualFold(source.name, target.name)) {
		return "", errExists
	}
	return kindOf(info), explain(to, source.Rename(source.name, target.name))
}

// Delete implements ports.Files.
func (r *Roots) Delete(workdir string, path files.Path) (files.Kind, error) {
	at, err := r.locate(workdir, path, moving)
	if err != nil {
		return "", err
	}
	defer at.Close()
	info, err := at.Lstat(at.name)
	if err != nil {
		return "", explain(path, err)
	}
	return kindOf(info), explain(path, at.RemoveAll(at.name))
}
