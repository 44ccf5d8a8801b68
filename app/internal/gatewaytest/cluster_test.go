package gatewaytest

import (
	"fmt"
	"net/http"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/app"
)

var eachToken = withConfig(func(c *app.GatewayConfig) { c.JSONThrottle = 0 })

const wholeRun = "agent.lifecycle.start agent.assistant chat.delta agent.assistant chat.delta agent.lifecycle.end chat.final"

// These tests of a lone gateway hold as they are with viewers, agents and terminal hosts on three nodes.
// ACROSS_NODES=1 runs any other so; those fail that look at one process's files, log or counters.
func TestAcrossNodes(t *testing.T) {
	t.Parallel()
	for _, test := range []func(*testing.T){
		TestPromptRunsToItsEndForEveryWatcher, TestPrepareSaysWhyAnAgentCannotChat, TestCommandIsCheckedAndReachesTheAgentNormalised,
		TestRepeatedCommandRunsOnce, TestOnlyItsSendersHearWhatBecameOfADraft, TestCancelReachesTheAgentAndEndsWithItsTerminal,
		TestCursorGetsExactlyWhatWasMissedOrAReset, TestReplayMeetsLiveEventsWithNoGap, TestRunGoesOnAfterARestartFromTheOldCursor,
		TestJSONRunIsAnsweredFirstAndEndsInOrder, TestOneIdempotencyKeyStartsOneRun, TestAbortGivesOneAbortedWithThePartialText,
		TestSendsToMainLandInOneConversationAcrossARestart, TestResumingFromAnyFramesCursorGivesTheRestOnce,
		TestHiddenRunReachesOnlyItsSessionsSubscribers, TestGlobalReachesNodesOnEitherKeyOnce,
		TestEveryViewerGetsEachPushTaggedWithItsAgent, TestNewViewerGetsHelloThenATaggedSnapshot, TestTerminalListTrustsTheAgentAndHidesWhatIsGated,
		TestEveryRequestToAnAgentNeedsItsScope, TestEveryPushNeedsItsScope,
		TestViewersWithTheSameRequestIDGetTheirOwnReplies, TestGateOpensOnlyItsOwnRequests, TestUnansweredRequestFailsAndIsNotHeld,
		TestTerminalBytesReachOnlyAttachedViewersOfThatAgent, TestShuttingAGateEndsItsAttachments, TestViewersAttachAgainWhenTheAgentsTerminalLinkEnds,
		TestAttachmentsReachTheAgentAndItsAnswerComesBack, TestAttachmentOver16MiBGoesInFramesThatADesktopTakes,
		TestShareIsServedWithoutATokenAndNeverCached, TestShareIsShownOnlyToItsOwnerOnceThatIsKnown,
		TestVisitorsRequestReachesTheAgentWhole, TestVisitorIsToldWhyThereIsNoResponse, TestVisitorsSocketCarriesMessagesBothWays,
		TestForgedStreamIDsReachNoVisitor, TestShutdownClosesVisitorsSocketsAndWaitsForNone,
		TestAgentWatchesTheUnionOfViewersFolders, TestWorkspaceActivityGoesOnlyToThatFoldersViewers,
		TestTheInboxSpansAgentsAndRestartsAndReachesOnlyThoseWhoAskAndMay, TestPromptsWaitForTheirAgentThroughARestartAndRunOnceInOrder,
		TestAReplayIsPackedOnlyForThoseWhoAsk,
		TestAgentListJoinsTheConnectedAndTheRegistered, TestRotatingATokenEndsBothLinksAndKeepsTheName, TestDeletedAgentIsClosedAnnouncedAndForgotten,
	} {
		name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		t.Run(name[strings.LastIndex(name, ".Test")+len(".Test"):], test)
	}
}

func TestEventsCrossToANodeOnceAndOnlyWhileItHasASubscriber(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	nodes := c.Nodes(2, eachToken)
	a, b := nodes[0], nodes[1]
	desk, sender := a.Archivist("desk"), a.Script(asWriter)
	crossing := func(conversation, key string) int {
		c.Quiet()
		before := a.Crossed()
		r := sender.Chat(desk, conversation, key)
		r.Stored(token("Hel"), token("lo"))
		r.End("completed", "Hello")
		desk.Settle()
		return a.Crossed() - before
	}
	equal(t, "for nobody", crossing("c", "k1"), 0)
	equal(t, "for nobody", crossing("d", "k2"), 0)

	node := b.NodeOn("phone", "d")
	equal(t, "for a node that follows another session", crossing("c", "k3"), 0)
	forOne := crossing("d", "k4")
	equal(t, "the node's frames", kindsOf(node.All(``)), wholeRun)

	scripts, viewers := []*script{b.Script(asReader), b.Script(asReader), node}, []*viewer{b.Viewer(), b.Viewer()}
	var latest int64
	for _, v := range viewers {
		latest = v.Subscribe("desk", "d", 0, "").LatestSeq
	}
	equal(t, "for five clients on both links", crossing("d", "k5"), forOne)
	for _, s := range scripts {
		frames := s.All(``)
		equal(t, "frames", kindsOf(frames), wholeRun)
		equal(t, "text", textOf(frames), "Hello")
		numbered(t, frames)
		s.Drop()
	}
	for _, v := range viewers {
		for i := range int64(forOne) {
			v.Event(latest+1+i, `{}`)
		}
		v.None(`chat_event{}`)
	}

	b.AwaitMetric(`patchbay_connections{link="json"} 0`)
	b.Script().Drain()
	like(t, viewers[0].Ask("desk", `chat_unsubscribe{conversation_id:"d"}`), `ack{}`)
	equal(t, "for the last viewer", crossing("d", "k6"), forOne)
	equal(t, "for its other conversations", crossing("c", "k7"), 0)

	restore := b.Cut()
	a.AwaitMetric("patchbay_cluster_peers 0")
	equal(t, "for a node that is gone", crossing("d", "k8"), 0)
	like(t, viewers[1].Ask("desk", `chat_unsubscribe{conversation_id:"d"}`), `ack{}`)
	restore()
	c.awaitLines(2)
	equal(t, "for a node that came back without subscribers", crossing("d", "k9"), 0)
	equal(t, "events that came back", b.Crossed(), 0)
}

func TestEventsLostBetweenNodesAreFilledInOnBothLinks(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(2, eachToken)
	a, b := nodes[0], nodes[1]
	desk, v, s := a.Archivist("desk"), b.Viewer(), b.Script(asWriter)
	v.Subscribe("desk", "c", 0, "")
	asked := s.Send("agent", prompt, "agent:desk:c", "k")
	r := desk.Begin("k", "c")
	r.Stored(token("Hel"))
	s.Reply(asked).Has(`"status":"accepted"`)
	v.Event(1, `{}`)
	v.Event(2, `{}`)
	v.Event(3, `{"text":"Hel"}`)

	restore := b.Cut()
	v.Await(`agent_id:"desk" status{online:false}`)
	r.Stored(token("lo"))
	r.End("completed", "Hello")
	unheardOf := a.Script(asWriter).Chat(desk, "d", "began and ended meanwhile")
	unheardOf.Stored(token("Hel"), token("lo"))
	unheardOf.End("completed", "Hello")
	restore()

	v.Event(4, `{"text":"lo"}`)
	v.Await(`agent_id:"desk" chat_activity{conversation_id:"c" running:false}`)
	s.Reply(asked).Has(`"status":"ok","result":{"payloads":[{"text":"Hello"}]}`)
	desk.Settle()
	for _, key := range []string{"k", "began and ended meanwhile"} {
		frames := s.All(fmt.Sprintf(`{"event":"chat","payload":{"runId":%q}}`, key))
		equal(t, "frames of "+key, kindsOf(frames), "chat.delta chat.delta chat.final")
		equal(t, "text of "+key, textOf(frames), "Hello")
	}
	v.None(`chat_subscription_reset{}`)
}

func TestAgentTakesItsConversationsAlongAndTheOldNodeWritesNoMore(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(3)
	stale := nodes[0].Agent("desk")
	var viewers []*viewer
	var epoch string
	for _, node := range nodes {
		viewers = append(viewers, node.Viewer())
		epoch = viewers[len(viewers)-1].Subscribe("desk", "c", 0, "").StreamEpoch
	}
	r := stale.Run(viewers[2].Submit("desk", "c", "k"), "c")
	r.Stored(token("one"))
	stale.Settle()

	// The old node hears nothing of the move, and commits an event that no other node is sent.
	restore := nodes[0].Cut()
	r.Stored(token("two"))
	r.agent = nodes[1].Agent("desk")
	stale.Send(`chat_ingress_batch{run_id:%q conversation_id:"c" first_seq:3 records{delta{event_json:%q}}}`, r.RunID, `{"type":"token","text":"stale"}`)
	stale.AwaitClose(1013)
	stale.none(`envelope{chat_ingress_ack{}}`)
	r.Stored(token("three"))
	restore()

	for _, v := range viewers {
		v.Event(1, `{"type":"user_message"}`)
		v.Event(2, `{"type":"run_started"}`)
		for i, text := range []string{"one", "two", "three"} {
			v.Event(int64(3+i), `{"text":%q}`, text)
		}
		like(t, v.Subscribe("desk", "c", 5, epoch), `reset:false stream_epoch:%q latest_seq:5`, epoch)
		like(t, v.Ask("desk", submitCommand, "c", "k"), `chat_accepted{run_id:%q deduped:true}`, r.RunID)
		like(t, v.Ask("desk", `status_get{}`), `status{online:true session_id:%q}`, r.SessionID)
	}
}

func TestOfflineAgentsConversationsOutliveTheirNode(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(2)
	desk, v := nodes[0].Agent("desk"), nodes[1].Viewer()
	desk.Run(v.Submit("desk", "c", "k"), "c").Stored(token("kept"))
	nodes[0].Stop()

	likeJSON(t, string(v.Subscribe("desk", "c", 0, "").EventsJson[2]), `{"text":"kept"}`)
	like(t, v.Ask("desk", submitCommand, "c", "k"), `chat_accepted{deduped:true}`)
	v.Refused("agent offline", "desk", submitCommand, "c", "new")
	like(t, v.Ask("desk", `status_get{}`), `status{online:false session_id:%q}`, desk.SessionID)
	like(t, v.Ask("", `chat_activities{}`), `chat_activities{running_conversations{conversation_id:"c"}}`)
}

func TestViewerWhoCameBeforeTheAgentMissesNothing(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(2)
	v := nodes[1].Viewer()
	like(t, v.Subscribe("desk", "c", 0, ""), `latest_seq:0`)
	nodes[0].Agent("desk").Run("typed at the desk", "c").Stored(token("first"))
	v.Event(1, `{"type":"run_started"}`)
	v.Event(2, `{"text":"first"}`)
}

func TestOneKeySentToEveryNodeAtOnceStartsOneRun(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(3)
	desk := nodes[0].Agent("desk")
	viewers := []*viewer{nodes[0].Viewer(), nodes[1].Viewer(), nodes[2].Viewer()}
	for _, v := range viewers {
		v.Send("desk", submitCommand, "c", "k")
	}
	runID := desk.Expect(`chat_command{}`).RequestId
	for _, v := range viewers {
		like(t, v.Reply("r1"), `chat_accepted{run_id:%q}`, runID)
	}
	desk.None(viewers[1], `chat_command{}`)
}

func TestFirstPromptsToASessionOnTwoNodesMakeOneConversation(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(3)
	desk := nodes[0].Archivist("desk")
	scripts := []*script{nodes[1].Script(asAdmin), nodes[2].Script(asAdmin)}
	for i, s := range scripts {
		s.Send("chat.send", prompt, "main", fmt.Sprint("k", i))
	}
	desk.Run(desk.Expect(`chat_command{request{conversation_id:""}}`).RequestId, "c").Control("started")
	like(t, desk.Expect(`chat_command{}`), `chat_command{request{conversation_id:"c"}}`)

	scripts[1].Ask("sessions.subscribe", ``)
	scripts[0].Ask("sessions.patch", `"key":"main","verboseLevel":"full"`)
	scripts[1].Await(`{"event":"sessions.changed","payload":{"reason":"patch","verboseLevel":"full"}}`)
}

func TestRevocationReachesEveryNodeEvenWithoutTheBus(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(2)
	admin, far := nodes[0], nodes[1]
	admin.Agent("desk")
	first, second := admin.Token("write terminal"), admin.Token("write terminal")
	awaitFirst := far.everyLink(first.Secret)
	rotated := far.DialAgent(laptop, admin.Issue(laptop, ""), "").Admitted()

	admin.API(http.MethodDelete, "/api/tokens/"+first.ID, "").Has(`{"revoked":true}`)
	awaitFirst()
	far.refusesEverywhere(first.Secret)

	far.Cut()
	awaitSecond := far.everyLink(second.Secret)
	admin.API(http.MethodDelete, "/api/tokens/"+second.ID, "").Has(`{"revoked":true}`)
	admin.Issue(laptop, "")
	awaitSecond()
	rotated.AwaitClose(4403)
}

func TestAgentWatchesTheFoldersOfEveryNodeThatItCanReach(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(3)
	desk := nodes[0].Agent("desk")
	nodes[1].Viewer().watch("desk", "/a")
	desk.watches("/a")
	nodes[2].Viewer().watch("desk", "/b")
	desk.watches("/a", "/b")

	desk = nodes[1].Agent("desk")
	desk.watches("/a", "/b")
	restore := nodes[2].Cut()
	desk.watches("/a")
	restore()
	desk.watches("/a", "/b")
}

func TestTerminalLinksDialAgainWhenTheirAgentMovesOrIsCutOff(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t).Nodes(3)
	nodes[0].Agent("desk")
	host, v := nodes[0].TerminalHost("desk"), nodes[2].TerminalViewer("desk")
	nodes[1].Agent("desk")
	host.AwaitClose(1013)
	v.AwaitClose(1013)

	v = nodes[2].TerminalViewer("desk")
	v.Settle()
	nodes[2].Cut()
	v.AwaitClose(1013)
}
