package porttest

import (
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/shells"
	"github.com/patchbay/patchbay/ports"
)

const sampleToken = "token-0123456789"

// setSecrets fills the environment as that of a running agent may be.
func setSecrets(t *testing.T) {
	for name, value := range map[string]string{"PATCHBAY_ANY": "x", "LIVEAGENT_ANY": "x", "SIGN_IN": "#token=" + sampleToken, "KEPT": "yes"} {
		t.Setenv(name, value)
	}
}

// secretsProbe is a shell word that gives "<yes>" only without setSecrets' secrets.
const secretsProbe = `"<$PATCHBAY_ANY$LIVEAGENT_ANY$SIGN_IN$KEPT>"`

// screen collects what a shell writes.
type screen struct {
	ports.Shell
	t     *testing.T
	ended chan struct{}

	mu    sync.Mutex
	shown strings.Builder
}

func (s *screen) follow() {
	defer close(s.ended)
	buffer := make([]byte, 4096)
	for err := error(nil); err == nil; {
		var n int
		n, err = s.Read(buffer)
		s.mu.Lock()
		s.shown.Write(buffer[:n])
		s.mu.Unlock()
	}
}

func (s *screen) enter(keys, want string) {
	s.t.Helper()
	must(s.t, errorOf(io.WriteString(s, keys)))
	eventually(s.t, want, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Contains(s.shown.String(), want)
	})
}

// Shells checks shells that speak POSIX sh, and have a token to keep from them.
func Shells(t *testing.T, open func(token string) ports.Shells) {
	setSecrets(t)
	d, programs := newDisk(t), open(sampleToken)
	start := func(t *testing.T) *screen {
		shell, err := programs.Start(programs.Options()[0], d.in(""), shells.Size{Cols: 100, Rows: 30})
		must(t, err)
		s := &screen{Shell: shell, t: t, ended: make(chan struct{})}
		go s.follow()
		t.Cleanup(func() {
			shell.Close()
			<-s.ended
		})
		return s
	}
	t.Run("is a terminal of its size, in its folder, without secrets", func(t *testing.T) {
		s := start(t)
		s.enter("stty size\r", "30 100")
		must(t, s.Resize(shells.Size{Cols: 50, Rows: 10}))
		s.enter("stty size\r", "10 50")
		s.enter("echo $TERM $(pwd)\r", "xterm-256color "+d.in(""))
		s.enter("echo "+secretsProbe+"\r", "<yes>")
	})
	t.Run("Ctrl-C stops a program, and the last output comes before the end", func(t *testing.T) {
		s := start(t)
		s.enter("yes\r", "y\r\ny\r\n")
		s.enter("\x03", "^C")
		s.enter("echo $((6*7))nd; exit 7\r", "42nd")
		equal(t, s.Wait(), 7)
		<-s.ended
	})
	t.Run("closing ends a shell that ignores the hang-up, and a blocked write", func(t *testing.T) {
		s := start(t)
		s.enter("trap '' HUP; stty raw -echo; echo $((6*7))nd; exec sleep 600\r", "42nd")
		written := make(chan error)
		go func() { written <- errorOf(s.Write(make([]byte, 1<<20))) }()
		s.Close()
		equal(t, []bool{<-written != nil, s.Wait() != 0}, []bool{true, true})
	})
	t.Run("a missing program is refused", func(t *testing.T) {
		refused(t, errorOf(programs.Start(shells.Option{Command: d.in("missing")}, os.TempDir(), shells.Size{}.Clamped())), refusal.Invalid)
	})
}
