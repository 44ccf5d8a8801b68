package main

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/patchbay/patchbay/proto/pb"
)

func TestADamagedJournalIsSetAsideAndCredentialsAreKept(t *testing.T) {
	t.Parallel()
	const page = 4096
	for name, damage := range map[string]func(file []byte) []byte{
		"header": func(file []byte) []byte { return append(bytes.Repeat([]byte("?"), 100), file[100:]...) },
		"zeroes": func(file []byte) []byte { return append(file[:page], make([]byte, len(file)-page)...) },
		"half":   func(file []byte) []byte { return file[:len(file)/2] },
		"token":  func(file []byte) []byte { return bytes.ReplaceAll(file, []byte(`"text":"2"`), []byte(`"text":"7"`)) },
		"column": func(file []byte) []byte { return bytes.ReplaceAll(file, []byte("last_seq"), []byte("last_sep")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := t.TempDir()
			start := func() *process {
				return launch(t, data, nil, "serve", "--token", token, "--http-addr", anyPort, "--data-dir", data)
			}
			p := start()
			connectAgent(t, p.address()).count("run", 3)
			var v viewer
			v.connect(t, p.address())
			scoped := launch(t, data, nil, "tokens", "add", "phone", "--scopes", "read", "--gateway", "http://"+p.address(), "--token", token).expect(0, `    (pbt_\S+)\n`)[0]
			if p.cmd.Process.Signal(os.Interrupt) != nil {
				t.Skip("this system cannot stop a process gently")
			}
			p.exitCode()

			path := filepath.Join(data, "gateway.journal.db")
			file, err := os.ReadFile(path)
			must(t, err)
			damaged := damage(file)
			must(t, os.WriteFile(path, damaged, 0o600))

			p = start()
			aside := p.await(`ERROR msg="the journal is damaged; it was set aside and a new one begun" moved_to=(\S+) error=`)[0]
			if kept, err := os.ReadFile(aside); !bytes.Equal(kept, damaged) {
				t.Errorf("%s is not the damaged file: %v", aside, err)
			}
			if status, body := get(t, "http://"+p.address()+"/api/status", scoped); status != http.StatusOK {
				t.Errorf("got %d %s, want the scoped token let in", status, body)
			}
			v.link = dial(t, "ws://"+p.address()+"/ws/v2")
			v.writeText(new(pb.WebClientFrame), `hello{protocol_version:2 token:%q}`, token)
			v.ask(&pb.WebClientFrame{Payload: &pb.WebClientFrame_ChatSubscribe{ChatSubscribe: &pb.ChatSubscribeRequest{ConversationId: "c", StreamEpoch: v.epoch, AfterSeq: v.seq}}})
			if got := v.answer().GetChatSubscribed(); !got.GetReset_() || got.GetLatestSeq() <= v.seq {
				t.Errorf("got %v, want a reset above seq %d", got, v.seq)
			}
			connectAgent(t, p.address()).count("next", 1)
		})
	}
}
