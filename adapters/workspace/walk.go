package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/patchbay/patchbay/adapters/internal/ignore"
	"github.com/patchbay/patchbay/domain/files"
)

// Walk implements ports.Files.
func (r *Roots) Walk(ctx context.Context, workdir string, walk files.Walk) ([]files.Entry, bool, error) {
	at, err := r.locate(workdir, walk.From, reading)
	if err != nil {
		return nil, false, err
	}
	defer at.Close()
	w := walker{Walk: walk, top: at, scope: r.Scope(at.real), room: files.MaxWalked}
	if err := w.read(folder{}, ignore.For(at.real)); err != nil {
		return nil, false, explain(walk.From, err)
	}
	for ; len(w.waiting) > 0 && w.room >= 0 && ctx.Err() == nil; w.waiting = w.waiting[1:] {
		next := w.waiting[0]
		// A folder that cannot be read, or has just gone, shows as empty.
		_ = w.read(next, next.inherited.Enter(filepath.Join(at.real, string(next.Path))))
	}
	return w.found, w.room < 0, ctx.Err()
}

// walker goes breadth first, so that its limit cuts off what is deepest.
type walker struct {
	files.Walk
	top     place
	scope   files.Scope
	room    int
	waiting []folder
	found   []files.Entry
}

type folder struct {
	files.Entry // its path is from the walk's top
	depth       int
	inherited   ignore.Rules
}

func (w *walker) read(parent folder, rules ignore.Rules) error {
	dir, err := w.top.OpenFile(filepath.Join(w.top.name, string(parent.Path)), os.O_RDONLY|noWaiting, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		children, err := dir.ReadDir(1024)
		for _, child := range children {
			if w.room--; w.room < 0 {
				return nil
			}
			w.add(parent, rules, child)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (w *walker) add(parent folder, rules ignore.Rules, child fs.DirEntry) {
	name := child.Name()
	entry := files.Entry{
		Path: parent.Path.Join(name), Kind: files.KindFile,
		Dotted: parent.Dotted || strings.HasPrefix(name, "."), Ignored: parent.Ignored || rules.Ignores(name, child.IsDir()),
	}
	switch {
	case !utf8.ValidString(name): // the protocol cannot carry it
		return
	case name == ".git", !w.scope.Allows(entry.Path), entry.Dotted && !w.WithDotted, entry.Ignored && !w.WithIgnored:
		return
	case child.IsDir() && w.Skip != nil && w.Skip(name):
		return
	case child.IsDir():
		if entry.Kind = files.KindFolder; parent.depth+1 < w.Depth {
			w.waiting = append(w.waiting, folder{entry, parent.depth + 1, rules})
		}
	}
	entry.Path = w.From.Join(string(entry.Path))
	w.found = append(w.found, entry)
}
