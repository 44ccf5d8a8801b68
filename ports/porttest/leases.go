package porttest

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/ports"
)

// Leases checks an adapter. open returns an empty store.
func Leases(t *testing.T, open func(*testing.T) ports.Leases) {
	for name, check := range map[string]func(*testing.T, ports.Leases){
		"terms rise, and vacancy follows the node": termsAndVacancy,
		"one of many adopters wins":                oneAdopterWins,
		"a later term fences the earlier":          laterTermFences,
		"a takeover splits no commit":              takeoverDuringCommits,
		"agents are kept apart, with any bytes":    agentsKeptApart,
	} {
		t.Run(name, func(t *testing.T) { check(t, open(t)) })
	}
	journalOf(t, []agents.ID{"a"}, func(t *testing.T) (ports.Journal, func() ports.Journal) {
		leases := open(t)
		nextTerm := func() ports.Journal {
			_, j := take(t, leases, "a", "node")
			return j
		}
		return nextTerm(), nextTerm
	})
}

func take(t *testing.T, leases ports.Leases, agent agents.ID, node string) (ports.Lease, ports.LeasedJournal) {
	t.Helper()
	lease, j, err := leases.Take(t.Context(), agent, node)
	must(t, err)
	t.Cleanup(j.Close)
	return lease, j
}

func renew(t *testing.T, leases ports.Leases, node string, ttl time.Duration) []ports.Lease {
	t.Helper()
	list, err := leases.Renew(t.Context(), node, ttl)
	must(t, err)
	return slices.SortedFunc(slices.Values(list), func(a, b ports.Lease) int { return strings.Compare(string(a.Agent), string(b.Agent)) })
}

func findLease(t *testing.T, leases ports.Leases, agent agents.ID) ports.Lease {
	t.Helper()
	lease, err := leases.Find(t.Context(), agent)
	must(t, err)
	return lease
}

func said(agent agents.ID, seq int64) []journal.Change {
	return []journal.Change{{Key: journal.Key{Agent: agent, Conversation: "c"}, Events: []journal.Event{{Seq: seq, Payload: []byte(agent)}}}}
}

func termsAndVacancy(t *testing.T, leases ports.Leases) {
	equal(t, findLease(t, leases, "a"), ports.Lease{Agent: "a", Vacant: true})
	equal(t, len(renew(t, leases, "one", time.Hour)), 0)
	first, _ := take(t, leases, "a", "one")
	other, _ := take(t, leases, "b", "one")
	equal(t, first, ports.Lease{Agent: "a", Node: "one", Term: first.Term})
	equal(t, renew(t, leases, "two", time.Hour), []ports.Lease{first, other})
	for _, node := range []string{"one", "two"} {
		_, _, err := leases.Adopt(t.Context(), "a", node)
		expectError(t, err, ports.ErrNotVacant)
	}
	second, _ := take(t, leases, "a", "two")
	third, _ := take(t, leases, "a", "two")
	if first.Term <= 0 || second.Term <= first.Term || third.Term <= second.Term {
		t.Fatalf("the terms are %d, %d and %d", first.Term, second.Term, third.Term)
	}

	must(t, leases.Leave(t.Context(), "one"))
	other.Vacant = true
	equal(t, renew(t, leases, "two", time.Hour), []ports.Lease{third, other})

	renew(t, leases, "two", 20*time.Millisecond)
	for deadline := time.Now().Add(longestWait); !findLease(t, leases, "a").Vacant; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a lease outlived its ttl")
		}
	}
	equal(t, renew(t, leases, "two", time.Hour), []ports.Lease{third, other})
	equal(t, findLease(t, leases, "a"), third)
	equal(t, findLease(t, leases, "b"), other)

	unrenewed, _ := take(t, leases, "a", "three")
	equal(t, unrenewed.Vacant, true)
}

func oneAdopterWins(t *testing.T, leases ports.Leases) {
	const adopters = 6
	// The first round is for an agent without a lease, and the others for one whose node has left.
	for round := range 8 {
		var (
			all     sync.WaitGroup
			winners = make(chan ports.Lease, adopters)
		)
		for i := range adopters {
			node := strconv.Itoa(round*adopters + i)
			all.Go(func() {
				_, renewErr := leases.Renew(t.Context(), node, time.Hour)
				lease, j, err := leases.Adopt(t.Context(), "a", node)
				if err == nil {
					winners <- lease
					j.Close()
				} else if renewErr != nil || !errors.Is(err, ports.ErrNotVacant) {
					t.Error(renewErr, err)
				}
			})
		}
		all.Wait()
		equal(t, len(winners), 1)
		winner := <-winners
		equal(t, findLease(t, leases, "a"), winner)
		must(t, leases.Leave(t.Context(), winner.Node))
	}
}

func laterTermFences(t *testing.T, leases ports.Leases) {
	_, old := take(t, leases, "a", "one")
	must(t, leases.Leave(t.Context(), "one"))
	must(t, old.Commit(t.Context(), said("a", 1))) // vacancy alone fences nobody
	before := load(t, old)

	_, next, err := leases.Adopt(t.Context(), "a", "two")
	must(t, err)
	expectError(t, old.Commit(t.Context(), said("a", 2)), ports.ErrFenced)
	expectError(t, old.Commit(t.Context(), nil), ports.ErrFenced)
	_, err = old.Load(t.Context())
	expectError(t, err, ports.ErrFenced)
	equal(t, load(t, next), before)
	must(t, next.Commit(t.Context(), said("a", 2)))
	next.Close()

	_, last := take(t, leases, "a", "one")
	expectError(t, old.Commit(t.Context(), said("a", 3)), ports.ErrFenced)
	before.Apply(said("a", 2)[0])
	equal(t, load(t, last), before)
}

func takeoverDuringCommits(t *testing.T, leases ports.Leases) {
	_, j := take(t, leases, "a", "node")
	var stored int64
	for range 10 {
		old, began, ended := j, make(chan struct{}), make(chan error, 1)
		go func() {
			for begin := sync.OnceFunc(func() { close(began) }); ; stored++ {
				err := old.Commit(t.Context(), said("a", stored+1))
				if begin(); err != nil {
					ended <- err
					return
				}
			}
		}()
		await(t, began, "a commit")
		_, j = take(t, leases, "a", "node")
		events := load(t, j).Streams[journal.Key{Agent: "a", Conversation: "c"}].Events
		expectError(t, await(t, ended, "the fence"), ports.ErrFenced)
		equal(t, int64(len(events)), stored)
	}
}

func agentsKeptApart(t *testing.T, leases ports.Leases) {
	const odd = "\x00\xff\xfe'\\?$1 会话"
	want, journals := map[agents.ID]journal.Contents{}, map[agents.ID]ports.Journal{}
	for _, agent := range []agents.ID{"a", "A", "书房 'a'?"} {
		_, j := take(t, leases, agent, "node")
		contents := load(t, j)
		equal(t, len(contents.Streams), 0)
		changes := said(agent, 1)
		changes[0].Conversation, changes[0].Records = odd, []journal.Record{{Name: odd, Value: []byte(odd)}}
		must(t, j.Commit(t.Context(), changes))
		contents.Apply(changes[0])
		want[agent], journals[agent] = contents, j
	}
	_, journals["a"] = take(t, leases, "a", "other")
	for agent, j := range journals {
		must(t, j.Commit(t.Context(), nil))
		equal(t, load(t, j), want[agent])
	}
}
