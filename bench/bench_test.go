package bench

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/gormstore/pgtest"
	"github.com/patchbay/patchbay/adapters/natsbus/natstest"
	"github.com/patchbay/patchbay/proto/pb"
)

const span = 4 * time.Second

var (
	fanout  = shape{agents: 1, conversations: 1, viewersEach: 100}
	streams = shape{agents: 10, conversations: 200, viewersEach: 1}
)

func BenchmarkPeers(b *testing.B) {
	compare := func(scenario string, run func(*testing.B, system)) {
		b.Run(scenario+"/patchbay", func(b *testing.B) { run(b, startPatchbay(b, b.TempDir())) })
		b.Run(scenario+"/centrifuge", func(b *testing.B) { run(b, startCentrifuge(b)) })
	}
	compare("fanout", func(b *testing.B, s system) { newStage(b, s, s, fanout).measure(50, span, s) })
	compare("streams", func(b *testing.B, s system) { newStage(b, s, s, streams).measure(50, span, s) })
	compare("idle", func(b *testing.B, s system) {
		const viewers = 2000
		cpu, resident := s.cpu(), s.residentKiB()
		for range viewers {
			s.viewer(nil, nil)
		}
		b.ReportMetric(float64(s.cpu()-cpu)/1e3/viewers, "cpu-µs/connection")
		b.ReportMetric((s.residentKiB()-resident)/viewers, "KiB/connection")
		b.ReportMetric(0, "ns/op")
	})
}

// A delivery is one token at one client, however many tokens its frames carry.
func BenchmarkJSONLink(b *testing.B) {
	for _, throttle := range []string{"150ms", "0s"} {
		b.Run("throttle="+throttle, func(b *testing.B) {
			p := startPatchbay(b, b.TempDir(), "--json-throttle", throttle)
			newStage(b, p, overJSON{p}, fanout).measure(50, span, p)
		})
	}
}

func BenchmarkGrowth(b *testing.B) {
	run := func(name string, size shape, rate float64, span time.Duration) {
		b.Run(name, func(b *testing.B) {
			p := startPatchbay(b, b.TempDir())
			newStage(b, p, p, size).measure(rate, span, p)
			b.ReportMetric(p.residentKiB()/1024, "MiB")
		})
	}
	for _, viewers := range []int{100, 1000, 10_000} {
		run(fmt.Sprint("viewers=", viewers), shape{1, 1, viewers}, min(20, 20_000/float64(viewers)), span)
	}
	for _, conversations := range []int{200, 2000} {
		run(fmt.Sprint("conversations=", conversations), shape{10, conversations, 1}, 5, span)
	}
	// Long enough for the log to be folded all the while.
	run("sustained", streams, 50, 10*span)

	for _, mebibytes := range []int{25, 250} {
		b.Run(fmt.Sprint("journal=", mebibytes, "MiB"), func(b *testing.B) {
			dataDir := b.TempDir()
			p := startPatchbay(b, dataDir)
			fill(b, p, mebibytes)
			p.kill()
			p = startPatchbay(b, dataDir)
			b.ReportMetric(float64(p.started)/1e6, "start-ms")
			newStage(b, p, p, streams).measure(50, span, p)
			b.ReportMetric(p.residentKiB()/1024, "MiB")
		})
	}
}

// fill leaves one agent with unfinished runs that each have a window of 4,000 events, about 1 MiB.
func fill(b *testing.B, p patchbay, conversations int) {
	const batches, each = 8, 500
	var acked atomic.Uint64
	d := p.desk("filler", func(ack *pb.ChatIngressAck) { acked.Store(ack.CommittedThrough) })
	events := make([]string, each)
	for i := range events {
		events[i] = `{"type":"token","text":"` + strings.Repeat("x", 130) + `"}`
	}
	for c := range conversations {
		acked.Store(0)
		for i := range int64(batches) {
			d.batch(fmt.Sprintf("%036d", c), 1+i*each, events...)
		}
		await(b, "the journal to fill", func() bool { return acked.Load() == batches*each })
	}
}

// The CPU is that of both gateways. PostgreSQL and NATS run on the same machine, and are not counted.
func BenchmarkHop(b *testing.B) {
	for name, size := range map[string]shape{"single": {1, 1, 1}, "fanout": fanout, "streams": {10, 50, 1}} {
		for _, across := range []bool{false, true} {
			b.Run(fmt.Sprint(name, "/across=", across), func(b *testing.B) {
				flags := []string{"--database", pgtest.URL(b), "--nats", natstest.Start(b).URL()}
				holder, other := startPatchbay(b, b.TempDir(), flags...), startPatchbay(b, b.TempDir(), flags...)
				viewers := holder
				if across {
					viewers = other
				}
				newStage(b, holder, viewers, size).measure(50, span, holder, other)
			})
		}
	}
}
