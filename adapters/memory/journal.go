package memory

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/patchbay/patchbay/domain/journal"
)

// Journal is a ports.Journal.
type Journal struct {
	mu       sync.Mutex
	contents journal.Contents
}

// NewJournal returns an empty journal in an epoch of its own.
func NewJournal() *Journal {
	return &Journal{contents: journal.Contents{Epoch: rand.Text(), Streams: map[journal.Key]*journal.Stream{}}}
}

// Load implements ports.Journal.
func (j *Journal) Load(context.Context) (journal.Contents, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	contents := j.contents
	contents.Streams = make(map[journal.Key]*journal.Stream, len(j.contents.Streams))
	for key, stream := range j.contents.Streams {
		contents.Streams[key] = stream.Clone()
	}
	return contents, nil
}

// Commit implements ports.Journal.
func (j *Journal) Commit(ctx context.Context, changes []journal.Change) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, c := range changes {
		j.contents.Apply(c)
	}
	return nil
}
