package chat

import (
	"encoding/json"

	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/uploads"
)

// staged looks a prompt's files up by path, so that a client can hand an engine nothing but uploads.
func (s *Service) staged(named []uploads.File) (found []uploads.File, err error) {
	for _, file := range named {
		if file, err = s.parts.Uploads.Find(file.Path); err != nil {
			return nil, err
		}
		found = append(found, file)
	}
	return found, nil
}

// withEditedFiles gives a queued item the files that its editor sent, if it sent a list.
func (s *Service) withEditedFiles(queue promptqueue.Queue, request promptqueue.Request) (promptqueue.Queue, error) {
	if request.FilesJSON == "" {
		return queue, nil
	}
	var named []uploads.File
	if json.Unmarshal([]byte(request.FilesJSON), &named) != nil || len(named) > uploads.MaxPerMessage {
		return queue, refusal.New(refusal.BadPayload, "uploaded_files_json must be a list of at most %d attachments", uploads.MaxPerMessage)
	}
	found, err := s.staged(named)
	if err != nil {
		return queue, err
	}
	return queue.WithFiles(request.ItemID, found)
}
