// Package explorer lets clients browse and edit a workspace, and choose a
// folder to work in. A Service is safe for concurrent use.
package explorer

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
)

// Service serves the files of one agent.
type Service struct {
	workspace ports.Workspace
	files     ports.Files
}

// New returns a Service.
func New(workspace ports.Workspace, disk ports.Files) *Service { return &Service{workspace, disk} }

// Roots returns the folders from which browsing starts.
func (s *Service) Roots() []string { return s.files.Roots() }

// Folders returns the real path of a folder and those of its subfolders, by name.
func (s *Service) Folders(ctx context.Context, path string, limit int) (parent string, folders []string, more bool, err error) {
	if parent, err = s.workspace.Workdir(path); err != nil {
		return "", nil, false, err
	}
	found, more, err := s.files.Walk(ctx, parent, files.Walk{Depth: 1, WithDotted: true, WithIgnored: true})
	for _, entry := range found {
		if entry.Kind == files.KindFolder {
			folders = append(folders, filepath.Join(parent, entry.Path.Name()))
		}
	}
	slices.SortFunc(folders, func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a), strings.ToLower(b)), cmp.Compare(a, b))
	})
	limit = files.Limit(limit, 2000)
	return parent, folders[:min(limit, len(folders))], more || len(folders) > limit, err
}

// MakeProject returns the real path of a folder in parent, and makes it if need be.
func (s *Service) MakeProject(parent, name string) (string, error) {
	name = strings.TrimSpace(name)
	path, err := files.ParseEntry(name)
	if err != nil || strings.ContainsAny(name, `/\`) {
		return "", refusal.New(refusal.Invalid, "A folder needs a single name of at most 255 bytes, without slashes.")
	}
	if parent, err = s.workspace.Workdir(parent); err != nil {
		return "", err
	}
	if err := s.files.MakeFolder(parent, path); err != nil && refusal.KindOf(err) != refusal.Conflict {
		return "", err
	}
	return s.workspace.Workdir(filepath.Join(parent, name))
}

// List returns a page of a tree.
func (s *Service) List(ctx context.Context, workdir string, query files.ListQuery) (files.Listing, error) {
	walk, err := query.Walk()
	if err != nil {
		return files.Listing{}, err
	}
	found, more, err := s.files.Walk(ctx, workdir, walk)
	listing := query.Page(walk, found)
	// An empty page ends a client's paging, even where the walk was cut short.
	listing.More = listing.More || more && len(listing.Entries) > 0
	return listing, err
}

// Search finds files and folders by name, best first.
func (s *Service) Search(ctx context.Context, workdir, query string, limit int, showHidden bool) (matches []files.Entry, more bool, err error) {
	found, more, err := s.files.Walk(ctx, workdir, files.SearchWalk(showHidden))
	matches, limit = files.Search(found, query), files.Limit(limit, 5000)
	return matches[:min(limit, len(matches))], more || len(matches) > limit, err
}

// ReadText returns a file that can be edited.
func (s *Service) ReadText(workdir, name string) (files.File, error) {
	path, err := files.ParseEntry(name)
	if err != nil {
		return files.File{}, err
	}
	file, err := s.files.Read(workdir, path, files.MaxTextBytes)
	if err != nil {
		return files.File{}, err
	}
	return file, file.CheckText()
}

// Preview returns a file that a browser can show, and its media type.
func (s *Service) Preview(workdir, name string) (files.File, string, error) {
	path, err := files.ParseEntry(name)
	if err != nil {
		return files.File{}, "", err
	}
	mediaType := files.PreviewType(name)
	if mediaType == "" {
		return files.File{}, "", refusal.New(refusal.Invalid, "%s is not a kind of file that has a preview.", path.Name())
	}
	file, err := s.files.Read(workdir, path, files.MaxPreviewBytes)
	return file, mediaType, err
}

// Save writes a text unless its file has changed since it was read.
func (s *Service) Save(workdir, name string, edit files.Edit) (files.File, error) {
	path, err := files.ParseEntry(name)
	if err != nil {
		return files.File{}, err
	}
	return s.files.Write(workdir, path, edit.Apply)
}

// MakeFolder makes a folder whose parent exists.
func (s *Service) MakeFolder(workdir, name string) (files.Entry, error) {
	path, err := files.ParseEntry(name)
	if err != nil {
		return files.Entry{}, err
	}
	return files.Entry{Path: path, Kind: files.KindFolder}, s.files.MakeFolder(workdir, path)
}

// Rename returns the entry under its new name.
func (s *Service) Rename(workdir, oldName, newName string) (files.Entry, error) {
	from, fromErr := files.ParseEntry(oldName)
	to, toErr := files.ParseEntry(newName)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return files.Entry{}, err
	}
	kind, err := s.files.Rename(workdir, from, to)
	return files.Entry{Path: to, Kind: kind}, err
}

// Delete returns the entry that is gone.
func (s *Service) Delete(workdir, name string) (files.Entry, error) {
	path, err := files.ParseEntry(name)
	if err != nil {
		return files.Entry{}, err
	}
	kind, err := s.files.Delete(workdir, path)
	return files.Entry{Path: path, Kind: kind}, err
}
