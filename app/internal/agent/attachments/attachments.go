// Package attachments stages the files that go with messages, shows their
// images, and forgets them in time. A Service is safe for concurrent use.
package attachments

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/uploads"
	"github.com/patchbay/patchbay/ports"
)

// Service serves one agent's uploads.
type Service struct {
	store     ports.Uploads
	workspace ports.Workspace
	files     ports.Files
	log       *slog.Logger
}

// New returns a Service.
func New(store ports.Uploads, workspace ports.Workspace, disk ports.Files, log *slog.Logger) *Service {
	return &Service{store, workspace, disk, log}
}

// Run removes expired uploads until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := s.store.Prune(time.Now().Add(-uploads.KeptFor)); err != nil {
			s.log.Error("cannot remove old uploads", "error", err)
		}
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
		}
	}
}

// Stage stores the files that can go with a message, and has a sentence for each that cannot.
func (s *Service) Stage(workdir string, sent []uploads.Incoming) (staged []uploads.File, skipped []string, err error) {
	if _, err := s.workspace.Workdir(workdir); err != nil {
		return nil, nil, err
	}
	if len(sent) > uploads.MaxPerRequest {
		return nil, nil, refusal.New(refusal.Invalid, "At most %d files can be uploaded at once.", uploads.MaxPerRequest)
	}
	var batch []uploads.Incoming
	for _, in := range sent {
		if accepted, err := uploads.Accept(in, batch); err != nil {
			skipped = append(skipped, err.Error())
		} else {
			batch = append(batch, accepted)
		}
	}
	if len(batch) > 0 {
		staged, err = s.store.Stage(batch, time.Now())
	}
	return staged, skipped, err
}

// Image returns an image that is staged or lies in a workdir, and its media type.
func (s *Service) Image(workdir, path string) (data []byte, mediaType string, err error) {
	staged, err := s.store.Find(path)
	switch {
	case errors.Is(err, uploads.ErrNotStaged):
		data, err = s.readInWorkdir(workdir, path)
	case staged.Size > uploads.MaxImageBytes:
		err = refusal.New(refusal.TooLarge, "%s is over the %d MiB that a preview can have.", staged.Name, uploads.MaxImageBytes>>20)
	case err == nil:
		data, err = s.store.Read(path)
	}
	if mediaType = uploads.ImageType(data); uploads.KindOf(path) == uploads.Image {
		mediaType = cmp.Or(mediaType, files.PreviewType(path))
	}
	if err == nil && mediaType == "" {
		return nil, "", refusal.New(refusal.Invalid, "%.200s is not an image that a browser can show.", filepath.Base(path))
	}
	return data, mediaType, err
}

func (s *Service) readInWorkdir(workdir, absolute string) ([]byte, error) {
	relative, err := filepath.Rel(workdir, absolute)
	path, outside := files.ParseEntry(filepath.ToSlash(relative))
	if err != nil || outside != nil {
		return nil, uploads.ErrNotStaged
	}
	file, err := s.files.Read(workdir, path, uploads.MaxImageBytes)
	return file.Data, err
}
