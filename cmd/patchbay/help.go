package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v3"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:  "version",
		Usage: "print the version and the platform",
		Action: func(_ context.Context, c *cli.Command) error {
			_, err := fmt.Fprintf(c.Root().Writer, "patchbay %s %s/%s %s\n", version(), runtime.GOOS, runtime.GOARCH, runtime.Version())
			return err
		},
	}
}

// examples are by command.
var examples = map[string]string{
	"patchbay": `
patchbay                          # work in this folder, and print the sign-in link
patchbay up --http-addr :7337     # the same, open to your LAN or tailnet
patchbay agents add laptop        # print the command that connects another machine
patchbay ask "what changed today?"
patchbay doctor                   # find out why something does not work`,
	"up": `
patchbay up ~/src/shop ~/src/blog
patchbay up --http-addr :7337 --engine 'Gemini=gemini --acp -m gemini-2.5-flash'`,
	"serve": `
patchbay serve --token-file token --http-addr :7337 --data-dir data
patchbay serve --token-file token --tls-cert cert.pem --tls-key key.pem
patchbay serve --token-file token --database postgres://patchbay@db/patchbay --nats nats://bus:4222`,
	"agent": `
patchbay agent --gateway https://patchbay.example.com --token-file token ~/src/shop
patchbay agent --gateway http://nas:7337 --token-file token --allow terminal,git`,
	"ask": `
patchbay ask "why does the build fail?"
git diff | patchbay ask --session review "review this" -`,
	"pair": `
patchbay pair --public-url https://desk.example.ts.net
patchbay pair --scopes read --agent laptop --expires 30d`,
	"agents": `
patchbay agents add laptop
patchbay agents list --gateway https://patchbay.example.com --token-file token`,
	"tokens": `
patchbay tokens add ci --scopes write --expires 30d
patchbay tokens revoke ci`,
	"backup": `
patchbay backup ~/patchbay.tar.gz
patchbay backup --data-dir /var/lib/patchbay - | ssh nas 'cat > patchbay.tar.gz'`,
	"restore": `
patchbay restore ~/patchbay.tar.gz
patchbay restore --data-dir /var/lib/patchbay - < patchbay.tar.gz`,
	"copy-store": `
patchbay copy-store --data-dir data --database postgres://patchbay@db/patchbay`,
	"doctor": `
patchbay doctor
patchbay doctor --gateway https://patchbay.example.com --token-file token`,
	"health": `
patchbay health --http-addr :8080`,
}

func addExamples(c *cli.Command) {
	if lines, has := examples[c.Name]; has {
		c.Description = strings.TrimSpace(c.Description + "\n\nExamples:" + strings.ReplaceAll(lines, "\n", "\n  "))
	}
}

func showCompletion(c *cli.Command) {
	c.Hidden, c.Usage = false, "print the completion script for bash, zsh, fish or pwsh"
}
