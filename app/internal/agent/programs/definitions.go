package programs

import (
	"context"
	"slices"
	"time"

	"github.com/patchbay/patchbay/app/internal/agent/documents"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
)

const (
	definitionsName = "engines"
	maxDefinitions  = 32
	maxNameBytes    = 80
	maxCommandBytes = 4 << 10
)

// Stored reads the commands that browsers have defined, whatever the gate says.
func Stored(ctx context.Context, store ports.SettingsStore) ([]engines.Definition, error) {
	return documents.Load[[]engines.Definition](ctx, store, definitionsName)
}

// Definitions returns the commands that browsers have defined. A command line is as good as a terminal, so all of this needs its gate.
func (s *Service) Definitions(ctx context.Context) ([]engines.Definition, error) {
	if err := s.parts.Gates.Require(agents.GateTerminal); err != nil {
		return nil, err
	}
	defined, err := Stored(ctx, s.parts.Settings)
	for i := range defined {
		defined[i].ProviderID, _ = s.parts.Engine.Check(defined[i]) // one that cannot run is listed, so that it can be mended
	}
	return defined, err
}

// Define adds a command, or replaces the one of that name.
func (s *Service) Define(ctx context.Context, definition engines.Definition) error {
	return s.redefine(ctx, definition, func(others []engines.Definition, problem error) ([]engines.Definition, error) {
		switch {
		case len(definition.Name) > maxNameBytes || len(definition.Command) > maxCommandBytes || len(others) >= maxDefinitions:
			return nil, refusal.New(refusal.TooLarge, "There can be %d commands, each of up to %d KiB with a name of up to %d bytes.", maxDefinitions, maxCommandBytes>>10, maxNameBytes)
		case problem != nil:
			return nil, refusal.New(refusal.Invalid, "The command cannot be used: %v.", problem)
		}
		return append(others, definition), nil
	})
}

// Undefine removes the command of a name, if there is one.
func (s *Service) Undefine(ctx context.Context, name string) error {
	return s.redefine(ctx, engines.Definition{Name: name}, func(others []engines.Definition, _ error) ([]engines.Definition, error) { return others, nil })
}

// redefine stores what change makes of the definitions that have another name, and of this one's problem.
func (s *Service) redefine(ctx context.Context, definition engines.Definition, change func([]engines.Definition, error) ([]engines.Definition, error)) error {
	s.defining.Lock()
	defer s.defining.Unlock()
	defined, err := s.Definitions(ctx)
	if err != nil {
		return err
	}
	id, problem := s.parts.Engine.Check(definition)
	if defined, err = change(slices.DeleteFunc(defined, func(d engines.Definition) bool { return d.ProviderID == id }), problem); err != nil {
		return err
	}
	if err := documents.Save(ctx, s.parts.Settings, definitionsName, defined); err != nil {
		return err
	}
	s.offer(defined)
	return nil
}

func (s *Service) offer(defined []engines.Definition) {
	for i := range defined {
		defined[i].ProviderID = "" // the engine compares definitions, to end only the processes of those that changed
	}
	s.parts.Engine.Define(defined)
	s.parts.Providers.Report("enginesChangedAt", time.Now().UnixMicro()) // a new command under an old name changes nothing else
}
