package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/proto/pb"
)

func TestARestoredUpHasItsTokensHistoryUploadsAndSkills(t *testing.T) {
	t.Parallel()
	home, work, backup := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "my backup.tar.gz")
	up := func(home string) (gateway string) {
		p := launch(t, home, nil, "up", "--http-addr", anyPort, "--engine", acptest.Command("Scripted", acptest.Loads), work)
		p.await("agent connected")
		return "PATCHBAY_GATEWAY=http://" + p.address()
	}
	env := []string{up(home)}
	launch(t, home, env, "ask", "--session", "notes", "say remember me").expect(0, "remember me")
	scoped := launch(t, home, env, "tokens", "add", "script", "--scopes", "write").expect(0, `    (pbt_\S+)\n`)[0]
	data := launch(t, home, nil, "backup", backup).expect(0, `^Backed up (.*): agent.db, gateway.db, gateway.journal.db, skills, token\n$`)[0]

	// A second backup replaces the first. An upload is not opened as a database, whatever its name.
	upload := filepath.Join("uploads", "99999999999999", "größe.db")
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(data, upload)), 0o700))
	must(t, os.WriteFile(filepath.Join(data, upload), []byte("as sent"), 0o600))
	skill := filepath.Join("skills", "notes", "SKILL.md")
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(data, skill)), 0o700))
	must(t, os.WriteFile(filepath.Join(data, skill), []byte("List the fixes first."), 0o600))
	launch(t, home, nil, "backup", backup).expect(0, "token, uploads\n$")
	if info, _ := os.Stat(backup); info.Mode().Perm() != 0o600 {
		t.Errorf("the backup has mode %v", info.Mode())
	}

	newHome := t.TempDir()
	restored := launch(t, newHome, nil, "restore", backup).expect(0, `--data-dir (.*)\n$`)[0]
	env = []string{up(newHome)}
	launch(t, newHome, env, "ask", "--token", scoped, "--session", "notes", "recall").expect(0, "heard: say remember me")
	for _, name := range []string{"token", upload, skill} {
		want, _ := os.ReadFile(filepath.Join(data, name))
		if got, err := os.ReadFile(filepath.Join(restored, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, want)
		}
	}
}

func TestABackupTakenUnderLoadRestoresIntoANewEpoch(t *testing.T) {
	t.Parallel()
	home, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup")
	gateway := serve(t, home)
	a := connectAgent(t, gateway.address())
	seq := uint64(1)
	commit := func() {
		a.say("run", seq)
		a.serveUntil(isAck)
		seq++
	}
	commit()
	backingUp := launch(t, home, nil, "backup", backup)
	for !strings.Contains(backingUp.text(), "\n") {
		commit()
	}
	backingUp.expect(0, "liveagent: gateway.db, gateway.journal.db\n$")
	var before viewer
	before.connect(t, gateway.address())
	gateway.kill()

	data := filepath.Join(t.TempDir(), "new", "data")
	launch(t, home, nil, "restore", "--data-dir", data, backup).expect(0, "Restored")
	restored := launch(t, home, nil, "serve", "--token", token, "--http-addr", anyPort, "--data-dir", data)
	launch(t, home, nil, "doctor", "--token", token, "--data-dir", data, "--http-addr", restored.address()).expect(0, "whole: gateway.db, gateway.journal.db\n")
	v := viewer{link: dial(t, "ws://"+restored.address()+"/ws/v2")}
	v.write(&pb.WebClientFrame{Payload: &pb.WebClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Token: token}}})
	v.ask(&pb.WebClientFrame{Payload: &pb.WebClientFrame_ChatSubscribe{ChatSubscribe: &pb.ChatSubscribeRequest{ConversationId: "c", StreamEpoch: before.epoch, AfterSeq: before.seq}}})
	if got := v.answer().GetChatSubscribed(); !got.GetReset_() || got.StreamEpoch == before.epoch || got.LatestSeq <= before.seq {
		t.Errorf("a viewer at seq %d of epoch %s got %v", before.seq, before.epoch, got)
	}
	if _, agents := get(t, "http://"+restored.address()+"/api/agents", token); !strings.Contains(agents, agentID) {
		t.Errorf("the agents are %s", agents)
	}
}

func TestBackupAndRestoreRefuseWithoutLosingAnything(t *testing.T) {
	t.Parallel()
	home, data, empty := t.TempDir(), t.TempDir(), t.TempDir()
	database := filepath.Join(data, "odd name?.sqlite")
	launch(t, home, nil, "serve", "--token", token, "--http-addr", anyPort, "--agent-db", database).address()
	piped := exec.Command(os.Args[0], "backup", "--database", database, "-")
	piped.Env = []string{asProduct + "=1", "HOME=" + home, "GORACE=atexit_sleep_ms=0"}
	whole, err := piped.Output()
	must(t, err)
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-6]++ // in the checksum

	for want, c := range map[string]struct {
		stdin []byte
		args  []string
	}{
		"has no Patchbay data":            {nil, []string{"backup", "file"}},
		"usage: patchbay backup FILE":     {nil, []string{"backup"}},
		"pg_dump":                         {nil, []string{"backup", "--database", "postgres://db/patchbay", "file"}},
		"is in the data folder":           {nil, []string{"backup", "--data-dir", data + "/", filepath.Join(data, "file")}},
		"put the backup somewhere else":   {nil, []string{"backup", "--agent-db", database, database}},
		"is not a file":                   {nil, []string{"backup", "--data-dir", data, empty}},
		"no/file: no such file":           {nil, []string{"backup", "--data-dir", data, "no/file"}},
		"copy-store takes only flags":     {nil, []string{"copy-store", data}},
		"is not empty":                    {whole, []string{"restore", "--data-dir", data, "-"}},
		"not a file that patchbay backup": {[]byte("hello"), []string{"restore", "--data-dir", empty, "-"}},
		"cut short or damaged: unexp":     {whole[:len(whole)/2], []string{"restore", "--data-dir", empty, "-"}},
		"cut short or damaged: gzip":      {flipped, []string{"restore", "--data-dir", empty, "-"}},
	} {
		launchWithInput(t, home, bytes.NewReader(c.stdin), nil, c.args...).expect(1, "^patchbay: .*"+want+".*\n$")
	}
	if left, _ := os.ReadDir(empty); len(left) > 0 {
		t.Errorf("a refused restore left %v", left)
	}
	launchWithInput(t, home, bytes.NewReader(whole), nil, "restore", "--data-dir", empty, "-").expect(0, `Restored odd name\?.journal.db, odd name\?.sqlite\.`)
}
