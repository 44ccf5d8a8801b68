package shells

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"
)

func TestScrollbackGivesEachOffsetItsByte(t *testing.T) {
	source := rand.NewChaCha8([32]byte{5})
	random := rand.New(source)
	var scrollback Scrollback
	var all []byte
	for len(all) < 4*ScrollbackBytes {
		piece := make([]byte, random.IntN(200_000))
		_, _ = source.Read(piece)
		scrollback.Append(piece)
		all = append(all, piece...)
		offset, limit := random.IntN(len(all)+1), random.IntN(2*ScrollbackBytes)
		from := max(offset, len(all)-ScrollbackBytes)
		if start, data := scrollback.From(uint64(offset), limit); start != uint64(from) || !bytes.Equal(data, all[from:min(len(all), from+limit)]) {
			t.Fatalf("from %d of %d: got %d bytes at %d, want the stream's own at %d", offset, len(all), len(data), start, from)
		}
	}
	if _, data := scrollback.Last(0); !bytes.Equal(data, all[len(all)-256<<10:]) {
		t.Fatalf("got %d bytes, want the last 256 KiB", len(data))
	}
}

func TestAFloodIsHeldToAMebibyteASecond(t *testing.T) {
	var pace Pace
	began := time.Unix(1e9, 0)
	now := began
	for range 1280 {
		now = now.Add(pace.Spend(8<<10, now))
	}
	if got, want := now.Sub(began), 10*time.Second-burst; got != want {
		t.Fatalf("10 MiB: got %v, want %v", got, want)
	}
	if wait := pace.Spend(1, now.Add(time.Second)); wait != 0 {
		t.Fatalf("an echo after a pause: got a wait of %v, want none", wait)
	}
}
