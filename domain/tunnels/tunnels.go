// Package tunnels holds the rules for publishing HTTP services of an agent's
// machine. The agent owns the list; a tunnel's slug is its only secret. Values
// are not safe for concurrent use.
package tunnels

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// MaxPerAgent is how many of an agent's tunnels are served.
	MaxPerAgent = 5
	// maxReported bounds the tunnels past that limit which are listed as refused.
	maxReported  = 32
	maxTextBytes = 4096
	labelLength  = 32
)

// Why a visitor is turned away, or a stream ends early.
var (
	ErrNotFound = errors.New("tunnel not found")
	ErrBusy     = errors.New("the tunnel has too many open connections")
	ErrClosed   = errors.New("tunnel stream closed")
	ErrBacklog  = errors.New("tunnel stream backlog exceeded")
	ErrShutdown = errors.New("gateway restarting")
)

var wellFormedSlug = regexp.MustCompile(`^[A-Za-z0-9_-]{22,64}$`)

// Spec is a tunnel as its agent wants it. Times here are Unix seconds, and 0 is never.
type Spec struct {
	ID, SlugHint, Name, TargetURL, Project string
	ExpiresAt                              int64
}

// Expired reports whether the tunnel's time is up.
func (s Spec) Expired(now time.Time) bool { return s.ExpiresAt != 0 && now.Unix() >= s.ExpiresAt }

// UsableHint is the slug that the agent asks for, or "" if that is malformed.
func (s Spec) UsableHint() string {
	if wellFormedSlug.MatchString(s.SlugHint) {
		return s.SlugHint
	}
	return ""
}

// Health is the result of a probe.
type Health struct {
	Status, Error        string
	HTTPStatus, RTTMilli uint32
	CheckedAt            int64
}

// Tunnel is a Spec that the gateway has taken. One without a Slug was refused, and Local says why.
type Tunnel struct {
	Spec
	Slug      string
	CreatedAt int64
	Local     *Health
	// Streams is how many requests and sockets are open. It is set only in a State.
	Streams int
}

// AnswersTo reports whether the tunnel is served under a slug or label.
func (t Tunnel) AnswersTo(name string, now time.Time) bool {
	return t.Slug != "" && !t.Expired(now) && (t.Slug == name || len(name) == labelLength && Label(t.Slug) == name)
}

// State is what viewers and the agent are told.
type State struct {
	Revision uint64
	Online   bool
	Relay    *Health
	Tunnels  []Tunnel
	// BasePath is the gateway's own prefix behind a proxy, or "".
	BasePath string
}

// NewSlug makes a slug from random bytes.
func NewSlug(random [24]byte) string { return base64.RawURLEncoding.EncodeToString(random[:]) }

// Label stands for a slug in a host name, where letter case is lost. It is as secret as the slug.
func Label(slug string) string {
	sum := sha256.Sum256([]byte(slug))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:20]))
}

// Reconcile returns an agent's tunnels, by age and id, after it has declared
// specs. A known id keeps its slug and age; slugFor gives a new one its slug.
func Reconcile(old []Tunnel, specs []Spec, now time.Time, slugFor func(Spec) (string, error)) (tunnels []Tunnel) {
	served := 0
	for _, spec := range specs {
		sameID := func(t Tunnel) bool { return t.ID == spec.ID }
		if spec.ID == "" || spec.TargetURL == "" || spec.Expired(now) || len(spec.ID) > maxTextBytes || slices.ContainsFunc(tunnels, sameID) {
			continue
		}
		if len(tunnels) == MaxPerAgent+maxReported {
			break
		}
		t := Tunnel{CreatedAt: now.Unix()}
		if i := slices.IndexFunc(old, sameID); i >= 0 && old[i].Slug != "" {
			t = old[i]
		}
		var refusal error
		switch t.Spec = spec; {
		case max(len(spec.Name), len(spec.TargetURL), len(spec.Project)) > maxTextBytes:
			t.Spec, refusal = Spec{ID: spec.ID}, fmt.Errorf("a tunnel's name, target and project have at most %d bytes each", maxTextBytes)
		case served == MaxPerAgent:
			refusal = fmt.Errorf("an agent can have at most %d tunnels; close another to publish this one", MaxPerAgent)
		case t.Slug == "":
			t.Slug, refusal = slugFor(spec)
		}
		if refusal != nil {
			t.Slug, t.Local = "", &Health{Status: "failed", Error: refusal.Error(), CheckedAt: now.Unix()}
		} else {
			served++
		}
		tunnels = append(tunnels, t)
	}
	slices.SortFunc(tunnels, func(a, b Tunnel) int { return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return tunnels
}
