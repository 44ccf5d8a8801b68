package subscriptions_test

import (
	"testing"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/subscriptions"
)

func filled(count, size int) *subscriptions.Window {
	w, payload := subscriptions.NewWindow(0, nil), make([]byte, size)
	for range count {
		w.Append(journal.Event{Seq: w.LatestSeq() + 1, Payload: payload})
	}
	return &w
}

func TestAWindowEvictsByCountAndByBytes(t *testing.T) {
	for _, c := range []struct{ count, size, kept int }{
		{4096, 1, 4096},
		{5000, 1, 4096},
		{20, 1 << 20, 8},
		{5, 7 << 20, 2}, // a final projection and its run_finished always fit
	} {
		w := filled(c.count, c.size)
		events := w.After(0)
		if len(events) != c.kept || events[0].Seq != w.EvictedThrough()+1 || w.LatestSeq() != int64(c.count) || w.Bytes() != c.kept*c.size {
			t.Errorf("%+v: kept %d from %d, latest %d, %d bytes", c, len(events), events[0].Seq, w.LatestSeq(), w.Bytes())
		}
	}
}

func TestACursorIsHonouredOrReset(t *testing.T) {
	w := filled(4196, 1)
	for _, c := range []struct {
		epoch        string
		after, first int64
		reset        bool
	}{
		{"", 0, 101, false},
		{"e", -5, 101, false},
		{"e", 100, 101, false},
		{"", 4000, 4001, false},
		{"e", 99, 101, true},
		{"e", 4197, 101, true},
		{"other", 4000, 101, true},
		{"other", 0, 101, true},
	} {
		after, reset := w.Resolve(subscriptions.Cursor{Epoch: c.epoch, AfterSeq: c.after}, "e")
		if first := w.After(after)[0].Seq; first != c.first || reset != c.reset {
			t.Errorf("%+v: got first %d, reset %v", c, first, reset)
		}
	}
}

func TestAnIndexKeepsBothWaysAndNoEmptySets(t *testing.T) {
	var index subscriptions.Index[string, int]
	index.Add("phone", 1)
	index.Add("phone", 2)
	index.Add("desk", 2)
	index.Remove("nobody", 1)
	index.RemoveViewer("phone")
	if followed := index.Followed(); len(followed) != 1 || len(index.Viewers(2)) != 1 || !index.Has("desk", 2) || index.Topics("phone") != nil {
		t.Errorf("topics %v, viewers of 2 %v", followed, index.Viewers(2))
	}
}
