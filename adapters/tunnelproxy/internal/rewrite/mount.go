// Package rewrite makes an app that expects to be at "/" work beneath a prefix,
// by mapping the URLs in its headers, HTML and CSS. It is a convenience and no
// guard: what it misses breaks a link, and nothing else.
package rewrite

import (
	"cmp"
	"net/url"
	"strings"
)

// Mount is where visitors find a tunnel's target.
type Mount struct {
	// Prefix is the public path, or "" on an origin of the tunnel's own. Base is the target's path. Neither ends in a slash.
	Prefix, Base string
	target       *url.URL
}

// NewMount puts the target beneath prefix.
func NewMount(targetURL, prefix string) Mount {
	target, err := url.Parse(targetURL)
	if err != nil {
		target = new(url.URL)
	}
	m := Mount{Prefix: prefix, target: target}
	if base := strings.Trim(target.EscapedPath(), "/"); base != "" {
		m.Base = "/" + base
	}
	return m
}

// Beneath removes whole segments from the front of a path, which may have a query and a fragment.
func Beneath(path, front string) (rest string, ok bool) {
	if rest, ok := strings.CutPrefix(path, front); ok && (rest == "" || strings.ContainsAny(rest[:1], "/?#")) {
		return rest, true
	}
	return path, false
}

// Location maps the value of a Location header.
func (m Mount) Location(ref string) string {
	if trimmed := strings.TrimSpace(ref); strings.HasPrefix(trimmed, "//") {
		if path, ok := m.onTarget(m.target.Scheme + ":" + trimmed); ok {
			return m.path(path)
		}
	}
	return m.url(ref)
}

// url maps a reference that is root-relative or names the target, and returns any other as it is.
func (m Mount) url(ref string) string {
	trimmed := strings.TrimSpace(ref)
	if strings.HasPrefix(trimmed, "/") && !namesHost(trimmed) {
		return m.path(trimmed)
	}
	if path, ok := m.onTarget(trimmed); ok {
		return m.path(path)
	}
	return ref
}

func namesHost(ref string) bool { return strings.HasPrefix(ref, "//") || strings.HasPrefix(ref, `/\`) }

// onTarget returns what follows the host, if that is the target's.
func (m Mount) onTarget(ref string) (path string, ok bool) {
	scheme, rest, found := strings.Cut(ref, "://")
	if !found || !strings.EqualFold(scheme, m.target.Scheme) {
		return "", false
	}
	end := strings.IndexAny(rest+"/", "/?#")
	named := &url.URL{Host: rest[:end]}
	usual := map[string]string{"http": "80", "https": "443"}[m.target.Scheme]
	return rooted(rest[end:]), strings.EqualFold(named.Hostname(), m.target.Hostname()) && cmp.Or(named.Port(), usual) == cmp.Or(m.target.Port(), usual)
}

func rooted(path string) string { return "/" + strings.TrimPrefix(path, "/") }

func (m Mount) path(path string) string {
	if m.Prefix == "" && namesHost(path) {
		return "/." + path
	}
	if _, mapped := Beneath(path, m.Prefix); mapped {
		return path
	}
	rest, _ := Beneath(path, m.Base)
	return m.Prefix + rooted(rest)
}

// Cookie maps the Path of a Set-Cookie header. It removes Domain, which could only name the wrong host or too many.
func (m Mount) Cookie(header string) string {
	parts := strings.Split(header, ";")
	kept := parts[:1]
	for _, attribute := range parts[1:] {
		name, value, _ := strings.Cut(attribute, "=")
		switch name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value); {
		case name == "domain":
		case name == "path" && m.Prefix != "" && strings.HasPrefix(value, "/"):
			kept = append(kept, " Path="+m.path(value))
		default:
			kept = append(kept, attribute)
		}
	}
	return strings.Join(kept, ";")
}
