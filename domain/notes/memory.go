package notes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/domain/refusal"
)

const (
	// MaxMemories is how many an agent keeps.
	MaxMemories = 500
	// A session is told each memory of its folder whole, so a scope is kept to about 8,000 tokens.
	maxScopeBytes = 32 << 10

	global  = "global"
	project = "project"
)

// ErrNoMemory refuses a slug that is not known.
var ErrNoMemory = refusal.New(refusal.NotFound, "There is no memory of that name.")

// Memory is a fact to keep. Stores and clients have its JSON form.
type Memory struct {
	Slug string `json:"slug"`
	// Scope is "global", or "project" for one that holds only in Workdir and below.
	Scope       string `json:"scope"`
	Workdir     string `json:"workdir,omitempty"`
	Type        string `json:"memoryType"`
	Description string `json:"description"`
	Body        string `json:"body"`
	UpdatedMs   int64  `json:"updatedAt"`
}

// InProject reports whether the memory needs a Workdir.
func (m Memory) InProject() bool { return m.Scope == project }

// HoldsIn reports whether the memory applies in a folder, given by its real path.
func (m Memory) HoldsIn(workdir string) bool {
	rest, under := strings.CutPrefix(workdir, strings.TrimRight(m.Workdir, `/\`))
	return !m.InProject() || under && (rest == "" || rest[0] == '/' || rest[0] == '\\')
}

// Memories are all of an agent's, by slug. A value never changes.
type Memories []Memory

// Find returns a memory.
func (all Memories) Find(slug string) (Memory, error) {
	at := slices.IndexFunc(all, func(m Memory) bool { return m.Slug == slug })
	if at < 0 {
		return Memory{}, ErrNoMemory
	}
	return all[at], nil
}

// Without returns the memories but one.
func (all Memories) Without(slug string) Memories {
	return slices.DeleteFunc(slices.Clone(all), func(m Memory) bool { return m.Slug == slug })
}

// Add checks a memory and returns the others with it.
func (all Memories) Add(m Memory) (_ Memories, _ Memory, err error) {
	if m.Slug, err = ParseName(m.Slug); err != nil {
		return all, m, err
	}
	m.Scope, m.Type, m.Description, m.Body = cmp.Or(m.Scope, global), cmp.Or(oneLine(m.Type), "user"), oneLine(m.Description), strings.TrimSpace(m.Body)
	if !m.InProject() {
		m.Workdir = ""
	}
	next, size := append(slices.Clone(all), m), 0
	for _, other := range next {
		if other.Workdir == m.Workdir {
			size += len(other.Type) + len(other.Description) + len(other.Body)
		}
	}
	_, missing := all.Find(m.Slug)
	switch {
	case missing == nil:
		err = refusal.New(refusal.Conflict, "There is already a memory named %s. Edit it, or choose another name.", m.Slug)
	case m.Scope != global && m.Scope != project:
		err = refusal.New(refusal.Invalid, "A memory's scope must be global or project.")
	case m.Body == "":
		err = refusal.New(refusal.Invalid, "A memory cannot be empty.")
	case len(next) > MaxMemories || size > maxScopeBytes:
		err = refusal.New(refusal.TooLarge, "Memory is full: it holds %d entries, and %d KiB for all folders and for each one. Shorten or delete some.", MaxMemories, maxScopeBytes>>10)
	default:
		err = checkDescription(m.Description)
	}
	if err != nil {
		return all, m, err
	}
	slices.SortFunc(next, func(a, b Memory) int { return cmp.Compare(a.Slug, b.Slug) })
	return next, m, nil
}
