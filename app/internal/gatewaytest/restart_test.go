package gatewaytest

import (
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/ports"
)

func TestRunGoesOnAfterARestartFromTheOldCursor(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	epoch := v.Subscribe("desk", "c", 0, "").StreamEpoch
	r := desk.Run(v.Submit("desk", "c", "k"), "c")
	r.Stored(token("seen"), token("missed"))
	g.Restart()

	v = g.Viewer()
	v.Await(`agent_id:"desk" chat_activity{run_id:%q state:"running"}`, r.RunID)
	missed := like(t, v.Subscribe("desk", "c", 3, epoch), `reset:false stream_epoch:%q latest_seq:4`, epoch).EventsJson
	likeJSON(t, string(missed[0]), `{"seq":4,"text":"missed"}`)
	like(t, v.Ask("desk", submitCommand, "c", "k"), `chat_accepted{run_id:%q deduped:true}`, r.RunID)

	r.agent = g.Agent("desk")
	like(t, r.Batch(2, token("missed"), token("after")), `action:CONTINUE committed_through:3`)
	v.Event(5, `{"text":"after"}`)
}

func TestOnlyAPromptThatTheAgentNeverMentionedIsSentAgain(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	desk.Run(v.Submit("desk", "c", "heard"), "c").Control("delivered")
	unheard := v.Submit("desk", "c", "unheard")
	g.Restart()

	desk = g.Agent("desk")
	like(t, desk.Expect(`chat_command{}`), `request_id:%q chat_command{request{message:"hi"}}`, unheard)
	desk.None(g.Viewer(), `chat_command{}`)
}

func TestLostJournalResetsViewersAndSeqDoesNotGoBack(t *testing.T) {
	t.Parallel()
	g, _, v := watchedRun(t)
	epoch := v.Subscribe("desk", "c", 0, "").StreamEpoch
	g.Stop()
	must(t, os.Remove(filepath.Join(filepath.Dir(g.Config.Database), "gateway.journal.db")))
	g.Start()

	got := like(t, g.Viewer().Subscribe("desk", "c", 2, epoch), `reset:true`)
	equal(t, "the epoch changed", got.StreamEpoch != epoch, true)
	equal(t, "seq is past the old cursor", got.LatestSeq > 2, true)
	like(t, g.Agent("desk").Run("run", "c").Batch(2, token("next")), `action:SEND_CHECKPOINT`)
}

func TestWholeAppChatsOnMemoryAdaptersAndOpensNoFile(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withFx(
		fx.Decorate(func() ports.Journal { return memory.NewJournal() }),
		fx.Decorate(func() ports.CredentialStore { return memory.NewCredentials() }),
	))
	chatThrough(t, g)
	g.DialAgent(laptop, g.Issue(laptop, ""), "").Admitted()
	files, err := os.ReadDir(filepath.Dir(g.Config.Database))
	must(t, err)
	equal(t, "files in the data folder", len(files), 0)
}
