package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"
)

var soakFor = flag.Duration("soak", 0, "how long TestSoakEndsLevel runs; under 30m the windows have not filled")

const (
	roundPeriod = 400 * time.Millisecond
	// keptPerRound allows for what outlasts the soak by design: a round's idempotency key and,
	// in one round of ten, its new conversation with the ended run.
	keptPerRound = 512
)

// gauges are a gateway's goroutines, descriptors, heap bytes and journal bytes.
type gauges [4]float64

func metric(t *testing.T, page, name string) float64 {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (\S+)$`).FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("no %s in %s", name, page)
	}
	value, _ := strconv.ParseFloat(match[1], 64)
	return value
}

func readGauges(t *testing.T, address, data string) gauges {
	_, page := get(t, "http://"+address+"/metrics", token)
	g := gauges{metric(t, page, "go_goroutines"), metric(t, page, "process_open_fds"), metric(t, page, "go_memstats_heap_alloc_bytes")}
	files, _ := filepath.Glob(filepath.Join(data, "gateway.journal.db*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			g[3] += float64(info.Size())
		}
	}
	if g[3] == 0 {
		t.Fatalf("no journal in %s", data)
	}
	return g
}

// Events are kept for 10 minutes, so the first half only fills the windows. The last sixth is
// compared with the fourth, each by its lowest readings: those after a collection, between rounds.
func TestSoakEndsLevel(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	address := launch(t, data, nil, "serve", "--token", token, "--http-addr", anyPort, "--data-dir", data,
		"--chat-prepare-timeout", patience.String()).address()
	c := startChurn(t, address)
	if *soakFor == 0 {
		for range 10 {
			c.round()
		}
		readGauges(t, address, data)
		return // the rounds work; make soak judges them
	}
	var (
		lowest [6]gauges
		rounds [6]int
	)
	start, pace := time.Now(), time.Tick(roundPeriod)
	for sixth := range lowest {
		lowest[sixth] = gauges{math.MaxInt, math.MaxInt, math.MaxInt, math.MaxInt}
		for time.Since(start) < *soakFor*time.Duration(sixth+1)/6 {
			c.round()
			<-pace
			for i, value := range readGauges(t, address, data) {
				lowest[sixth][i] = min(lowest[sixth][i], value)
			}
		}
		rounds[sixth] = c.rounds
		_, page := get(t, "http://"+address+"/metrics", token)
		g := lowest[sixth]
		fmt.Printf("%6s %5d rounds: %3.0f goroutines, %3.0f descriptors, heap %6.0f KiB, journal %6.0f KiB, %.0f s of CPU\n",
			time.Since(start).Round(time.Second), c.rounds, g[0], g[1], g[2]/1024, g[3]/1024, metric(t, page, "process_cpu_seconds_total"))
	}
	before, after, kept := lowest[3], lowest[5], float64(keptPerRound*(rounds[5]-rounds[3]))
	allowed := gauges{before[0] + 2, before[1] + 2, before[2]*1.05 + kept, before[3]*1.05 + kept}
	for i, name := range []string{"goroutines", "descriptors", "heap bytes", "journal bytes"} {
		if after[i] > allowed[i] {
			t.Errorf("%s went from %.0f to %.0f, want at most %.0f", name, before[i], after[i], allowed[i])
		}
	}
}
