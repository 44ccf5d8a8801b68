package forwarded_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/patchbay/patchbay/adapters/internal/forwarded"
)

func TestForwardedHeadersCountOnlyFromATrustedProxy(t *testing.T) {
	config := forwarded.Config{Trusted: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}
	all := map[string]string{"For": "192.0.2.1", "Proto": "HTTPS, http", "Host": "public", "Prefix": "/p/"}
	for _, c := range []struct {
		peer    string
		headers map[string]string
		want    string
	}{
		{"127.0.0.1:9", nil, "127.0.0.1:9 {http own }"},
		{"127.0.0.1:9", all, "192.0.2.1:0 {https public /p}"},
		{"[::ffff:127.0.0.1]:9", all, "192.0.2.1:0 {https public /p}"},
		{"192.0.2.7:9", all, "192.0.2.7:9 {https own }"},
		{"127.0.0.1:9", map[string]string{"For": "198.51.100.1, 192.0.2.1, 127.0.0.2"}, "192.0.2.1:0 {http own }"},
		{"127.0.0.1:9", map[string]string{"For": "unknown", "Proto": "ftp", "Prefix": "//host/x\""}, "127.0.0.1:9 {http own }"},
		{"127.0.0.1:9", map[string]string{"Prefix": "/a/../b"}, "127.0.0.1:9 {http own }"},
	} {
		r := httptest.NewRequest(http.MethodGet, "http://own/", nil)
		r.RemoteAddr = c.peer
		for name, value := range c.headers {
			r.Header.Set("X-Forwarded-"+name, value)
		}
		var got string
		config.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			got = fmt.Sprint(r.RemoteAddr, " ", forwarded.Of(r))
		})).ServeHTTP(nil, r)
		if got != c.want {
			t.Errorf("%s with %v: got %s, want %s", c.peer, c.headers, got, c.want)
		}
	}
}
