package tunnelproxy

import (
	"io"
	"sync"
)

// What is held whole on its way: pages to rewrite, and visitors' WebSocket messages.
const (
	maxHeldPerTunnel = 64 << 20
	maxHeldBytes     = 256 << 20
)

// buffers counts those bytes.
type buffers struct {
	mu     sync.Mutex
	total  int
	bySlug map[string]int
}

// add counts n more bytes, or fewer, and reports whether there was room.
func (b *buffers) add(slug string, n int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.total+n > maxHeldBytes || b.bySlug[slug]+n > maxHeldPerTunnel {
		return false
	}
	if b.bySlug == nil {
		b.bySlug = map[string]int{}
	}
	b.total += n
	if b.bySlug[slug] += n; b.bySlug[slug] == 0 {
		delete(b.bySlug, slug)
	}
	return true
}

// hold reads r to its end, or to one byte past limit. The caller must call release, whatever the error.
func (v *visit) hold(r io.Reader, limit int) (content []byte, release func(), err error) {
	held := 0
	content, err = io.ReadAll(io.LimitReader(readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if !v.buffers.add(v.tunnel.Slug, n) {
			return 0, errNoBuffers
		}
		held += n
		return n, err
	}), int64(limit)+1))
	return content, func() { v.buffers.add(v.tunnel.Slug, -held) }, err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
