package porttest

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/processes"
	"github.com/patchbay/patchbay/ports"
)

// Process checks what is left when an engine starts the shell script "server" of
// a folder. leave returns once the file "ready" is there. running tells whether a pid runs.
func Process(t *testing.T, leave func(t *testing.T, workdir string) ports.Process, running func(pid string) bool) {
	const script = "sleep 600 &\nprintf 'café ready'\necho $$ $! >pids\n: >ready\nwait\n"
	for name, trap := range map[string]string{"is asked to stop": "trap ': >tidied; exit' TERM\n", "is killed if it stays": "trap '' TERM\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDisk(t)
			d.write("server", trap+script)
			process := leave(t, d.in(""))
			about := process.Describe()
			holds(t, about.Command, "server", true)
			equal(t, []any{about.Running(), about.Workdir}, []any{true, d.in("")})
			logs := func(maxBytes int, want processes.Log) {
				eventually(t, fmt.Sprint("the log ", want), func() bool {
					got, err := process.Log(maxBytes)
					return err == nil && got == want
				})
			}
			logs(7, processes.Log{Text: " ready", Cut: true})

			process.Stop()
			process.Stop()
			equal(t, process.Describe().Running(), false)
			logs(99, processes.Log{Text: "café ready"})
			pids, err := os.ReadFile(d.in("pids"))
			must(t, err)
			for pid := range strings.FieldsSeq(string(pids)) {
				eventually(t, pid+" to end", func() bool { return !running(pid) })
			}
			if strings.Contains(trap, "tidied") {
				d.expect("tidied", "")
			}
		})
	}
}
