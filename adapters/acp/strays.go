package acp

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/child"
	"github.com/patchbay/patchbay/domain/processes"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
)

// Most engines run commands themselves and tell the agent nothing of those that
// go on. On Linux they are found in /proc, by the mark that they inherit.

// proc names a process for good: a pid is used again, but not with the same start.
type proc struct {
	pid   int
	start string
}

func (p proc) path(name string) string { return filepath.Join("/proc", strconv.Itoa(p.pid), name) }

// statOf returns the fields that follow a process's name, or nil if it is gone or a zombie.
func statOf(pid int) []string {
	stat, _ := os.ReadFile(proc{pid: pid}.path("stat"))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 20 || fields[0] == "Z" || fields[0] == "X" {
		return nil
	}
	return fields
}

func allPIDs() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// groupRuns does not count zombies on Linux, where a container may have nothing that reaps them.
func groupRuns(leader *os.Process) bool {
	return child.GroupExists(leader) && (runtime.GOOS != "linux" || slices.ContainsFunc(allPIDs(), func(pid int) bool {
		fields := statOf(pid)
		return fields != nil && fields[2] == strconv.Itoa(leader.Pid)
	}))
}

func inspect(pid int) (p proc, parent int, ok bool) {
	fields := statOf(pid)
	if fields == nil {
		return proc{}, 0, false
	}
	parent, _ = strconv.Atoi(fields[1])
	return proc{pid, fields[19]}, parent, true
}

func (p proc) alive() bool {
	now, _, ok := inspect(p.pid)
	return ok && now == p
}

// marked returns the processes that have a mark and are not among known, each with its parent's pid.
func marked(mark string, known map[proc]int) map[proc]int {
	if runtime.GOOS != "linux" || mark == "" {
		return nil
	}
	found := map[proc]int{}
	for _, pid := range allPIDs() {
		environ, _ := os.ReadFile(proc{pid: pid}.path("environ"))
		if !bytes.Contains(environ, []byte(mark+"\x00")) {
			continue
		}
		p, parent, ok := inspect(pid)
		if _, old := known[p]; ok && !old {
			found[p] = parent
		}
	}
	return found
}

// isHelper reports whether the engine talks to a process both ways, as to an MCP or language server.
func (p proc) isHelper() bool {
	return !slices.ContainsFunc([]string{"fd/0", "fd/1"}, func(fd string) bool {
		info, err := os.Stat(p.path(fd))
		return err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0
	})
}

// stray is a command that an engine started by itself. It is a ports.Process, and ends with its engine.
type stray struct {
	proc
	mark  string
	about processes.Process
	log   fs.FileInfo // of its output, if that is a file
}

// newStrays returns the commands that were not among before, but for those that another of them, or of listed, started.
func newStrays(mark string, before map[proc]int, listed []*stray) (strays []*stray) {
	fresh := marked(mark, before)
	commands := map[int]bool{}
	for p := range fresh {
		commands[p.pid] = !p.isHelper()
	}
	for _, s := range listed {
		commands[s.pid] = true
	}
	for p, parent := range fresh {
		if commands[p.pid] && !descends(parent, func(pid int) bool { return commands[pid] }) {
			strays = append(strays, newStray(p, mark))
		}
	}
	slices.SortFunc(strays, func(a, b *stray) int { return a.pid - b.pid })
	return strays
}

// descends reports whether a process or one of its ancestors is chosen.
func descends(pid int, chosen func(pid int) bool) bool {
	for ; pid > 1; _, pid, _ = inspect(pid) {
		if chosen(pid) {
			return true
		}
	}
	return false
}

func newStray(p proc, mark string) *stray {
	argv, _ := os.ReadFile(p.path("cmdline"))
	command := strings.TrimSpace(strings.ReplaceAll(string(argv), "\x00", " "))
	s := &stray{proc: p, mark: mark, about: processes.Process{Command: transcript.Cut(command, maxCommandBytes), PID: p.pid, StartedAt: p.startedAt()}}
	s.about.Workdir, _ = os.Readlink(p.path("cwd"))
	if info, err := os.Stat(p.path("fd/1")); err == nil && info.Mode().IsRegular() {
		s.about.LogPath, _ = os.Readlink(p.path("fd/1"))
		s.log = info
	}
	return s
}

func (p proc) startedAt() time.Time {
	const ticksPerSecond = 100 // in /proc, whatever the kernel's own rate
	uptime, _ := os.ReadFile("/proc/uptime")
	first, _, _ := strings.Cut(string(uptime), " ")
	seconds, _ := strconv.ParseFloat(first, 64)
	ticks, _ := strconv.ParseFloat(p.start, 64)
	return time.Now().Add(-time.Duration(max(0, seconds-ticks/ticksPerSecond) * float64(time.Second)))
}

func (s *stray) Describe() processes.Process {
	about := s.about
	if !s.alive() {
		about.FinishedAt = time.Now()
	}
	return about
}

func (s *stray) Log(maxBytes int) (processes.Log, error) {
	errNoLog := refusal.New(refusal.NotFound, "This command's output does not go to a file that the agent can read. Ask the engine for it.")
	// The name may since have been given to another file.
	info, err := os.Stat(s.about.LogPath)
	if s.log == nil || err != nil || !os.SameFile(info, s.log) || !info.Mode().IsRegular() {
		return processes.Log{}, errNoLog
	}
	file, err := os.Open(s.about.LogPath)
	if err != nil {
		return processes.Log{}, errNoLog
	}
	defer file.Close()
	from := max(0, info.Size()-int64(maxBytes))
	output, err := io.ReadAll(io.NewSectionReader(file, from, int64(maxBytes)))
	return processes.Tail(output, maxBytes, from > 0), err
}

func (s *stray) Stop() {
	if !s.alive() {
		return
	}
	family := []proc{s.proc}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		for p, parent := range marked(s.mark, nil) {
			inFamily := func(pid int) bool {
				return slices.ContainsFunc(family, func(m proc) bool { return m.pid == pid && m.alive() })
			}
			if !slices.Contains(family, p) && descends(parent, inFamily) {
				family = append(family, p)
			}
		}
		for _, p := range family {
			// The handle is taken before the check, so the signal cannot reach a pid's next owner.
			if process, err := os.FindProcess(p.pid); err == nil {
				if p.alive() {
					_ = process.Signal(signal)
				}
				_ = process.Release()
			}
		}
		if leavesInTime(func() bool { return slices.ContainsFunc(family, proc.alive) }) {
			return
		}
	}
}
