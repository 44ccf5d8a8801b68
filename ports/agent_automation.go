package ports

import (
	"context"
	"time"

	"github.com/patchbay/patchbay/domain/notes"
)

// Skills is the folder that has a folder for each skill. It is safe for concurrent use.
type Skills interface {
	Root() string
	// List returns up to notes.MaxSkills, by name.
	List() ([]notes.Skill, error)
	// Files returns up to limit paths below the root, and whether there are more.
	Files(limit int) (paths []string, more bool, err error)
	// Read returns the text at one of those paths.
	Read(path string) (string, error)
	// Write keeps the skill's other files, and the other fields of its header.
	Write(skill notes.Skill) error
	Delete(name string) error
}

// Calendar reads cron expressions.
type Calendar interface {
	// Next returns the first moment after a time that an expression names in a zone,
	// or a refusal. The empty zone is the machine's.
	Next(expression, zone string, after time.Time) (time.Time, error)
}

// Scripts runs shell scripts, without Patchbay's secrets in their environment. It is safe for concurrent use.
type Scripts interface {
	// Run returns about the last maxBytes that the script wrote, and an error fit for a user unless it
	// succeeded. The script's process group ends with it, and soon after ctx.
	Run(ctx context.Context, script, workdir string, maxBytes int) (string, error)
}
