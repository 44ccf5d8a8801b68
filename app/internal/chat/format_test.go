package chat_test

import (
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/adapters/gormstore"
)

func TestAJournalOfFormat1StillOpens(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j.db")
	script, scriptErr := os.ReadFile("testdata/journal-format-1.sql")
	tip, tipErr := os.ReadFile("testdata/journal-format-1.tip")
	db, openErr := sql.Open("sqlite", path)
	_, execErr := db.Exec(string(script))
	if err := errors.Join(scriptErr, tipErr, openErr, execErr, db.Close(), os.WriteFile(path+".tip", tip, 0o600)); err != nil {
		t.Fatal(err)
	}

	synctest.Test(t, func(t *testing.T) {
		j, err := gormstore.OpenJournal(gormstore.JournalConfig{Path: path, Log: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = j.Close() })
		g := start(t, j)
		viewer := g.viewer()
		g.subscribe(viewer, "c", 1)
		viewer.expect("subscribed at 6", "2 run_started", "3 token a", "4 run_content_snapshot", "5 token b", "6 token c")
		_ = g.submit(viewer, "", "bound")
		viewer.expect("accepted again c", "bound c")

		agent := g.agent()
		g.say(g.runOf("bound"), "c", 4, "c", "d")
		time.Sleep(time.Second)
		viewer.expect("7 token d")
		agent.expect("ack 5", "submit")
	})
}
