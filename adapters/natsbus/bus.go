// Package natsbus is a ports.Bus on core NATS. NATS keeps one sender's messages in order but may
// lose any, so each line counts what it carries, and goes down when the counts disagree.
// It is safe for concurrent use.
package natsbus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/patchbay/patchbay/ports"
)

const (
	redialAfter = 250 * time.Millisecond
	// A server that misses maxPingsOut pings in a row is hung.
	pingEvery   = 2 * time.Second
	maxPingsOut = 2
)

var errClosed = errors.New("the connection to NATS has been closed")

// Bus is one connection to NATS, which it remakes for as long as it is open.
type Bus struct {
	servers servers
	log     *slog.Logger
	ended   chan struct{} // the client has given its connection up
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex // guards the fields below
	conn    *nats.Conn // nil until the first is made
	problem error
	members map[string]*member
}

// Connect takes one URL, or several with commas between. It fails if they are malformed or NATS
// refuses their credentials, but not if NATS is away: Ready then says so until it is back.
func Connect(url string, log *slog.Logger) (*Bus, error) {
	servers, err := parseServers(url)
	if err != nil {
		return nil, err
	}
	b := &Bus{servers: servers, log: log, ended: make(chan struct{}, 1), members: map[string]*member{}}
	conn, err := b.dial()
	if isRefusal(err) {
		return nil, servers.explain(err)
	}
	b.use(conn, err)
	ctx, stop := context.WithCancel(context.Background())
	b.stop = stop
	b.running.Go(func() { b.redial(ctx) })
	return b, nil
}

func (b *Bus) dial() (*nats.Conn, error) {
	return nats.Connect(b.servers.urls,
		nats.Name("patchbay"), nats.NoCallbacksAfterClientClose(),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(redialAfter),
		nats.ReconnectBufSize(-1), // what waited there would belong to lines that are down
		nats.PingInterval(pingEvery), nats.MaxPingsOutstanding(maxPingsOut),
		nats.FlusherTimeout(maxSilence), nats.ReconnectOnFlusherError(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { b.report(cmp.Or(err, nats.ErrDisconnected)) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { b.report(err) }),
		nats.ReconnectHandler(func(*nats.Conn) { b.report(nil) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			// Other errors end the connection or lose a frame, and are noticed by that.
			if errors.Is(err, nats.ErrPermissionViolation) || errors.Is(err, nats.ErrMaxSubscriptionsExceeded) {
				b.report(err)
			}
		}),
		nats.ClosedHandler(func(conn *nats.Conn) {
			b.report(cmp.Or(conn.LastError(), nats.ErrConnectionClosed))
			wake(b.ended)
		}),
	)
}

// redial covers what the client's own reconnecting does not: a first connection that
// fails, and one that the server ends with an error that the client does not know.
func (b *Bus) redial(ctx context.Context) {
	for {
		select {
		case <-b.ended:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(redialAfter):
			b.use(b.dial())
		case <-ctx.Done():
			return
		}
	}
}

func (b *Bus) use(conn *nats.Conn, err error) {
	if b.report(err); err != nil {
		wake(b.ended)
		return
	}
	b.mu.Lock()
	b.conn = conn
	members := b.joined()
	b.mu.Unlock()
	for _, m := range members {
		m.attach(conn)
	}
}

// report records why NATS cannot be used, or nil once it can.
func (b *Bus) report(err error) {
	problem := b.servers.explain(err)
	b.mu.Lock()
	before, members := b.problem, b.joined()
	b.problem = problem
	b.mu.Unlock()
	switch {
	case problem == nil && before != nil:
		b.log.Info("NATS is back")
	case problem != nil && (before == nil || isRefusal(problem) != isRefusal(before)):
		b.log.Error("NATS cannot be used", "error", problem)
	}
	for _, m := range members {
		if problem == nil {
			m.tick()
		} else {
			m.breakLines("NATS is away")
		}
	}
}

func (b *Bus) joined() (members []*member) {
	for _, m := range b.members {
		members = append(members, m)
	}
	return members
}

// Ready implements ports.Bus.
func (b *Bus) Ready() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.members == nil {
		return errClosed
	}
	return b.problem
}

// Join implements ports.Bus. leave first spends up to two seconds on sending what waits.
func (b *Bus) Join(node string, accept func(peer string, line ports.Line) ports.Listener) (leave func(), err error) {
	m := newMember(node, accept, b.log)
	b.mu.Lock()
	conn := b.conn
	switch {
	case node == "" || len(node) > maxNameBytes:
		err = fmt.Errorf("a node's name must have 1 to %d bytes", maxNameBytes)
	case b.members == nil:
		err = errClosed
	case b.members[node] != nil:
		err = fmt.Errorf("node %q is on the bus already", node)
	default:
		b.members[node] = m
		m.running.Go(m.publish)
	}
	b.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if conn != nil {
		m.attach(conn)
	}
	return func() {
		m.leave()
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.members, node)
	}, nil
}

// Close makes any node that is still joined leave, and ends the connection.
func (b *Bus) Close() {
	b.stop()
	b.running.Wait()
	b.mu.Lock()
	conn, members := b.conn, b.joined()
	b.members = nil
	b.mu.Unlock()
	for _, m := range members {
		m.leave()
	}
	if conn != nil {
		conn.Close()
	}
}

func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
