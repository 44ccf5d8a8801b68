// Package previews holds an agent's own list of tunnels: what may be a target,
// how long it lasts, and which visitors' requests belong to it. A List is a
// value: every change returns a new one, so it can be stored before it counts.
package previews

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/tunnels"
)

const maxTextBytes = 1024

// Rejection is why a mutation was turned down. Code is the word on the wire.
type Rejection struct{ Code, Message string }

func (r Rejection) Error() string { return r.Message }

var (
	errTarget = Rejection{"invalid_target", "The target must be a plain http address on the agent's loopback, such as http://localhost:5173, " +
		"without a user name, query or fragment."}
	errLongTarget = Rejection{"invalid_target", "The target can have at most " + strconv.Itoa(maxTextBytes) + " bytes."}
	errTTL        = Rejection{"invalid_ttl", "A tunnel lasts 15 minutes (900), an hour (3600), 4 hours (14400), or until it is closed (0)."}
	errFull       = Rejection{"limit_exceeded", "An agent can have at most " + strconv.Itoa(tunnels.MaxPerAgent) + " tunnels. Close one first."}
	errLongText   = Rejection{"limit_exceeded", "A tunnel's name and project can have at most " + strconv.Itoa(maxTextBytes) + " bytes each."}
	errNotFound   = Rejection{"not_found", "That tunnel has been closed, or has expired."}
	errAction     = Rejection{"invalid_action", "A tunnel's actions are create, update, close and check."}
)

// ParseTarget reads an address as a user types it, or as a dev server prints it.
func ParseTarget(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if _, err := strconv.ParseUint(strings.TrimPrefix(text, ":"), 10, 64); err == nil {
		text = "localhost:" + strings.TrimPrefix(text, ":")
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	if len(text) > maxTextBytes {
		return nil, errLongTarget
	}
	target, err := url.Parse(text)
	if err != nil || target.Scheme != "http" || target.User != nil || strings.ContainsAny(text, "?#") || climbs(target.Path) {
		return nil, errTarget
	}
	host, port := strings.ToLower(target.Hostname()), cmp.Or(target.Port(), "80")
	address, _ := netip.ParseAddr(host)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return nil, errTarget
	}
	switch {
	case address.IsUnspecified():
		target.Host = "localhost:" + port
	case host == "localhost", address.IsLoopback() && address.Zone() == "":
		target.Host = strings.ToLower(target.Host)
	default:
		return nil, errTarget
	}
	return target, nil
}

func climbs(path string) bool {
	return slices.Contains(strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' }), "..")
}

// Tunnel is an entry of the list. Stores keep its JSON form.
type Tunnel struct {
	ID      string `json:"id"`
	Slug    string `json:"slug,omitempty"`
	Name    string `json:"name,omitempty"`
	Target  string `json:"target"`
	Project string `json:"project,omitempty"`
	// ExpiresAt is in Unix seconds, and 0 is never.
	ExpiresAt int64 `json:"expiresAt,omitempty"`
}

// List is an agent's tunnels, oldest first.
type List []Tunnel

// Mutation is a client's request. In an update, what is empty or nil stays as it is.
type Mutation struct {
	Action, ID, Target, Name, Project string
	TTLSeconds                        *uint32
}

// Live returns the tunnels that have not expired.
func (l List) Live(now time.Time) List {
	return slices.DeleteFunc(slices.Clone(l), func(t Tunnel) bool { return t.ExpiresAt != 0 && now.Unix() >= t.ExpiresAt })
}

// Apply returns the list after a mutation. For a create, the caller makes the ID.
func (l List) Apply(m Mutation, now time.Time) (List, error) {
	l = l.Live(now)
	at := slices.IndexFunc(l, func(t Tunnel) bool { return t.ID == m.ID })
	switch {
	case !slices.Contains([]string{"create", "update", "close", "check"}, m.Action):
		return nil, errAction
	case m.Action == "create" && len(l) >= tunnels.MaxPerAgent:
		return nil, errFull
	case m.Action == "create":
		l, at, m.TTLSeconds = append(l, Tunnel{ID: m.ID}), len(l), cmp.Or(m.TTLSeconds, new(uint32(3600)))
	case m.Action == "check" && (at >= 0 || m.ID == ""):
		return l, nil
	case at < 0:
		return nil, errNotFound
	case m.Action == "close":
		return slices.Delete(l, at, at+1), nil
	}
	return l, l[at].edit(m, now)
}

func (t *Tunnel) edit(m Mutation, now time.Time) error {
	target, err := ParseTarget(cmp.Or(m.Target, t.Target))
	switch {
	case err != nil:
		return err
	case max(len(m.Name), len(m.Project)) > maxTextBytes:
		return errLongText
	case m.TTLSeconds == nil:
	case *m.TTLSeconds == 0:
		t.ExpiresAt = 0
	case slices.Contains([]uint32{900, 3600, 14400}, *m.TTLSeconds):
		t.ExpiresAt = now.Unix() + int64(*m.TTLSeconds)
	default:
		return errTTL
	}
	t.Target, t.Name, t.Project = target.String(), cmp.Or(m.Name, t.Name), cmp.Or(files.ProjectKey(m.Project), t.Project)
	return nil
}

// WithSlugs notes the slugs that a gateway gave, by tunnel id, so that addresses outlast restarts.
func (l List) WithSlugs(slugs map[string]string) List {
	l = slices.Clone(l)
	for i, t := range l {
		l[i].Slug = cmp.Or(tunnels.Spec{SlugHint: slugs[t.ID]}.UsableHint(), t.Slug)
	}
	return l
}

// Serves reports whether a target is in the list.
func (l List) Serves(target string) bool {
	return slices.ContainsFunc(l, func(t Tunnel) bool { return t.Target == target })
}

// Locate returns the address behind a visitor's request. The gateway names the
// target, and is not believed: it must be in the list.
func (l List) Locate(target, request string, now time.Time) (*url.URL, error) {
	base, err := ParseTarget(target)
	if err != nil || !l.Live(now).Serves(target) {
		return nil, Rejection{"not_found", "the agent has no tunnel to that target"}
	}
	prefix := strings.TrimRight(base.EscapedPath(), "/")
	address, err := url.ParseRequestURI(prefix + cmp.Or(request, "/"))
	if err != nil || request != "" && request[0] != '/' || prefix != "" && climbs(address.Path) {
		return nil, Rejection{"invalid_target", "that path is not within the tunnel"}
	}
	address.Scheme, address.Host = base.Scheme, base.Host
	return address, nil
}
