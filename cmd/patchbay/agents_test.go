package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestAgentsAreAdministeredFromTheCommandLine(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	up := launch(t, home, nil, "up", "--http-addr", anyPort, "--agent-tokens", "required")
	up.await("agent connected")
	admin := func(wantCode int, want string, args ...string) string {
		t.Helper()
		p := launch(t, home, []string{"PATCHBAY_GATEWAY=HTTP://" + up.address() + "/"}, append([]string{"agents"}, args...)...)
		if code := p.exitCode(); code != wantCode || !regexp.MustCompile(want).MatchString(p.text()) {
			t.Fatalf("%v: exit code %d and\n%s\nwant %d and %s", args, code, p.text(), wantCode, want)
		}
		return p.text()
	}
	runPrinted := func(output string) *process {
		words := strings.Fields(regexp.MustCompile(`PATCHBAY_TOKEN=.*`).FindString(output))
		return launch(t, t.TempDir(), words[:1], words[2:]...)
	}

	laptop := runPrinted(admin(0, `PATCHBAY_TOKEN=agt_\S+ patchbay agent --gateway http://\S+ --agent-id agent-`, "add", "Den laptop"))
	id := laptop.await(`agent started" agent_id=(\S+)\n`)[0]
	up.await(`agent connected" agent_id=` + id)
	hostname, _ := os.Hostname()
	admin(0, regexp.QuoteMeta(hostname)+` +online +gateway's`, "list")
	admin(0, id+` +Den laptop +online +own`, "list")

	admin(0, "Renamed", "rename", "den LAPTOP", "attic")
	rotated := admin(0, `--gateway https://example.test/pb --agent-id `+id, "rotate", "attic", "--public-url", "https://example.test/pb/")
	up.await(`agent disconnected" agent_id=` + id + `.*rotated`)
	laptop.kill()
	runPrinted(strings.Replace(rotated, "https://example.test/pb", "http://"+up.address(), 1))
	up.await(`(?s)rotated.*agent connected" agent_id=` + id)

	admin(0, "Added", "add", "attic")
	admin(1, "2 agents are called", "remove", "attic")
	admin(0, "Removed attic", "remove", id)
	admin(1, "no agent has the id or name", "remove", id)
	admin(1, "must not exceed 64 characters", "add", strings.Repeat("x", 65))
	admin(1, "usage: patchbay agents rename AGENT NAME", "rename", "attic")
	admin(1, "refused the token", "list", "--token", "wrong")
	admin(1, "not as a gateway would", "list", "--gateway", "http://"+up.address()+"/elsewhere")
}
