// Package throttle limits how often one client address, or one link, may do something.
package throttle

import (
	"net/netip"
	"sync"

	"golang.org/x/time/rate"
)

const (
	maxAddresses = 4096
	// One IPv6 client has a whole /64 to choose from.
	clientBitsV6 = 64
)

// Limiter is safe for concurrent use.
type Limiter struct {
	perSecond float64
	burst     int

	mu      sync.Mutex
	buckets map[netip.Addr]*rate.Limiter
}

// New lets each address act burst times at once, and perSecond times a second after that.
func New(perSecond float64, burst int) *Limiter { return &Limiter{perSecond: perSecond, burst: burst} }

// SignIns limits failed sign-ins. A valid token is never put to it.
func SignIns() *Limiter { return New(1, 50) }

// Allow counts one act of the client at a host:port, and reports whether it is within the limit.
func (l *Limiter) Allow(remoteAddr string) bool {
	peer, _ := netip.ParseAddrPort(remoteAddr) // peers without an address share a bucket
	client := peer.Addr().Unmap()
	if client.Is6() {
		client = netip.PrefixFrom(client, clientBitsV6).Masked().Addr()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.buckets[client]
	if bucket == nil {
		if l.buckets == nil || len(l.buckets) >= maxAddresses {
			l.buckets = map[netip.Addr]*rate.Limiter{}
		}
		bucket = rate.NewLimiter(rate.Limit(l.perSecond), l.burst)
		l.buckets[client] = bucket
	}
	return bucket.Allow()
}
