package cluster

import (
	"maps"
	"slices"

	"github.com/patchbay/patchbay/domain/agents"
)

// watching is every folder of an agent that its sender's viewers look at.
type watching struct {
	Agent    agents.ID
	Workdirs []string
}

// Watch is presence's. The agent is given the folders of all nodes.
func (n Agents) Watch(agent agents.ID, workdirs []string) {
	if s := n.seat(agent); s != nil {
		s.setWatches(nil, workdirs)
	}
}

func (m watching) arrive(p *peer) { p.node.seatFor(m.Agent).setWatches(p, m.Workdirs) }

func (s *seat) setWatches(p *peer, workdirs []string) {
	s.declaring.Lock()
	defer s.declaring.Unlock()
	before, _ := s.watched()
	s.mu.Lock()
	if s.watches[p] = workdirs; len(workdirs) == 0 {
		delete(s.watches, p)
	}
	if p == nil {
		s.sendToAll(watching{s.agent, workdirs})
	}
	s.mu.Unlock()
	if after, here := s.watched(); here && !slices.Equal(before, after) {
		s.Presence.Watch(s.agent, after)
	}
}

// declareWatches is for an agent's new link.
func (s *seat) declareWatches() {
	s.declaring.Lock()
	defer s.declaring.Unlock()
	if workdirs, _ := s.watched(); len(workdirs) > 0 {
		s.Presence.Watch(s.agent, workdirs)
	}
}

func (s *seat) watched() (workdirs []string, here bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	workdirs = slices.Concat(slices.Collect(maps.Values(s.watches))...)
	slices.Sort(workdirs)
	return slices.Compact(workdirs), s.tenure != nil
}

// Activity is the workspace's, on every node that looks at the folder.
func (n Agents) Activity(agent agents.ID, workdir string, payload []byte) {
	n.local.Workspace.Activity(agent, workdir, payload)
	s := n.seatFor(agent)
	s.mu.Lock()
	defer s.mu.Unlock()
	for p, workdirs := range s.watches {
		if p != nil && slices.Contains(workdirs, workdir) {
			p.send(folderChanged{agent, workdir, payload})
		}
	}
}

type folderChanged struct {
	Agent   agents.ID
	Workdir string
	Payload []byte
}

func (m folderChanged) arrive(p *peer) {
	p.node.local.Workspace.Activity(m.Agent, m.Workdir, m.Payload)
}
