package previews

import (
	"net/netip"
	"net/url"
	"testing"
)

func FuzzTargetIsAlwaysOnThisMachine(f *testing.F) {
	for _, seed := range []string{":3000", "http://[::1]:80/app", "0.0.0.0:1", "localhost@example.test"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		target, err := ParseTarget(text)
		if err != nil {
			return
		}
		dialled, err := url.Parse(target.String())
		if err != nil {
			t.Fatal(err)
		}
		if address, _ := netip.ParseAddr(dialled.Hostname()); dialled.Hostname() != "localhost" && !address.IsLoopback() {
			t.Errorf("got %v", target)
		}
	})
}
