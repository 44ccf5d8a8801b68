// Package throttle counts failed sign-ins by client address.
package throttle

import (
	"net/netip"
	"sync"

	"golang.org/x/time/rate"
)

const (
	burst        = 50
	perSecond    = 1
	maxAddresses = 4096
)

// Failures is safe for concurrent use. The zero value is ready.
type Failures struct {
	mu      sync.Mutex
	buckets map[netip.Addr]*rate.Limiter
}

// Note counts one failure from a host:port, and reports whether that is too many.
func (f *Failures) Note(remoteAddr string) (excessive bool) {
	peer, _ := netip.ParseAddrPort(remoteAddr) // peers without an address share a bucket
	f.mu.Lock()
	defer f.mu.Unlock()
	bucket := f.buckets[peer.Addr()]
	if bucket == nil {
		if f.buckets == nil || len(f.buckets) >= maxAddresses {
			f.buckets = map[netip.Addr]*rate.Limiter{}
		}
		bucket = rate.NewLimiter(perSecond, burst)
		f.buckets[peer.Addr()] = bucket
	}
	return !bucket.Allow()
}
