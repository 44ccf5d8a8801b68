package feed

import (
	"maps"
	"slices"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/previews"
	"github.com/patchbay/patchbay/domain/processes"
	"github.com/patchbay/patchbay/domain/shells"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// Terminal announces a step in a session's life.
func (f *Feed) Terminal(event shells.Event) {
	defer f.change()()
	f.post(terminalKey(event), ports.AgentReport{Terminal: &event})
	created := shells.Event{Kind: shells.Created, Session: event.Session}
	f.standing[terminalKey(created)] = ports.AgentReport{Terminal: &created}
	if event.Kind == shells.Closed {
		delete(f.standing, terminalKey(created))
	}
}

func terminalKey(event shells.Event) string {
	return "terminal/" + event.Session.ID + "/" + string(event.Kind)
}

// postStanding must follow the settings, from which a gateway learns that it may pass these on.
func (f *Feed) postStanding() {
	for _, key := range slices.Sorted(maps.Keys(f.standing)) {
		f.post(key, f.standing[key])
	}
}

// Activity announces a change in a folder, together with any that the link has not taken yet.
func (f *Feed) Activity(activity files.Activity) {
	defer f.change()()
	key := "activity/" + activity.Workdir
	if at := slices.IndexFunc(f.notices, func(n notice) bool { return n.key == key }); at >= 0 {
		activity.Change = f.notices[at].report.Activity.Merge(activity.Change)
	}
	f.post(key, ports.AgentReport{Activity: &activity})
}

// Tunnels announces all of the agent's tunnels.
func (f *Feed) Tunnels(list previews.List) { f.stand("tunnels", ports.AgentReport{Tunnels: &list}) }

// Probes announces how the tunnels' targets answered, by tunnel id.
func (f *Feed) Probes(health map[string]tunnels.Health) {
	defer f.change()()
	f.post("probes", ports.AgentReport{Probes: health})
}

// Processes announces the commands that engines left running.
func (f *Feed) Processes(table processes.Table) {
	f.stand("processes", ports.AgentReport{Processes: &table})
}

// stand posts a report that every later link is sent too.
func (f *Feed) stand(key string, report ports.AgentReport) {
	defer f.change()()
	f.standing[key] = report
	f.post(key, report)
}
