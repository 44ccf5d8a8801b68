// Package notebook serves an agent's skills and memories, and makes of them
// what an engine is told. A Service is safe for concurrent use.
package notebook

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/app/internal/agent/documents"
	"github.com/patchbay/patchbay/app/internal/agent/providers"
	"github.com/patchbay/patchbay/domain/notes"
	"github.com/patchbay/patchbay/ports"
)

const memoriesName = "memories"

type object = map[string]any

// Service holds the notes.
type Service struct {
	store     ports.SettingsStore
	skills    ports.Skills
	workspace ports.Workspace
	settings  *providers.Service
	log       *slog.Logger

	writingSkills sync.Mutex

	mu       sync.Mutex // puts changes to memories in one order
	memories notes.Memories
}

// Load reads the stored memories. Skills are read at each use, since they are files that a user may change.
func Load(store ports.SettingsStore, skills ports.Skills, workspace ports.Workspace, settings *providers.Service, log *slog.Logger) (*Service, error) {
	memories, err := documents.Load[notes.Memories](context.Background(), store, memoriesName)
	return &Service{store: store, skills: skills, workspace: workspace, settings: settings, log: log, memories: memories}, err
}

// changed makes every open tab read the notes again. The protocol has no event for them.
func (s *Service) changed() { s.settings.Report("notesChangedAt", time.Now().UnixMicro()) }

// Briefing returns what an engine in a folder is to know.
func (s *Service) Briefing(workdir string) string {
	skills, err := s.skills.List()
	if err != nil {
		s.log.Error("cannot read the skills", "error", err)
	}
	skills = slices.DeleteFunc(skills, func(skill notes.Skill) bool { return !s.settings.UsesSkill(skill.Name) })
	s.mu.Lock()
	defer s.mu.Unlock()
	return notes.Briefing(skills, s.memories, workdir)
}
