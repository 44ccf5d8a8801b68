package notebook

import (
	"context"
	"slices"
	"time"

	"github.com/patchbay/patchbay/app/internal/agent/documents"
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/notes"
	"github.com/patchbay/patchbay/domain/refusal"
)

// ManageMemory serves a memory_manage.
func (s *Service) ManageMemory(ctx context.Context, command, argsJSON string) (any, error) {
	var asked struct {
		notes.Memory
		Query string
	}
	if err := documents.Arguments(argsJSON, &asked); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	known, missing := s.memories.Find(asked.Slug)
	switch command {
	case "memory_list":
		return s.listMemories(func(m notes.Memory) bool {
			return (asked.Scope == "" || m.Scope == asked.Scope) && (asked.Workdir == "" || m.HoldsIn(asked.Workdir))
		}), nil
	case "memory_search":
		search, err := history.ParseSearch(asked.Query)
		return s.listMemories(func(m notes.Memory) bool { return search.Finds(m.Slug + "\n" + m.Description + "\n" + m.Body) }), err
	case "memory_read":
		return known, missing
	case "memory_write":
		return s.add(ctx, s.memories, asked.Memory)
	case "memory_update":
		if missing != nil {
			return nil, missing
		}
		_ = documents.Arguments(argsJSON, &known) // it has parsed; fields that it lacks stay
		return s.add(ctx, s.memories.Without(known.Slug), known)
	case "memory_delete":
		if missing != nil {
			return nil, missing
		}
		return known, s.save(ctx, s.memories.Without(known.Slug))
	}
	return nil, refusal.New(refusal.Unsupported, "this agent does not support the command %.40q", command)
}

func (s *Service) listMemories(wanted func(notes.Memory) bool) object {
	entries := slices.DeleteFunc(append(notes.Memories{}, s.memories...), func(m notes.Memory) bool { return !wanted(m) })
	return object{"entries": entries, "truncated": false, "quota": object{"used": len(s.memories), "limit": notes.MaxMemories}}
}

func (s *Service) add(ctx context.Context, others notes.Memories, memory notes.Memory) (_ notes.Memory, err error) {
	if memory.UpdatedMs = time.Now().UnixMilli(); memory.InProject() {
		if memory.Workdir, err = s.workspace.Workdir(memory.Workdir); err != nil {
			return memory, err
		}
	}
	next, memory, err := others.Add(memory)
	if err != nil {
		return memory, err
	}
	return memory, s.save(ctx, next)
}

func (s *Service) save(ctx context.Context, next notes.Memories) error {
	err := documents.Save(ctx, s.store, memoriesName, next)
	if err == nil {
		s.memories = next
		s.changed()
	}
	return err
}
