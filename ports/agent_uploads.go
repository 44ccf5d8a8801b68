package ports

import (
	"time"

	"github.com/patchbay/patchbay/domain/uploads"
)

// Uploads keeps attachments outside the workspace. A path that Stage did not
// return gives uploads.ErrNotStaged. It is safe for concurrent use.
type Uploads interface {
	// Stage stores all of a batch, whose names uploads.Accept gave, or none of it.
	Stage(batch []uploads.Incoming, now time.Time) ([]uploads.File, error)
	Find(path string) (uploads.File, error)
	Read(path string) ([]byte, error)
	// Prune removes what was staged before a time.
	Prune(before time.Time) error
}
