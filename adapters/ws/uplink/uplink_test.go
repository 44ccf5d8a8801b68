package uplink

import (
	"strings"
	"testing"
	"time"
)

func TestRedialDoublesWithJitterAndStartsOverAfterASoundLink(t *testing.T) {
	const ms = time.Millisecond
	firsts := map[time.Duration]bool{}
	for range 50 {
		var b backoff
		for i, c := range []struct {
			lasted   time.Duration
			replaced bool
			ceiling  time.Duration
		}{
			{0, false, 250 * ms}, {0, false, 500 * ms}, {0, false, 1000 * ms}, {0, false, 2000 * ms}, {0, false, 4000 * ms},
			{29 * time.Second, false, 5000 * ms}, {30 * time.Second, false, 250 * ms}, {0, true, time.Minute},
		} {
			got := b.next(c.lasted, c.replaced)
			if got < c.ceiling/2 || got >= c.ceiling {
				t.Fatalf("attempt %d: got %v, want the upper half of %v", i, got, c.ceiling)
			}
			if i == 0 {
				firsts[got] = true
			}
		}
	}
	if len(firsts) == 1 {
		t.Fatal("got the same wait every time, want jitter")
	}
}

func TestGatewayAddressKeepsItsPathAndLosesItsToken(t *testing.T) {
	for given, want := range map[string]string{
		"http://host:7337/#token=secret": "ws://host:7337/ws/v2/agent",
		" https://host/sub/ ":            "wss://host/sub/ws/v2/agent",
		"wss://host/ws/v2/agent":         "wss://host/ws/v2/agent",
		"host:7337/#token=secret":        "",
		"https://me:secret@host":         "",
	} {
		got, err := ParseURL(given)
		if got != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %q and %v, want %q", given, got, err, want)
		}
	}
}
