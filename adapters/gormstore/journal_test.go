package gormstore

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

var testKey = journal.Key{Agent: "a", Conversation: "c"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func journalAt(t *testing.T, path string, sync bool) *Journal {
	t.Helper()
	j, err := OpenJournal(JournalConfig{Path: path, Sync: sync, Log: slog.New(slog.DiscardHandler)})
	check(t, err)
	t.Cleanup(func() { _ = j.release() })
	return j
}

func say(t *testing.T, j *Journal, seq int64, payload []byte) {
	t.Helper()
	change := journal.Change{Key: testKey, Events: []journal.Event{{Seq: seq, Payload: payload}}, EvictedThrough: max(0, seq-8), Records: []journal.Record{{Name: "r", Value: []byte("kept")}}}
	check(t, j.Commit(t.Context(), []journal.Change{change}))
}

func contentsOf(t *testing.T, j *Journal) journal.Contents {
	t.Helper()
	contents, err := j.Load(t.Context())
	check(t, err)
	return contents
}

func edit(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, change(data), 0o600))
}

func TestJournalContract(t *testing.T) {
	porttest.Journal(t, func(t *testing.T) (ports.Journal, func() ports.Journal) {
		path := filepath.Join(t.TempDir(), "j.db")
		j := journalAt(t, path, false)
		return j, func() ports.Journal {
			check(t, j.Close())
			j = journalAt(t, path, false)
			return j
		}
	})
}

func TestTheEpochChangesExactlyWhenTheTailMayBeGone(t *testing.T) {
	if bootID() == "" {
		t.Skip("this system does not name its boots")
	}
	reboot := func(t *testing.T, path string) {
		edit(t, path+tipSuffix, func(tip []byte) []byte { return bytes.Replace(tip, []byte(bootID()), []byte("an-earlier-boot"), 1) })
	}
	for name, c := range map[string]struct {
		sync, closed bool
		then         func(t *testing.T, path string)
		newEpoch     bool
		lost         bool
	}{
		"a killed process":         {then: func(*testing.T, string) {}},
		"a reboot after a stop":    {closed: true, then: reboot},
		"a power cut, syncing":     {sync: true, then: reboot},
		"a power cut, not syncing": {then: reboot, newEpoch: true},
		"a copy without its tip":   {closed: true, newEpoch: true, then: func(t *testing.T, path string) { check(t, os.Remove(path+tipSuffix)) }},
		"an older copy put back":   {closed: true, newEpoch: true, then: func(t *testing.T, path string) { check(t, os.Rename(path+".backup", path)) }},
		"a deleted journal":        {closed: true, newEpoch: true, lost: true, then: func(t *testing.T, path string) { check(t, os.Remove(path)) }},
		"an overwritten file": {closed: true, newEpoch: true, lost: true, then: func(t *testing.T, path string) {
			edit(t, path, func(data []byte) []byte { return bytes.Repeat([]byte("?"), len(data)) })
		}},
		"one flipped byte": {closed: true, newEpoch: true, lost: true, then: func(t *testing.T, path string) {
			edit(t, path, func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("second"), []byte("sec0nd")) })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "j.db")
			j := journalAt(t, path, c.sync)
			say(t, j, 1, []byte("first"))
			check(t, j.db.Exec("VACUUM INTO ?", path+".backup").Error)
			say(t, j, 2, []byte("second"))
			before := contentsOf(t, j)
			if c.closed {
				check(t, j.Close())
			} else {
				check(t, j.release())
			}
			c.then(t, path)

			j = journalAt(t, path, c.sync)
			after := contentsOf(t, j)
			stream := after.Streams[testKey]
			switch {
			case (after.Epoch != before.Epoch) != c.newEpoch || (stream == nil) != c.lost:
				t.Fatalf("epoch %s became %s, with %+v", before.Epoch, after.Epoch, stream)
			case !c.newEpoch && (len(stream.Events) != 2 || after.SeqFloor != 0):
				t.Fatalf("got %+v above %d, want both events", stream, after.SeqFloor)
			case c.newEpoch && (after.SeqFloor < 1<<32 || after.SeqFloor > 1<<52):
				t.Fatalf("the floor is %d, want one far ahead that JavaScript can still count from", after.SeqFloor)
			case c.newEpoch && !c.lost && (stream.EvictedThrough != after.SeqFloor || len(stream.Events) != 0 || string(stream.Records["r"]) != "kept"):
				t.Fatalf("got %+v, want its records and a seq at the floor %d", stream, after.SeqFloor)
			}
			check(t, j.release())
			if again := contentsOf(t, journalAt(t, path, c.sync)); again.Epoch != after.Epoch {
				t.Errorf("the next start changed the epoch again")
			}
		})
	}
}

func TestTheFileIsPrunedWithTheWindow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j.db")
	j := journalAt(t, path, false)
	const written = 5 * foldAfterBytes
	payload := make([]byte, foldAfterBytes/32)
	for seq := range int64(written / len(payload)) {
		say(t, j, seq+1, payload)
	}
	check(t, j.Close())
	if info, err := os.Stat(path); err != nil || info.Size() > 2*foldAfterBytes || info.Mode().Perm() != 0o600 {
		t.Errorf("after %d bytes the file has %d, mode %v, %v", written, info.Size(), info.Mode(), err)
	}
}

func TestAJournalHasOneUserAndKnowsItsFormat(t *testing.T) {
	config := JournalConfig{Path: filepath.Join(t.TempDir(), "j.db"), Log: slog.New(slog.DiscardHandler)}
	j := journalAt(t, config.Path, false)
	if _, err := OpenJournal(config); err == nil || !strings.Contains(err.Error(), "another gateway is using it") {
		t.Errorf("a second open: %v", err)
	}
	check(t, j.db.Exec("PRAGMA user_version = 99").Error)
	check(t, j.Close())
	before, _ := os.ReadFile(config.Path)
	_, err := OpenJournal(config)
	if after, _ := os.ReadFile(config.Path); err == nil || !strings.Contains(err.Error(), "upgrade Patchbay") || !bytes.Equal(before, after) {
		t.Errorf("a newer format: %v; untouched: %v", err, bytes.Equal(before, after))
	}
}

func FuzzLogRowsDecodeOrFail(f *testing.F) {
	f.Add(appendChanges(nil, []journal.Change{{Key: testKey, Erase: true, Events: []journal.Event{{Seq: 1, Payload: []byte("x")}}, Records: []journal.Record{{Name: "r"}}}}))
	f.Add([]byte{0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, row []byte) {
		recode := func(row []byte) (out []byte, err error) {
			err = readChanges(sealed(bytes.Clone(row)), func(c journal.Change) { out = appendChanges(out, []journal.Change{c}) })
			return out, err
		}
		once, err := recode(row)
		if twice, again := recode(once); err == nil && (again != nil || !bytes.Equal(once, twice)) || err != nil && !isDamage(err) {
			t.Fatalf("%x gave %x, %v, then %x, %v", row, once, err, twice, again)
		}
	})
}

func TestAJournalWithAnyColumnMisnamedIsSetAside(t *testing.T) {
	var columns []struct{ Owner, Name string }
	check(t, journalAt(t, filepath.Join(t.TempDir(), "j.db"), false).db.Raw(
		"SELECT t.name AS owner, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name LIKE 'journal%'").Scan(&columns).Error)
	if len(columns) == 0 {
		t.Fatal("no columns")
	}
	for _, c := range columns {
		path := filepath.Join(t.TempDir(), "j.db")
		j := journalAt(t, path, false)
		epoch := contentsOf(t, j).Epoch
		check(t, j.db.Exec("ALTER TABLE "+c.Owner+" RENAME COLUMN "+c.Name+" TO misnamed").Error)
		check(t, j.release())
		if contentsOf(t, journalAt(t, path, false)).Epoch == epoch {
			t.Errorf("the journal opened without %s.%s", c.Owner, c.Name)
		}
	}
}
