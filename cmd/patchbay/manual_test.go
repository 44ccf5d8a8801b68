package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"
)

// textOf joins the repository's files that match any of the patterns.
func textOf(t *testing.T, patterns ...string) string {
	t.Helper()
	var text strings.Builder
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join("..", "..", pattern))
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			content, err := os.ReadFile(path)
			must(t, err)
			text.Write(content)
		}
	}
	return text.String()
}

// A misspelt variable is ignored, so nothing else would notice one.
func TestDeploymentFilesNameOnlyRealVariables(t *testing.T) {
	t.Parallel()
	setting := regexp.MustCompile(`\b(PATCHBAY|LIVEAGENT_GATEWAY)_[A-Z_]+`)
	for command, text := range map[*cli.Command]string{
		serveCommand(): textOf(t, "Dockerfile", "compose.yaml", "deploy/cluster/compose.yaml", "deploy/systemd/patchbay-gateway.service"),
		agentCommand(): textOf(t, "deploy/systemd/patchbay-agent.service"),
	} {
		known := map[string]bool{}
		for _, flag := range command.Flags {
			for _, name := range flag.(cli.DocGenerationFlag).GetEnvVars() {
				known[name] = true
			}
		}
		for _, name := range setting.FindAllString(text, -1) {
			if !known[name] {
				t.Errorf("%s does not read %s", command.Name, name)
			}
		}
	}
}

func TestTheDocsNameEveryFlag(t *testing.T) {
	t.Parallel()
	docs := textOf(t, "docs/*.md")
	_ = (&cli.Command{Commands: commands()}).Walk(func(c *cli.Command) error {
		for _, flag := range c.VisibleFlags() {
			if name := "--" + flag.Names()[0]; !regexp.MustCompile(name + `[^a-z-]`).MatchString(docs) {
				t.Errorf("no page has %s of %s", name, c.Name)
			}
		}
		return nil
	})
}
