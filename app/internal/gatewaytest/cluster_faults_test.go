package gatewaytest

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

// forgetfulLeases stores commits and loses the answers to some. As in PostgreSQL, none works after that until a Load.
type forgetfulLeases struct {
	ports.Leases
	answersToLose atomic.Int64
}

func (l *forgetfulLeases) Take(ctx context.Context, agent agents.ID, node string) (ports.Lease, ports.LeasedJournal, error) {
	lease, leased, err := l.Leases.Take(ctx, agent, node)
	return lease, &forgetfulJournal{LeasedJournal: leased, leases: l}, err
}

type forgetfulJournal struct {
	ports.LeasedJournal
	leases    *forgetfulLeases
	outOfStep bool
}

func (j *forgetfulJournal) Load(ctx context.Context) (journal.Contents, error) {
	j.outOfStep = false
	return j.LeasedJournal.Load(ctx)
}

func (j *forgetfulJournal) Commit(ctx context.Context, changes []journal.Change) error {
	if j.outOfStep {
		return errors.New("the journal must be loaded again")
	}
	err := j.LeasedJournal.Commit(ctx, changes)
	if j.outOfStep = j.leases.answersToLose.Load() > 0; j.outOfStep {
		j.leases.answersToLose.Add(-1)
		return errors.New("the connection was reset")
	}
	return err
}

func forgetfulCluster(t *testing.T) (nodes []*gateway, answersToLose *atomic.Int64) {
	t.Helper()
	c := newCluster(t)
	leases := &forgetfulLeases{Leases: c.leases}
	c.leases = leases
	return c.Nodes(2, eachToken), &leases.answersToLose
}

// Unanswered sends the next record, and expects no acknowledgement.
func (p *producer) Unanswered(record *pb.ChatIngressRecord) {
	p.SendRecord(p.RunID, p.Conversation, p.Next, record)
	p.Next++
}

func TestRunsEndIsShownThoughItsCommitSeemedToFail(t *testing.T) {
	t.Parallel()
	nodes, answersToLose := forgetfulCluster(t)
	r := nodes[0].Agent("desk").Run("run", "c")
	viewers, scripts := []*viewer{nodes[0].Viewer(), nodes[1].Viewer()}, []*script{nodes[0].Script(asReader), nodes[1].Script(asReader)}
	for _, v := range viewers {
		v.Subscribe("desk", "c", 0, "")
	}
	r.Stored(token("all"))
	answersToLose.Store(1)
	r.Unanswered(terminalRecord(r.Next, "completed", "", `[{"kind":"assistant","text":"all"}]`))

	for i, v := range viewers {
		v.Event(1, `{"type":"run_started"}`)
		v.Event(2, `{"text":"all"}`)
		v.Event(3, `{"type":"run_content_snapshot"}`)
		v.Event(4, `{"type":"run_finished"}`)
		v.Await(`chat_activity{conversation_id:"c" running:false}`)
		equal(t, "current runs", len(v.Ask("", `chat_activities{}`).GetChatActivities().RunningConversations), 0)
		scripts[i].Await(finalFrame)
	}
}

func TestChatRecoversThoughItsTrialCommitSeemedToFail(t *testing.T) {
	t.Parallel()
	nodes, answersToLose := forgetfulCluster(t)
	r := nodes[0].Agent("desk").Run("run", "c")
	answersToLose.Store(2)
	r.Unanswered(token("one"))
	r.AwaitClose(1013)
	r.agent = nodes[0].Agent("desk")
	r.Stored(token("two"))
}

func TestNewViewerGetsNoEventTwiceThatOlderOnesAreOwed(t *testing.T) {
	t.Parallel()
	nodes, answersToLose := forgetfulCluster(t)
	r, older := nodes[0].Agent("desk").Run("run", "c"), nodes[1].Viewer()
	older.Subscribe("desk", "c", 0, "")
	r.Stored(token("one"))
	answersToLose.Store(1)
	r.Unanswered(token("two"))
	eventually(t, "the commit to fail", func() bool { return strings.Contains(nodes[0].Log(), "cannot write the journal") })

	newer := nodes[1].Viewer()
	like(t, newer.Subscribe("desk", "c", 0, ""), `latest_seq:3`)
	older.Await(`chat_event{seq:3}`)
	newer.None(`chat_event{}`)
}

func TestSenderLearnsWhatBecameOfItsDraftWhileTheLineWasDown(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(2)
	desk, sender := nodes[0].Agent("desk"), nodes[1].Viewer()
	r := desk.Run(sender.Submit("desk", "", "k"), "named")
	restore := nodes[1].Cut()
	r.Control("delivered")
	nodes[0].Viewer().Subscribe("desk", "named", 0, "")
	restore()
	sender.Await(`chat_command_update{run_id:%q conversation_id:"named" phase:"bound"}`, r.RunID)

	nodes[1].Cut()()
	sender.Subscribe("desk", "named", 0, "")
	sender.None(`chat_command_update{}`)
}

func TestAliasKeepsItsConversationThoughTheFirstPromptsLineBroke(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(2)
	desk, s := nodes[0].Agent("desk"), nodes[1].Script(asWriter)
	unknown := func(e *pb.GatewayEnvelope) *pb.AgentEnvelope {
		if e.GetHistoryGet() == nil {
			return nil
		}
		return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_Error{Error: &pb.ErrorResponse{Code: 404}}}
	}
	desk.Serve(unknown)
	asked := s.Send("chat.send", prompt, "main", "first")
	wake := desk.Await(`envelope{ping{}}`).GetEnvelope()
	for desk.answerWake(wake) == nil {
		wake = desk.Await(`envelope{ping{}}`).GetEnvelope()
	}
	restore := nodes[1].Cut()
	s.Await(`{"id":%q,"ok":false,"error":{"retryable":true}}`, asked)
	desk.Answer(wake, `pong{}`)
	desk.Begin("first", "c")
	restore()
	nodes[1].Viewer().Subscribe("desk", "c", 0, "")

	s.Ask("chat.abort", `"sessionKey":"main"`).Has(`"runIds":["first"]`)
}

func TestAbortIsRefusedWhileTheAgentsNodeCannotBeAsked(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(2)
	s := nodes[1].Script(asWriter)
	s.Chat(nodes[0].Archivist("desk"), "c", "k")
	nodes[1].Cut()
	likeJSON(t, s.Ask("chat.abort", `"sessionKey":"c"`).text, `{"ok":false,"error":{"code":"UNAVAILABLE","retryable":true}}`)
}

func TestAgentThatMovesOutOfANodesReachIsOfflineThereAndItsGatesAreShut(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(2)
	old, v := nodes[0].Agent("desk"), nodes[0].Viewer()
	old.Open("Terminal")
	host := nodes[0].TerminalHost("desk")
	attached := nodes[0].TerminalViewer("desk").attach(host, "s", "one")
	v.Arrived(`status{}`)

	nodes[0].Cut()
	nodes[1].Agent("desk").Open()
	old.AwaitClose(1013)
	v.Await(`agent_id:"desk" status{online:false}`)
	attached.Next(`kind:"error" stream_id:"one" error:%q`, terminalShut)
}
