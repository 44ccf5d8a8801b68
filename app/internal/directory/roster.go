package directory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/sessions"
)

// Roster lists the agents that a grant reaches. The default is the one that the operator
// named, else the one in this process, else the earliest registered.
func (s *Service) Roster(ctx context.Context, grant credentials.Grant) (roster sessions.Roster, err error) {
	all, err := s.store.List(ctx)
	if err != nil {
		return roster, fmt.Errorf("list agents: %w", err)
	}
	s.mu.Lock()
	local := s.local
	s.mu.Unlock()
	named := strings.TrimSpace(s.keys.DefaultAgent)
	rank := func(r credentials.Registration) int {
		preferences := []bool{strings.EqualFold(string(r.Agent), named), named != "" && strings.EqualFold(r.Name, named), r.Agent == local, true}
		return slices.Index(preferences, true)
	}
	slices.SortStableFunc(all, func(a, b credentials.Registration) int { return cmp.Compare(rank(a), rank(b)) })
	// A prompt must not go to another machine because the setting has a typo.
	if named != "" && (len(all) == 0 || rank(all[0]) > 1) {
		roster.Default = agents.ID(named)
	}
	for _, r := range all {
		if grant.Reaches(r.Agent) {
			roster.Default, roster.Agents = cmp.Or(roster.Default, r.Agent), append(roster.Agents, sessions.Member{ID: r.Agent, Name: r.Name})
		}
	}
	return roster, nil
}
