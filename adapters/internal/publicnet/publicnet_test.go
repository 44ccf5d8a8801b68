package publicnet

import (
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/internal/publicnet/publicnettest"
)

const public = publicnettest.PublicAddress

// start serves redirects to ?to=, on connections that are not used again.
func start(t *testing.T) (*publicnettest.Network, func(url string) error) {
	network := publicnettest.New(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		if to, ok := strings.CutPrefix(r.URL.RawQuery, "to="); ok {
			http.Redirect(w, r, to, http.StatusFound)
		}
	})
	client := NewClient(network)
	return network, func(url string) error {
		r, err := client.Get(url)
		if err != nil {
			return err
		}
		return r.Body.Close()
	}
}

func TestReservedAddressesAreNeverDialled(t *testing.T) {
	network, get := start(t)
	for _, address := range strings.Fields(`
		0.0.0.0 0.255.255.255 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.255.0.1 169.254.1.1 172.16.0.0 172.31.255.255
		192.0.0.1 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
		:: ::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 100::1 2001::1 2001:1ff::1 2001:db8::1 2002:a00:1:: 3fff::1 5f00::1
		fc00::1 fd00::1 fe80::1 fe80::1%lo 2001:db8::1%lo fec0::1 ff02::1`) {
		network.Name("name.test", address)
		literal := "http://" + net.JoinHostPort(strings.Replace(address, "%", "%25", 1), "80")
		for url, want := range map[string][]string{
			literal: nil, "http://name.test": nil,
			"http://" + public + "?to=" + literal:       {public + ":80"},
			"http://" + public + "?to=http://name.test": {public + ":80"},
		} {
			if err, dialled := get(url), network.Dialled(); !errors.Is(err, ErrRefused) || !slices.Equal(dialled, want) {
				t.Errorf("%s as %s: got %v and dials of %v, want a refusal and %v", address, url, err, dialled, want)
			}
		}
	}
}

func TestTheCheckedAddressIsTheOneDialled(t *testing.T) {
	network, get := start(t)
	for _, address := range strings.Fields("9.255.255.255 100.128.0.0 172.32.0.0 198.20.0.0 223.255.255.255 2001:200::1 2600::1") {
		network.Name("mixed.test", "127.0.0.1", address, "10.0.0.1")
		want := []string{net.JoinHostPort(address, "8080")}
		if err, dialled := get("http://mixed.test:8080"), network.Dialled(); err != nil || !slices.Equal(dialled, want) {
			t.Errorf("got %v and dials of %v, want %v", err, dialled, want)
		}
	}
}

func TestRedirectsAreLimitedAndChecked(t *testing.T) {
	_, get := start(t)
	chain := func(n int) string { return "http://" + public + "/" + strings.Repeat("?to=/", n) }
	if err := get(chain(9)); err != nil {
		t.Errorf("9 redirects: %v", err)
	}
	if get(chain(10)) == nil {
		t.Error("10 redirects were followed")
	}
	for _, to := range []string{"file:///etc/hosts", "http://user@" + public} {
		if err := get("http://" + public + "/?to=" + to); !errors.Is(err, ErrRefused) {
			t.Errorf("%s: got %v, want a refusal", to, err)
		}
	}
}
