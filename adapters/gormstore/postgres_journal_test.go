//go:build unix

package gormstore

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/gormstore/pgtest"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/ports"
)

func leased(t testing.TB, p *Postgres, agent agents.ID) (j ports.LeasedJournal) {
	t.Helper()
	_, j, err := p.Leases().Take(t.Context(), agent, "node")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(j.Close)
	return j
}

func loaded(t *testing.T, j ports.Journal) journal.Contents {
	t.Helper()
	contents, err := j.Load(t.Context())
	check(t, err)
	return contents
}

// saying keeps a window of two events.
func saying(seq int64, text string) []journal.Change {
	return []journal.Change{{
		Key: testKey, Events: []journal.Event{{Seq: seq, Payload: []byte(text)}}, EvictedThrough: max(0, seq-2),
		Records: []journal.Record{{Name: "r", Value: []byte("kept")}},
	}}
}

// wantNewEpoch checks what j now holds, and that it goes on from there through a compaction and another term.
func wantNewEpoch(t *testing.T, p *Postgres, j ports.Journal, before journal.Contents, keepsRecords bool) {
	t.Helper()
	after := loaded(t, j)
	if after.Epoch == before.Epoch || after.SeqFloor < before.SeqFloor+1<<32 || after.SeqFloor > 1<<52 {
		t.Fatalf("epoch %s above %d became %s above %d", before.Epoch, before.SeqFloor, after.Epoch, after.SeqFloor)
	}
	if keepsRecords {
		stream := after.Streams[testKey]
		wantEqual(t, fmt.Sprint(stream.EvictedThrough, len(stream.Events), string(stream.Records["r"])), fmt.Sprint(after.SeqFloor, 0, "kept"))
	} else {
		wantEqual(t, len(after.Streams), 0)
	}
	next := saying(after.SeqFloor+1, "anew")
	next[0].EvictedThrough = after.SeqFloor
	check(t, j.Commit(t.Context(), next))
	after.Apply(next[0])
	wantEqual(t, loaded(t, j), after)
	_, err := p.compact(t.Context(), "a")
	check(t, err)
	wantEqual(t, loaded(t, leased(t, p, "a")), after)
}

func TestPostgresKeepsTheEpochThroughACrashButNotARestoreOrFailover(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), pgtest.Start(t)
	server.Exec("ALTER ROLE patchbay SET synchronous_commit = off")
	url := server.NewDatabase()
	p := postgresAt(t, url)
	wantEqual(t, countOf(t, p, "SELECT count(*) WHERE current_setting('synchronous_commit') = 'on'"), 1)
	j := leased(t, p, "a")
	check(t, j.Commit(ctx, saying(1, "first")))
	before := loaded(t, j)

	server.Stop()
	wantRefusal(t, j.Commit(ctx, saying(2, "refused")), "commit in PostgreSQL")
	wantRefusal(t, p.Credentials().Register(ctx, "a", time.Now()), "")
	server.Start()
	untilItWorks(t, func() error { return errors.Join(j.Commit(ctx, nil), p.Credentials().Register(ctx, "a", time.Now())) })
	p = postgresAt(t, url)
	wantEqual(t, loaded(t, leased(t, p, "a")), before)

	restored := postgresAt(t, server.Restored(url))
	wantNewEpoch(t, restored, leased(t, restored, "a"), before, true)
	if floor := loaded(t, leased(t, restored, "lost with the tail")).SeqFloor; floor < 1<<32 {
		t.Errorf("an agent that the dump lacks starts at %d", floor)
	}

	server.FailOver()
	p = postgresAt(t, url)
	wantNewEpoch(t, p, leased(t, p, "a"), before, true)

	_, err := OpenPostgres(ctx, server.NewDatabase("TEMPLATE template0 ENCODING 'LATIN1'"), noLog)
	wantRefusal(t, err, "ENCODING 'UTF8'")
}

func TestPostgresBeginsAnEpochWhenALoadFindsSomethingGone(t *testing.T) {
	t.Parallel()
	const loseACommit = "DELETE FROM journal_log WHERE version = 3; UPDATE journal_leases SET version = 2;"
	p := postgresAt(t, pgtest.URL(t))
	for name, c := range map[string]struct {
		harm         string
		keepsRecords bool
	}{
		"a commit":        {loseACommit, true},
		"the term":        {loseACommit + "UPDATE journal_leases SET term = 1, node = 'earlier'", true},
		"the lease":       {"DELETE FROM journal_log; DELETE FROM journal_leases", false},
		"a flipped byte":  {"UPDATE journal_log SET changes = set_byte(changes, 9, 255) WHERE version = 2", false},
		"a row in a hole": {"DELETE FROM journal_log WHERE version = 2", false},
	} {
		t.Run(name, func(t *testing.T) {
			runSQL(t, p, "DELETE FROM journal_log; DELETE FROM journal_leases")
			j := leased(t, p, "a")
			for seq := range int64(3) {
				check(t, j.Commit(t.Context(), saying(seq+1, "text")))
			}
			before := loaded(t, j)
			if runSQL(t, p, c.harm); c.keepsRecords {
				wantEqual(t, j.Commit(t.Context(), saying(4, "after a hole")), errOutOfStep)
			}
			wantNewEpoch(t, p, j, before, c.keepsRecords)
		})
	}
}

func TestPostgresStoresOnlyOneOfALateCommitAndItsSuccessor(t *testing.T) {
	t.Parallel()
	p := postgresAt(t, pgtest.URL(t))
	j := leased(t, p, "a").(*postgresJournal)
	late := &postgresJournal{store: p, lease: j.lease, version: j.version}
	loaded(t, j)
	check(t, late.Commit(t.Context(), saying(1, "late")))
	wantEqual(t, j.Commit(t.Context(), saying(1, "successor")), errOutOfStep)
	wantEqual(t, string(loaded(t, j).Streams[testKey].Events[0].Payload), "late")
	check(t, j.Commit(t.Context(), saying(2, "successor")))
	wantEqual(t, late.Commit(t.Context(), saying(2, "late")), errOutOfStep)
}

func TestPostgresCompactsALogThatGrowsAndMendsOneThatCannotBe(t *testing.T) {
	t.Parallel()
	p := postgresAt(t, pgtest.URL(t))
	j := leased(t, p, "a").(*postgresJournal)
	text, seq := string(make([]byte, compactAfterBytes/8)), int64(0)
	say := func() error {
		seq++
		err := j.Commit(t.Context(), saying(seq, text))
		j.compaction.Lock()
		defer j.compaction.Unlock()
		return err
	}
	for range 40 {
		check(t, say())
	}
	if size := countOf(t, p, "SELECT sum(length(changes)) FROM journal_log"); size > 2*compactAfterBytes {
		t.Errorf("the log has %d bytes", size)
	}
	before := loaded(t, j)
	runSQL(t, p, "UPDATE journal_log SET changes = 'damaged' WHERE part = 1")
	for say() == nil {
		if seq > 60 {
			t.Fatal("commits go on into a damaged log")
		}
	}
	wantNewEpoch(t, p, j, before, false)
}

func TestPostgresSweepsEvictedTextAwayWithoutItsNode(t *testing.T) {
	t.Parallel()
	p := postgresAt(t, pgtest.URL(t))
	j := leased(t, p, "a")
	for i, text := range []string{"evicted", "second", "third"} {
		check(t, j.Commit(t.Context(), saying(int64(i+1), text)))
	}
	before := loaded(t, j)
	j.Close()
	const evicted = "SELECT count(*) FROM journal_log WHERE position('evicted' IN changes) > 0"
	check(t, p.sweep(t.Context()))
	wantEqual(t, countOf(t, p, evicted), 1)
	runSQL(t, p, `UPDATE journal_log SET written_at = now() - interval '9 minutes' WHERE version = 1;
		INSERT INTO journal_nodes VALUES ('dead', now() - interval '1 day'), ('alive', now())`)
	check(t, p.sweep(t.Context()))
	wantEqual(t, [2]int{countOf(t, p, evicted), countOf(t, p, "SELECT count(*) FROM journal_nodes")}, [2]int{0, 1})
	wantEqual(t, loaded(t, leased(t, p, "a")), before)
}

func TestPostgresCompactionsInAnyOrderChangeNothing(t *testing.T) {
	t.Parallel()
	p := postgresAt(t, pgtest.URL(t))
	j := leased(t, p, "a")
	want, random := loaded(t, j), rand.New(rand.NewPCG(1, 0))
	var views []agentLog
	for seq := range int64(60) {
		changes := saying(seq+1, "text")
		check(t, j.Commit(t.Context(), changes))
		want.Apply(changes[0])
		view, err := p.readLog(t.Context(), "a")
		check(t, err)
		views = append(views, view)
		var all sync.WaitGroup
		for range random.IntN(4) {
			stale := views[max(0, len(views)-1-random.IntN(4))]
			all.Go(func() { _, _ = p.replaceBySum(t.Context(), "a", stale) }) // one may lose to another
		}
		all.Wait()
		wantEqual(t, loaded(t, j), want)
	}
	if rows := countOf(t, p, "SELECT count(*) FROM journal_log"); rows > 20 {
		t.Errorf("%d rows are left", rows)
	}
}

func BenchmarkPostgresCommit(b *testing.B) {
	j := leased(b, postgresAt(b, pgtest.URL(b)), "a")
	text := string(make([]byte, 200))
	for seq := int64(1); b.Loop(); seq++ {
		if err := j.Commit(b.Context(), saying(seq, text)); err != nil {
			b.Fatal(err)
		}
	}
}
