package gatewaytest

import (
	"testing"
)

func (v *viewer) watch(agent, workdir string) {
	v.t.Helper()
	like(v.t, v.Ask(agent, `workspace_subscribe{workdir:%q}`, workdir), `ack{ok:true}`)
}

// watches expects the agent's next workspace_watch to be this set.
func (a *agent) watches(workdirs ...string) {
	a.t.Helper()
	equal(a.t, "watched folders", a.Expect(`workspace_watch{}`).GetWorkspaceWatch().Workdirs, workdirs)
}

func TestAgentWatchesTheUnionOfViewersFolders(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, first, second := g.Agent("desk"), g.Viewer(), g.Viewer()
	first.watch("desk", " /b ")
	desk.watches("/b")
	second.watch("desk", "/b")
	second.watch("desk", "/a")
	desk.watches("/a", "/b")

	desk = g.Agent("desk")
	desk.watches("/a", "/b")
	second.Drop()
	desk.watches("/b")
	like(t, first.Ask("desk", `workspace_unsubscribe{workdir:"/b"}`), `ack{ok:true}`)
	desk.watches()
}

func TestWorkspaceActivityGoesOnlyToThatFoldersViewers(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, watcher, other := g.Agent("desk"), g.Viewer(), g.Viewer()
	g.Agent("elsewhere")
	watcher.watch("desk", "/a")
	watcher.watch("desk", "/a")
	other.watch("desk", "/a/b")
	other.watch("elsewhere", "/a")

	desk.Send(`workspace_activity{workdir:"/a" revision:3 changed_paths:"main.go"}`)
	watcher.Await(`agent_id:"desk" workspace_activity{workdir:"/a" revision:3 changed_paths:"main.go"}`)
	watcher.None(`workspace_activity{}`)
	other.None(`workspace_activity{}`)
}

func TestWorkspaceSubscriptionsAreCheckedAndCapped(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Agent("desk")
	v := g.Viewer()
	v.Refused("workdir is required", "desk", `workspace_subscribe{workdir:" "}`)
	v.Refused("agent offline", "away", `workspace_subscribe{workdir:"/a"}`)
	for i := range 128 {
		like(t, v.Ask("desk", `workspace_subscribe{workdir:"/%d"}`, i), `ack{ok:true}`)
	}
	v.Refused("a link can watch at most 128 folders", "desk", `workspace_subscribe{workdir:"/more"}`)
	v.watch("desk", "/0")
}
