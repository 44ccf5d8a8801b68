package acp

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/patchbay/patchbay/domain/settings"
)

// An ACP agent chooses its own model, so each provider has this one.
const defaultModel = "default"

// command is a program that speaks ACP on its standard streams.
type command struct {
	name string
	argv []string
}

// knownCommands are looked for on PATH. Of two with one name, the first found counts.
var knownCommands = []command{
	{"Claude Code", []string{"claude-agent-acp"}},
	{"Claude Code", []string{"claude-code-acp"}},
	{"Codex", []string{"codex-acp"}},
	{"Gemini", []string{"gemini", "--acp"}},
	{"opencode", []string{"opencode", "acp"}},
	{"Copilot", []string{"copilot", "--acp"}},
	{"Qwen Code", []string{"qwen", "--acp"}},
	{"Goose", []string{"goose", "acp"}},
	{"Kimi", []string{"kimi", "acp"}},
	{"Cursor", []string{"cursor-agent", "acp"}},
	{"Kiro", []string{"kiro-cli", "acp"}},
}

var notInSlug = regexp.MustCompile(`[^\pL\pN]+`)

func (c command) id() string {
	return settings.InstalledPrefix + strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(c.name), "-"), "-")
}

// provider picks the nearest of the types that clients know, for an icon.
func (c command) provider() settings.Provider {
	kind := "codex"
	switch clue := strings.ToLower(c.name + " " + filepath.Base(c.argv[0])); {
	case strings.Contains(clue, "claude"):
		kind = "claude_code"
	case strings.Contains(clue, "gemini"):
		kind = "gemini"
	}
	return settings.Provider{ID: c.id(), Name: c.name, Type: kind, Engine: settings.ACP, Models: []string{defaultModel}}
}

// parseCommands reads NAME=COMMAND ARGS… values. Errors name only NAME, since
// arguments may hold a key.
func parseCommands(values []string) ([]command, error) {
	var commands []command
	for _, value := range values {
		name, line, found := strings.Cut(value, "=")
		if !found || (command{name: name}).id() == settings.InstalledPrefix {
			return nil, fmt.Errorf("--engine needs NAME=COMMAND, as in %q", "Gemini=gemini --acp")
		}
		c, err := parseCommand(name, line)
		if err != nil {
			return nil, fmt.Errorf("--engine %s: %w", c.name, err)
		}
		if slices.ContainsFunc(commands, func(other command) bool { return other.id() == c.id() }) {
			return nil, fmt.Errorf("--engine %s is given twice: use another name", c.name)
		}
		commands = append(commands, c)
	}
	return commands, nil
}

func parseCommand(name, line string) (c command, err error) {
	c.name = strings.TrimSpace(name)
	parser := shellwords.NewParser()
	if c.argv, err = parser.Parse(line); err != nil || len(c.argv) == 0 || parser.Position >= 0 {
		return c, errors.New("give one command, with its quotes closed; no shell runs it, so quote any ; & | < >")
	}
	// The engine starts in another folder, where a relative path would mean something else.
	c.argv[0], err = locate(c.argv[0])
	return c, err
}

// available returns the given commands, then the known ones that are installed now.
func available(given []command) []command {
	commands := slices.Clone(given)
	for _, known := range knownCommands {
		if slices.ContainsFunc(commands, func(c command) bool { return c.id() == known.id() }) {
			continue
		}
		if path, err := locate(known.argv[0]); err == nil {
			commands = append(commands, command{known.name, append([]string{path}, known.argv[1:]...)})
		}
	}
	return commands
}

func locate(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
