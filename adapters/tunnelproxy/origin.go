package tunnelproxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/adapters/internal/forwarded"
	"github.com/patchbay/patchbay/adapters/tunnelproxy/internal/rewrite"
	"github.com/patchbay/patchbay/domain/tunnels"
)

const (
	// Beneath /t/{slug}.
	openPath   = "/.patchbay/open"
	originPath = "/.patchbay/origin"
	// On the shared port, before a label.
	enterPath = "/.patchbay/enter/"
	// Cookies ignore ports, so the port ends the name: one host may have several gateways.
	choiceCookie = "patchbay_tunnel_"
)

var (
	originForm = regexp.MustCompile(`^(?:(https?)://(\*\.)?([a-z0-9_.-]+|\[[0-9a-f:.]+\]))?(?::([0-9]+))?/?$`)
	labelForm  = regexp.MustCompile(`^[a-z2-7]{32}$`)
)

// origin is where tunnels are served at "/". Without a host it is on the gateway's; its zero value is nowhere.
type origin struct {
	scheme, host, port string
	wildcard           bool // each tunnel has a name beneath host
}

func parseOrigin(text string) (origin, error) {
	if m := originForm.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text))); m != nil {
		if port, err := strconv.ParseUint(m[4], 10, 16); m[4] == "" || err == nil && port > 0 {
			return origin{scheme: m[1], wildcard: m[2] != "", host: m[3], port: m[4]}, nil
		}
	}
	return origin{}, fmt.Errorf("%q is not an origin such as https://example.com:8443 or https://*.preview.example.com", text)
}

// CheckOrigin says what is wrong with a value for Config.Origin.
func CheckOrigin(text string) error {
	_, err := parseOrigin(text)
	return err
}

func hostname(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }

// ownURL is a page's address on the tunnel's own origin, or "".
func (v *visit) ownURL(page string) string {
	o, label := v.origin, tunnels.Label(v.tunnel.Slug)
	if o == (origin{}) {
		return ""
	}
	page = v.mount.Base + page
	if o.wildcard {
		o.host = label + "." + o.host
	} else {
		page = enterPath + label + page
	}
	if o.host == "" {
		// No proxy is known to stand before that port, so it speaks what the gateway's own does.
		if o.scheme = "http"; v.r.TLS != nil {
			o.scheme = "https"
		}
		o.host = hostname(forwarded.Of(v.r).Host)
	}
	return o.scheme + "://" + strings.TrimSuffix(net.JoinHostPort(strings.Trim(o.host, "[]"), o.port), ":") + page
}

func (v *visit) open(page string) {
	page = cmp.Or(page, "/") + rawQuery(v.r)
	redirect(v.w, cmp.Or(v.ownURL(page), v.mount.Prefix+page), http.StatusTemporaryRedirect)
}

func (v *visit) tellOrigin() {
	var answer struct {
		URL *string `json:"url"`
	}
	if own := v.ownURL("/"); own != "" {
		answer.URL = &own
	}
	v.w.Header().Set("Content-Type", "application/json")
	v.w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(v.w).Encode(answer)
}

// Hosts serves the tunnels' own hosts, and leaves every other host to next.
func (p *Proxy) Hosts(next http.Handler) http.Handler {
	if !p.origin.wildcard {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Never X-Forwarded-Host: a script can set that, and would get an unsandboxed page cached on the gateway's origin.
		label, domain, _ := strings.Cut(strings.TrimSuffix(hostname(r.Host), "."), ".")
		if domain == p.origin.host && labelForm.MatchString(label) {
			p.serveAtRoot(w, r, label, hideAddress)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// OwnPort serves a port that has nothing but tunnels. Without a wildcard host, a cookie says which one is meant.
func (p *Proxy) OwnPort() http.Handler {
	if p.origin.wildcard {
		return p.Hosts(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { refuse(w, tunnels.ErrNotFound) }))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rest, ok := strings.CutPrefix(rawPath(r), enterPath); ok {
			p.enter(w, r, rest)
			return
		}
		switch choice, err := r.Cookie(choiceCookie + p.origin.port); {
		case err != nil:
			refuse(w, errNoneChosen)
		case r.Header.Get("Service-Worker") != "":
			// It would outlast its tunnel, and see all that goes through the next.
			refuse(w, errSharedWorker)
		case websocket.IsWebSocketUpgrade(r) && isForeign(r):
			// The cookie stands in for the secret, and browsers send it for every port of the host.
			refuse(w, errForeignSocket)
		default:
			p.serveAtRoot(w, r, choice.Value, func(h http.Header) { h.Add("Vary", "Cookie") })
		}
	})
}

func isForeign(r *http.Request) bool {
	from := r.Header.Get("Origin")
	_, host, _ := strings.Cut(from, "://")
	return from != "" && !strings.EqualFold(host, r.Host)
}

// enter makes a tunnel the one that this browser sees on the shared port.
func (p *Proxy) enter(w http.ResponseWriter, r *http.Request, rest string) {
	label, page, _ := strings.Cut(rest, "/")
	if _, err := p.tunnels.Find(label); err != nil {
		refuse(w, err)
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: choiceCookie + p.origin.port, Value: label, Path: "/",
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: forwarded.Of(r).Scheme == "https",
	})
	// With a second slash the page would name another host.
	redirect(w, "/"+strings.TrimLeft(page, "/")+rawQuery(r), http.StatusTemporaryRedirect)
}

func (p *Proxy) serveAtRoot(w http.ResponseWriter, r *http.Request, label string, guard func(http.Header)) {
	t, err := p.tunnels.Find(label)
	if err != nil {
		refuse(w, err)
		return
	}
	mount := rewrite.NewMount(t.TargetURL, "")
	// The app's own links start with the target's path, which the agent puts back.
	path, _ := rewrite.Beneath(rawPath(r), mount.Base)
	(&visit{Proxy: p, w: w, r: r, tunnel: t, path: cmp.Or(path, "/"), mount: mount, guard: guard}).serve()
}
