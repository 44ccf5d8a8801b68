package main

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"github.com/urfave/cli/v3"
)

func TestVersionHelpAndCompletion(t *testing.T) {
	t.Parallel()
	// A token in the environment must not turn any of these into serve.
	home, env := t.TempDir(), []string{"LIVEAGENT_GATEWAY_TOKEN=" + token}
	for args, want := range map[string]string{
		"version":                                `^patchbay \S+ \w+/\w+ go\S+\n$`,
		"--help":                                 `Examples:\n +patchbay [^$]*\n +completion +print`,
		"backup --help":                          `Examples:\n +patchbay backup `,
		"completion bash":                        `complete .* patchbay\n$`,
		"--generate-shell-completion":            `^up:[^$]*\ndoctor:`,
		"agents --generate-shell-completion":     `^list:[^$]*\nrotate:`,
		"serve --ht --generate-shell-completion": `^--http-addr\b.*\n$`,
	} {
		p := launch(t, home, env, strings.Fields(args)...)
		if p.expect(0, want); strings.Contains(p.text(), token) {
			t.Errorf("%s printed the token", args)
		}
	}
}

func TestEveryExampleInTheHelpParses(t *testing.T) {
	for _, c := range commands() {
		if len(c.Flags)+len(c.Commands) > 0 && examples[c.Name] == "" {
			t.Errorf("%s has no example", c.Name)
		}
	}
	for name, lines := range examples {
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			line, _, _ = strings.Cut(line[strings.Index(line, "patchbay"):], " #")
			args, err := shellwords.Parse(line)
			must(t, err)
			var reached string
			root := &cli.Command{Name: "patchbay", Commands: commands(), Writer: io.Discard, ErrWriter: io.Discard, Action: noSuchCommand}
			_ = root.Walk(func(c *cli.Command) error {
				if len(c.Commands) == 0 {
					c.Action = func(context.Context, *cli.Command) error { reached = c.FullName(); return nil }
				}
				return nil
			})
			if err := root.Run(t.Context(), withCommand(args)); err != nil || !strings.Contains(reached, name) {
				t.Errorf("%q reached %q: %v", line, reached, err)
			}
		}
	}
}
