package tunnelproxy

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/patchbay/patchbay/adapters/internal/forwarded"
	"github.com/patchbay/patchbay/domain/tunnels"
)

// maxHeadBytes bounds the URL and headers of a request, and the headers of a response.
const maxHeadBytes = 128 << 10

// A name that ends in "-" stands for all that start so.
var (
	hopByHop = []string{
		"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
	}
	notToApps = []string{
		"Host", "Forwarded", "X-Forwarded-", "Expect",
		"Sec-Websocket-Key", "Sec-Websocket-Version", "Sec-Websocket-Extensions", "Sec-Websocket-Accept",
	}
	// These give orders to a proxy in front, or set policy for a host that is not the app's.
	notFromApps = []string{"X-Accel-", "X-Sendfile", "Strict-Transport-Security", "Alt-Svc", "Nel", "Report-To"}

	ownTokenPrefixes = []string{"agt_", "pbt_"}
)

// drop removes the hop-by-hop headers, and the listed ones.
func drop(h http.Header, listed []string) {
	for name := range strings.SplitSeq(strings.Join(h.Values("Connection"), ","), ",") {
		h.Del(strings.TrimSpace(name))
	}
	listed = slices.Concat(hopByHop, listed)
	maps.DeleteFunc(h, func(name string, _ []string) bool {
		return slices.ContainsFunc(listed, func(l string) bool { return name == l || strings.HasSuffix(l, "-") && strings.HasPrefix(name, l) })
	})
}

func (v *visit) requestHeaders() (list []tunnels.Header) {
	h, public := v.r.Header.Clone(), forwarded.Of(v.r)
	drop(h, notToApps)
	if h["Cookie"] = v.appsCookies(h["Cookie"]); v.sandboxed() {
		h.Set("X-Forwarded-Prefix", v.mount.Prefix)
		h.Set("Accept-Encoding", readableEncoding(h))
	}
	h.Set("X-Forwarded-Host", public.Host)
	h.Set("X-Forwarded-Proto", public.Scheme)
	h["X-Forwarded-Origin"] = h["Origin"]
	for _, name := range slices.Sorted(maps.Keys(h)) {
		for _, value := range h[name] {
			if !v.holdsSecret(value) {
				list = append(list, tunnels.Header{Name: name, Value: value})
			}
		}
	}
	return list
}

// holdsSecret finds a credential of the gateway's that is a header's whole value, or follows its scheme.
func (p *Proxy) holdsSecret(value string) bool {
	scheme, token, _ := strings.Cut(value, " ")
	if strings.EqualFold(scheme, "Basic") {
		user, password, _ := (&http.Request{Header: http.Header{"Authorization": {value}}}).BasicAuth()
		return p.isSecret(user) || p.isSecret(password)
	}
	return p.isSecret(value) || strings.EqualFold(scheme, "Bearer") && p.isSecret(token)
}

func (p *Proxy) isSecret(text string) bool {
	text = strings.TrimSpace(text)
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	return text != "" && (slices.ContainsFunc(ownTokenPrefixes, hasPrefix) || p.config.IsOwnSecret(text))
}

// appsCookies leaves out the gateway's credentials, and the cookie that names a tunnel, which may be another's.
func (p *Proxy) appsCookies(lines []string) []string {
	var kept []string
	for cookie := range strings.SplitSeq(strings.Join(lines, ";"), ";") {
		cookie = strings.TrimSpace(cookie)
		_, value, _ := strings.Cut(cookie, "=")
		value = strings.Trim(value, `"`)
		decoded, _ := url.PathUnescape(value)
		if cookie != "" && !strings.HasPrefix(cookie, choiceCookie) && !p.isSecret(value) && !p.isSecret(decoded) {
			kept = append(kept, cookie)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return []string{strings.Join(kept, "; ")}
}

func (v *visit) responseHeaders(start tunnels.Frame) (http.Header, error) {
	if start.Bytes() > maxHeadBytes {
		return nil, errBadResponse
	}
	h := http.Header{}
	for _, header := range start.Headers {
		if name := strings.TrimSpace(header.Name); httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(header.Value) {
			h.Add(name, strings.TrimSpace(header.Value))
		}
	}
	drop(h, notFromApps)
	if lengths := slices.Compact(h["Content-Length"]); len(lengths) > 0 {
		if _, err := strconv.ParseUint(lengths[0], 10, 63); err != nil || len(lengths) > 1 {
			return nil, errBadResponse
		}
		h["Content-Length"] = lengths
	}
	for i, location := range h["Location"] {
		h["Location"][i] = v.mount.Location(location)
	}
	cookies := h["Set-Cookie"]
	h.Del("Set-Cookie")
	for _, cookie := range cookies {
		// A cookie without a name is sent back as its bare value.
		if !strings.HasPrefix(strings.TrimLeft(cookie, "= \t"), choiceCookie) {
			h.Add("Set-Cookie", v.mount.Cookie(cookie))
		}
	}
	return h, nil
}
