package acp

import (
	"errors"
	"slices"

	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/settings"
)

// Check implements ports.Programs.
func (e *Engine) Check(definition engines.Definition) (providerID string, err error) {
	c, err := parseCommand(definition.Name, definition.Command)
	switch {
	case c.id() == settings.InstalledPrefix:
		err = errors.New("the name needs a letter or a digit")
	case slices.ContainsFunc(e.given, func(given command) bool { return given.id() == c.id() }):
		err = errors.New("the agent was started with an --engine of that name; choose another")
	}
	return c.id(), err
}

// Define implements ports.Programs.
func (e *Engine) Define(definitions []engines.Definition) {
	e.mu.Lock()
	changed := map[string]bool{}
	for _, d := range slices.Concat(e.defined, definitions) {
		if slices.Contains(e.defined, d) != slices.Contains(definitions, d) {
			changed[command{name: d.Name}.id()] = true
		}
	}
	e.defined = slices.Clone(definitions)
	clear(e.offers)
	clear(e.unlisted)
	e.mu.Unlock()
	e.evict(func(p *parked) bool { return changed[command{name: p.session.name}.id()] })
}

// commands returns the programs that can run now.
func (e *Engine) commands() []command {
	e.mu.Lock()
	defined := e.defined
	e.mu.Unlock()
	commands := slices.Clone(e.given)
	for _, d := range defined {
		c, err := parseCommand(d.Name, d.Command)
		if err == nil && !slices.ContainsFunc(commands, func(other command) bool { return other.id() == c.id() }) {
			commands = append(commands, c)
		}
	}
	return available(commands)
}
