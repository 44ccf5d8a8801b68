//go:build unix

package child

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"syscall"
)

// The reaper waits for its input to close, which also happens when the agent
// is killed, and then kills the program's process group. Engines start their
// tools in groups of their own, so where there is a /proc it also kills
// whatever inherited the program's mark, $1, until nothing is left to fork.
const reaperScript = `
if read -r group; then
	read -r _
	kill -s KILL -- "-$group"
fi
for _ in 1 2 3 4 5; do
	marked=$(grep -lszxF -e "$1" /proc/[0-9]*/environ)
	[ -n "$marked" ] || break
	for file in $marked; do
		pid=${file#/proc/}
		kill -s KILL "${pid%/environ}"
	done
done`

// StartTree starts cmd, whose Env must be set, in a session of its own.
func StartTree(cmd *exec.Cmd) (Tree, error) {
	mark := "AGENT_PROCESS_TREE=" + rand.Text()
	reaper := exec.Command("/bin/sh", "-c", reaperScript, "patchbay-reaper", mark)
	reaper.Env, reaper.Dir = []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}, "/"
	// Sessions of their own keep a terminal's signals from both.
	reaper.SysProcAttr, cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}, &syscall.SysProcAttr{Setsid: true}
	lifeline, err := reaper.StdinPipe()
	if err != nil {
		return Tree{}, err
	}
	// Without a shell, the group is still killed on every path but a crash.
	guarded := reaper.Start() == nil
	release := func() {
		if _ = lifeline.Close(); guarded {
			_ = reaper.Wait()
		}
	}
	cmd.Env = append(cmd.Env, mark)
	if err := cmd.Start(); err != nil {
		release()
		return Tree{}, err
	}
	_, _ = fmt.Fprintln(lifeline, cmd.Process.Pid)
	kill := func() {
		KillGroup(cmd.Process)
		release()
	}
	return Tree{Mark: mark, Kill: kill, Dismiss: func() {
		if guarded {
			_ = reaper.Process.Kill()
		}
		kill()
	}}, nil
}
