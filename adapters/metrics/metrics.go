// Package metrics shows the gateway's counters to Prometheus. They are read when scraped.
package metrics

import (
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// Sources is where the figures come from.
type Sources struct {
	Usage *ports.Usage
	// QueuedBytes is by link.
	QueuedBytes func() map[string]int
	// Activities has a runs.Activity for each current run.
	Activities func() []*ports.Message
}

// Handler serves the figures, with those of the Go runtime and the process.
func Handler(sources Sources) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		prometheus.CollectorFunc(sources.collect),
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type counters = map[string]*atomic.Int64

func (s Sources) collect(out chan<- prometheus.Metric) {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("patchbay_"+name, help, labels, nil)
	}
	each := func(desc *prometheus.Desc, kind prometheus.ValueType, values counters) {
		for label, value := range values {
			out <- prometheus.MustNewConstMetric(desc, kind, float64(value.Load()), label)
		}
	}
	counter := func(name, help string, value *atomic.Int64) {
		out <- prometheus.MustNewConstMetric(describe(name, help), prometheus.CounterValue, float64(value.Load()))
	}
	histogram := func(name, help string, latencies *ports.Latencies) {
		count, sum, buckets := latencies.Read()
		out <- prometheus.MustNewConstHistogram(describe(name, help), count, sum, buckets)
	}

	u := s.Usage
	each(describe("connections", "Open links.", "link"), prometheus.GaugeValue,
		counters{"browser": &u.BrowsersActive, "agent": &u.AgentsActive, "terminal": &u.TerminalsActive, "json": &u.JSONActive})
	each(describe("connects_total", "Links accepted.", "link"), prometheus.CounterValue,
		counters{"browser": &u.BrowserConnects, "agent": &u.AgentConnects, "terminal": &u.TerminalConnects, "json": &u.JSONConnects})
	each(describe("drops_total", "Subscriptions, links, replies, frames and tunnel streams given up.", "reason"), prometheus.CounterValue,
		counters{
			"subscription_reset": &u.Resets, "slow_link": &u.SlowCloses, "write_failed": &u.WriteFailures,
			"reply_dropped": &u.DroppedItems, "frame_dropped": &u.DroppedFrames, "tunnel_backlog": &u.TunnelBacklogs,
		})
	counter("failed_sign_ins_total", "Refused hellos and API calls.", &u.FailedSignIns)
	counter("commit_failures_total", "Journal commits that failed.", &u.CommitFailures)
	counter("runs_finished_total", "Runs that their agent ended with a terminal record.", &u.Terminals)
	counter("cluster_events_sent_total", "Events sent to other nodes.", &u.EventsCrossed)
	counter("cluster_events_filled_total", "Events fetched from an agent's node after a hole.", &u.EventsFilled)
	out <- prometheus.MustNewConstMetric(describe("cluster_peers", "Other nodes that this one reaches."), prometheus.GaugeValue, float64(u.PeersActive.Load()))
	histogram("commit_seconds", "Time for one journal commit.", &u.Commit)
	histogram("delivery_seconds", "Time from a batch's arrival until it is stored and in its viewers' queues.", &u.Delivery)

	queued := s.QueuedBytes()
	for _, link := range []string{"browser", "agent", "terminal", "json"} {
		out <- prometheus.MustNewConstMetric(describe("queue_bytes", "Bytes waiting to be written.", "link"), prometheus.GaugeValue, float64(queued[link]), link)
	}
	current := map[runs.State]float64{runs.Queued: 0, runs.Running: 0, runs.Cancelling: 0}
	for _, m := range s.Activities() {
		current[m.Body.(runs.Activity).State]++
	}
	for state, n := range current {
		out <- prometheus.MustNewConstMetric(describe("runs", "Current runs.", "state"), prometheus.GaugeValue, n, string(state))
	}
}
