//go:build unix

package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/gormstore/pgtest"
	"github.com/patchbay/patchbay/adapters/natsbus/natstest"
)

// fleet is three real nodes behind a balancer, with conversations streaming through them.
type fleet struct {
	t        *testing.T
	postgres *pgtest.Server
	database string
	nats     *natstest.Server
	front    *balancer
	nodes    []*process
	talkers  []*talker
}

func (f *fleet) launchNode() *process {
	// The timeouts allow for a test machine that has five servers and the race detector on two cores.
	return launch(f.t, f.t.TempDir(), []string{"PATCHBAY_DATABASE=" + f.database}, "serve", "--token", token, "--http-addr", "127.0.0.1:0",
		"--nats", f.nats.URL(), "--chat-prepare-timeout", "10s", "--chat-start-timeout", "1m")
}

func (f *fleet) replace(i int) {
	f.nodes[i] = f.launchNode()
	f.awaitReadiness(f.nodes[i], http.StatusOK, "")
	f.front.add(f.nodes[i].address())
}

func (f *fleet) awaitReadiness(node *process, want int, part string) {
	f.t.Helper()
	eventually(f.t, fmt.Sprint("/readyz to answer ", want, " ", part), func() bool {
		time.Sleep(50 * time.Millisecond)
		status, body := get(f.t, "http://"+node.address()+"/readyz", "")
		return status == want && strings.Contains(body, part)
	})
}

// busiest is the node with the most agents, so that a fault always displaces some.
func (f *fleet) busiest() (index int) {
	most := -1
	for i, node := range f.nodes {
		_, metrics := get(f.t, "http://"+node.address()+"/metrics", token)
		_, figure, _ := strings.Cut(metrics, `patchbay_connections{link="agent"} `)
		var agents int
		if _, _ = fmt.Sscan(figure, &agents); agents > most {
			index, most = i, agents
		}
	}
	return index
}

// awaitProgress returns once every viewer has been given new tokens.
func (f *fleet) awaitProgress(after string) {
	f.t.Helper()
	began, before := time.Now(), make([]int64, len(f.talkers))
	for i, k := range f.talkers {
		before[i] = k.tokens.Load()
	}
	for i, k := range f.talkers {
		eventually(f.t, k.name+" to go on after "+after, func() bool { return k.tokens.Load() > before[i]+1 || f.t.Failed() })
	}
	if f.t.Logf("all went on %.1f s after %s", time.Since(began).Seconds(), after); f.t.Failed() {
		f.t.FailNow()
	}
}

func (f *fleet) signal(node *process, signal syscall.Signal) {
	if err := node.cmd.Process.Signal(signal); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) endureFaults() {
	killed := f.busiest()
	f.nodes[killed].kill()
	f.front.drop(f.nodes[killed].address())
	f.awaitProgress("SIGKILL")
	f.replace(killed)

	paused := f.nodes[f.busiest()]
	f.signal(paused, syscall.SIGSTOP)
	f.front.drop(paused.address())
	f.awaitProgress("SIGSTOP")
	taken := strings.Count(paused.text(), "conversations given up")
	f.signal(paused, syscall.SIGCONT)
	f.front.add(paused.address())
	eventually(f.t, "the paused node to give up its agents", func() bool { return strings.Count(paused.text(), "conversations given up") > taken })
	f.awaitProgress("SIGCONT")

	f.nats.Stop()
	for _, node := range f.nodes {
		f.awaitReadiness(node, http.StatusServiceUnavailable, "bus")
	}
	f.nats.Start()
	f.awaitProgress("NATS came back")

	f.postgres.Stop()
	for _, node := range f.nodes {
		f.awaitReadiness(node, http.StatusServiceUnavailable, "journal")
	}
	f.postgres.Start()
	f.awaitProgress("PostgreSQL came back")

	for i, node := range f.nodes {
		f.awaitReadiness(node, http.StatusOK, "")
		if f.signal(node, syscall.SIGTERM); node.exitCode() != 0 {
			f.t.Fatal("a node did not stop cleanly")
		}
		f.front.drop(node.address())
		f.replace(i)
		f.awaitProgress("a node was replaced")
	}
}

func TestClusterLosesAndRepeatsNothingThroughEveryFault(t *testing.T) {
	const agents, conversationsEach = 5, 10
	f := &fleet{t: t, postgres: pgtest.Start(t), nats: natstest.Start(t), front: startBalancer(t)}
	f.database = f.postgres.NewDatabase()
	f.nodes = []*process{f.launchNode(), f.launchNode(), f.launchNode()} // together, on an empty database
	everyNode := slices.Clone(f.nodes)
	for _, node := range f.nodes {
		f.front.add(node.address())
	}

	engine := &model{said: map[string][]string{}}
	ctx, giveUp := context.WithCancel(t.Context())
	var stop atomic.Bool
	var talking sync.WaitGroup
	defer talking.Wait()
	defer giveUp()
	for a := range agents {
		id := fmt.Sprintf("agent-00000000-0000-4000-8000-%012d", a)
		engine.startAgent(t, id, f.front.Addr().String())
		for c := range conversationsEach {
			k := &talker{name: fmt.Sprintf("%d.%d", a, c), agent: id, address: f.front.Addr().String(), stop: &stop}
			f.talkers = append(f.talkers, k)
			talking.Go(func() {
				if err := k.talk(ctx); err != nil && !t.Failed() {
					t.Errorf("viewer %s: %v", k.name, err)
				}
			})
		}
	}
	f.awaitProgress("the start")
	f.endureFaults()
	stop.Store(true)
	defer time.AfterFunc(patience, giveUp).Stop()
	talking.Wait()

	engine.mu.Lock()
	defer engine.mu.Unlock()
	prompts := 0
	for _, k := range f.talkers {
		for _, prompt := range k.prompts {
			if prompts++; !slices.Equal(engine.said[prompt], []string{k.texts[k.runs[prompt]]}) {
				t.Errorf("the viewer got %q, and the agent's runs of that prompt said %q", k.texts[k.runs[prompt]], engine.said[prompt])
			}
		}
	}
	t.Logf("%d prompts", prompts)
	for _, node := range append(everyNode, f.nodes...) {
		if strings.Contains(node.text(), pgtest.Password) {
			t.Error("a node logged the database's password")
		}
	}
}

func TestStoreCopiedToPostgreSQLKeepsItsTokensAndCursors(t *testing.T) {
	t.Parallel()
	home, database := t.TempDir(), pgtest.URL(t)
	old := serve(t, home)
	desk, v := connectAgent(t, old.address()), new(viewer)
	v.connect(t, old.address())
	v.submit("k")
	runID := desk.serveUntil(isCommand).RequestId
	desk.say(runID, 1)
	desk.serveUntil(isAck)
	for v.tokens < 1 {
		v.next()
	}
	secret := launch(t, home, nil, "tokens", "add", "wall", "--scopes", "read", "--gateway", "http://"+old.address(), "--token", token).expect(0, `    (pbt_\S+)\n`)[0]

	launch(t, home, nil, "copy-store", "--database", database).expect(1, "stop")
	if err := old.cmd.Process.Signal(syscall.SIGTERM); err != nil || old.exitCode() != 0 {
		t.Fatal("the gateway did not stop cleanly", err)
	}
	launch(t, home, nil, "copy-store", "--database", database).expect(0, "agents 1, tokens 1, conversations 1, events 3")
	launch(t, home, nil, "copy-store", "--database", database).expect(1, "already")

	fresh := launch(t, t.TempDir(), nil, "serve", "--token", token, "--http-addr", "127.0.0.1:0", "--database", database, "--agent-db", "/not/used/gateway.db")
	if status, _ := get(t, "http://"+fresh.address()+"/api/status", secret); status != http.StatusOK {
		t.Errorf("the copied token got %d", status)
	}
	v.connect(t, fresh.address())
	connectAgent(t, fresh.address()).say(runID, 2)
	for v.tokens < 2 {
		v.next()
	}
}

func TestBadClusterSettingsNameTheirCauseAndNoPassword(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"--nats needs --database":      {"--nats", "nats://127.0.0.1:1"},
		"--database needs a URL":       {"--database", "mysql://user:hunter2@127.0.0.1:1/db"},
		"--database needs a URL such":  {"--database", "host=127.0.0.1 password=hunter2"},
		"--database: .*":               {"--database", "postgres://user:hunter2@127.0.0.1:port/db"},
		"--database: (?s:.*)(refused)": {"--database", "Postgres://user:hunter2@127.0.0.1:1/db"},
	} {
		p := launch(t, t.TempDir(), nil, append([]string{"serve", "--token", token, "--http-addr", "127.0.0.1:0"}, args...)...)
		if p.expect(1, want); strings.Contains(p.text(), "hunter2") {
			t.Errorf("got %q, want no password in it", p.text())
		}
	}
}
