package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

var gitLimits = []limit[errand]{
	{"patch", `^52\d{4} bytes, cut: true$`, func(m *machine) string {
		m.repository(1, "M 644 inline a.txt\ndata 0\n")
		m.put("a.txt", strings.Repeat("a line\n", 2*mib))
		diff := m.git("diff", `{"mode":"working_tree"}`)
		return fmt.Sprintf("%d bytes, cut: %v", len(diff.Patch), diff.Truncated)
	}},
	{"untracked file in a diff", "^131072 bytes of 2 files$", func(m *machine) string {
		m.repository(1, "")
		m.put("fits", zs(128*kib))
		m.put("over", zs(128*kib+1))
		diff := m.git("diff", `{"mode":"working_tree"}`)
		return fmt.Sprintf("%s bytes of %d files", countZs(diff.Patch), len(diff.Files))
	}},
	{"changed files", "^5000, cut: true$", func(m *machine) string {
		m.repository(1, "")
		m.fill(".", 5001)
		status := m.git("status", "")
		return fmt.Sprintf("%d, cut: %v", len(status.Entries), status.Truncated)
	}},
	{"branches", "^5000$", func(m *machine) string {
		m.repository(1, "")
		m.put(".git/packed-refs", numbered(5001, m.shell("", "git rev-parse HEAD")+" refs/heads/b%05d\n", ""))
		return fmt.Sprint(len(m.git("branches", "").Branches))
	}},
	{"page of the log", "^1000$", func(m *machine) string {
		m.repository(1001, "")
		return fmt.Sprint(len(m.git("log", `{"limit":1001}`).Commits))
	}},
	{"files of a commit", "^200$", func(m *machine) string {
		m.repository(1, numbered(201, "M 644 inline %d\ndata 0\n", ""))
		return fmt.Sprint(len(m.git("log", "").Commits[0].Files))
	}},
	{"git's arguments", "256 KiB", func(m *machine) string {
		m.repository(1, "")
		return sizedText(256*kib-len(`{"message":""}`), `git_request{action:"status" args_json:%q}`, `{"message":"%s"}`)(m)
	}},
	{"word for git", "2048 bytes", func(m *machine) string {
		m.repository(1, "")
		return sizedText(2048, `git_request{action:"status" args_json:%q}`, `{"branch":"%s"}`)(m)
	}},
	{"what git prints for a read", "over 32 MiB", func(m *machine) string {
		m.repository(1, "")
		m.shell(xs(33*mib)+"\n", "git -c user.name=a -c user.email=a@a commit -q --allow-empty -F -")
		return fmt.Sprint(m.ask(`agent_request{git_request{action:"log"}}`))
	}},
	{"what git prints for a write", `^6[45]\d{3}$`, func(m *machine) string {
		m.repository(1, "")
		m.put("noise", zs(mib))
		m.shell("", "git add noise && git config user.name a && git config user.email a@a")
		must(m.t, os.Chmod(m.put(".git/hooks/pre-commit", "#!/bin/sh\ncat noise\nhead -c 1200M /dev/zero\n"), 0o700))
		return countZs(m.git("commit", `{"message":"m"}`).Stderr)
	}},
}

// gitResult has the fields of several actions.
type gitResult struct {
	Patch, Stderr            string
	Truncated                bool
	Files, Entries, Branches []any
	Commits                  []struct{ Files []any }
}

func (m *machine) git(action, args string) gitResult {
	m.t.Helper()
	return decode[gitResult](m.t, m.request(`git_request{action:%q args_json:%q}`, action, args).GetGitResponse().GetResultJson())
}

// repository makes the root one, of commits that each have the same changes, in git fast-import's words.
func (m *machine) repository(commits int, changes string) {
	m.shell(strings.Repeat("commit refs/heads/main\ncommitter a <a@a> 1 +0000\ndata 1\nm\n"+changes, commits),
		"git init -q -b main && git fast-import --quiet && git reset -q --hard")
}

func (m *machine) shell(input, line string) string {
	m.t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Stdin, cmd.Env = m.root, strings.NewReader(input), []string{"PATH=" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v: %s", line, err, output)
	}
	return strings.TrimSpace(string(output))
}
