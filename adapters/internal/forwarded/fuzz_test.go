package forwarded_test

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/internal/forwarded"
)

func FuzzOnlyATrustedProxyIsBelievedAndOnlyInPlainWords(f *testing.F) {
	f.Add("203.0.113.9, 10.0.0.2", "HTTPS, http", "example.test", "/a/b/", true)
	f.Add("::ffff:10.0.0.1%x,", "", "a,b", "//evil.test/../\"", false)
	config := forwarded.Config{Trusted: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}
	f.Fuzz(func(t *testing.T, hops, scheme, host, prefix string, trusted bool) {
		r := httptest.NewRequest(http.MethodGet, "http://gateway.test/", nil)
		if trusted {
			r.RemoteAddr = "10.0.0.1:1"
		}
		r.Header = http.Header{"X-Forwarded-For": {hops}, "X-Forwarded-Proto": {scheme}, "X-Forwarded-Host": {host}, "X-Forwarded-Prefix": {prefix}}
		config.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, seen *http.Request) {
			got := forwarded.Of(seen)
			_, err := netip.ParseAddrPort(seen.RemoteAddr)
			plain := !strings.ContainsAny(got.Prefix, "\"'<>\\%?# \r\n") && !strings.Contains(got.Prefix+"/", "//") && !strings.Contains(got.Prefix, "/.")
			believed := got.Host != r.Host || got.Prefix != "" || seen.RemoteAddr != r.RemoteAddr
			if err != nil || !plain || believed && !trusted || got.Scheme != "http" && got.Scheme != "https" {
				t.Errorf("got %+v from %s", got, seen.RemoteAddr)
			}
		})).ServeHTTP(nil, r)
	})
}
