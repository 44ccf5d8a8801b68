package bench

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/patchbay/patchbay/proto/pb"
)

// desktop sends as the LiveAgent desktop does. It has no mark for what it has sent, so new records,
// gathered for 25 ms, and acknowledgements make it send all unacknowledged records of all runs.
type desktop struct {
	patchbay

	mu                 sync.Mutex
	gathered, retained map[string][]string // by run
	acked              map[string]int64
	records, sent      int
}

func (d *desktop) agent(id string) func(*conversation, string) {
	heard := make(chan struct{}, 1)
	link := d.desk(id, func(ack *pb.ChatIngressAck) {
		d.mu.Lock()
		defer d.mu.Unlock()
		through := max(d.acked[ack.RunId], int64(ack.CommittedThrough))
		d.retained[ack.RunId], d.acked[ack.RunId] = d.retained[ack.RunId][through-d.acked[ack.RunId]:], through
		select {
		case heard <- struct{}{}:
		default:
		}
	})
	ended := d.b.Context().Done()
	go func() {
		for tick := time.Tick(25 * time.Millisecond); ; {
			select {
			case <-heard:
				d.flush(link)
			case <-tick:
				if d.retain() {
					d.flush(link)
				}
			case <-ended:
				return
			}
		}
	}()
	return func(c *conversation, event string) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.gathered[c.id], d.records = append(d.gathered[c.id], event), d.records+1
	}
}

func (d *desktop) retain() (fresh bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for run, events := range d.gathered {
		d.retained[run], fresh = append(d.retained[run], events...), true
	}
	clear(d.gathered)
	return fresh
}

func (d *desktop) flush(link desk) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for run, events := range d.retained {
		if d.sent += len(events); len(events) > 0 {
			link.batch(run, d.acked[run]+1, events...)
		}
	}
}

func BenchmarkDesktop(b *testing.B) {
	for _, runs := range []int{1, 4, 16} {
		b.Run(fmt.Sprint("runs=", runs), func(b *testing.B) {
			d := &desktop{patchbay: startPatchbay(b, b.TempDir()), gathered: map[string][]string{}, retained: map[string][]string{}, acked: map[string]int64{}}
			newStage(b, d, d, shape{1, runs, 1}).measure(50, span, d)
			d.mu.Lock()
			defer d.mu.Unlock()
			b.ReportMetric(float64(d.sent-d.records)/float64(d.records), "resends/record")
		})
	}
}
