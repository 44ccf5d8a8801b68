package rewrite

import (
	"bufio"
	"net/http"
	"strings"
	"testing"
)

var mounted = NewMount("http://localhost:3000/app/", "/t/S")

func check(t *testing.T, apply func(string) string, wants map[string]string) {
	t.Helper()
	for in, want := range wants {
		if got := apply(in); got != want {
			t.Errorf("%s\n got %s\nwant %s", in, got, want)
		}
	}
}

func TestLocation(t *testing.T) {
	check(t, mounted.Location, map[string]string{
		"/":                                "/t/S/",
		"/app":                             "/t/S/",
		"/app?q":                           "/t/S/?q",
		"/app/a%2Fb?q=/app#f":              "/t/S/a%2Fb?q=/app#f",
		"/apple":                           "/t/S/apple",
		"/t/S/done":                        "/t/S/done",
		"/t/Sx":                            "/t/S/t/Sx",
		"HTTP://LOCALHOST:3000":            "/t/S/",
		"http://localhost:3000/t/S/done":   "/t/S/done",
		"//localhost:3000/app/x":           "/t/S/x",
		"//example.com/x":                  "//example.com/x",
		`/\example.com`:                    `/\example.com`,
		"http://localhost:3001/x":          "http://localhost:3001/x",
		"https://localhost:3000/x":         "https://localhost:3000/x",
		"http://localhost:3000@evil.test/": "http://localhost:3000@evil.test/",
		"next?to=http://localhost:3000/":   "next?to=http://localhost:3000/",
	})
	check(t, NewMount("http://localhost/app", "").Location, map[string]string{
		"/app/x":                        "/app/x",
		"http://localhost:80/app/x":     "/app/x",
		"http://localhost//example.com": "/.//example.com",
	})
}

func TestCookie(t *testing.T) {
	check(t, mounted.Cookie, map[string]string{
		"path=/; HttpOnly":                "path=/; HttpOnly",
		"a=1; PATH = /app/x; Secure":      "a=1; Path=/t/S/x; Secure",
		"a=1; Path=/app; Path=/":          "a=1; Path=/t/S/; Path=/t/S/",
		"a=1; domain=.example.com; Path=": "a=1; Path=",
	})
}

func sheet(css string) string {
	var out strings.Builder
	mounted.WriteCSS(&out, []byte(css))
	return out.String()
}

func TestCSS(t *testing.T) {
	const untouched = `/* url(/a) */ a{content:"url(/b)";c:url(data:x/y,/z) url(//h/p) url(#f) url(rel) url() "/d"}`
	check(t, sheet, map[string]string{
		`a{b:url(/c) URL( "/app/d" ) url('http://localhost:3000/e')}`: `a{b:url(/t/S/c) URL( "/t/S/d" ) url('/t/S/e')}`,
		`@import /**/ "/a.css"; a{b:"/c"}`:                            `@import /**/ "/t/S/a.css"; a{b:"/c"}`,
		untouched:                                                     untouched,
	})
}

// page rewrites HTML, and shows the shim as §.
func page(html string) string {
	var out strings.Builder
	w, d := bufio.NewWriter(&out), NewDocument(mounted, []byte(html))
	d.Write(w)
	_ = w.Flush()
	return strings.Replace(out.String(), d.shim.element(), "§", 1)
}

func TestHTML(t *testing.T) {
	const untouched = `<A  HREF='rel' title=/x><!-- <a href="/c"> --><textarea><a href="/t"></textarea><a href="//localhost:3000/"><a href=#f>&nbsp;<unfinished a="`
	check(t, page, map[string]string{
		"":                                     "§",
		untouched:                              "§" + untouched,
		"\uFEFF<p>":                            "\uFEFF§<p>",
		"<!DOCTYPE html><header>":              "<!DOCTYPE html>§<header>",
		"<html><HEAD lang=en><script>":         "<html><HEAD lang=en>§<script>",
		`<p><script src=/a.js></script><head>`: `<p>§<script src="/t/S/a.js"></script><head>`,
		`<script>"<a href='/x'>"</script>`:     `§<script>"<a href='/x'>"</script>`,
		`<a href="/?a&amp;b" id='"'>`:          `§<a href="/t/S/?a&amp;b" id="&#34;">`,
		`<use xlink:href="/i.svg#a"/>`:         `§<use xlink:href="/t/S/i.svg#a"/>`,
		`<p style="b:url(/c)">`:                `§<p style="b:url(/t/S/c)">`,
		`<link href=/a.css integrity=x>`:       `§<link href="/t/S/a.css">`,
		`<link href=//cdn/a.css integrity=x>`:  `§<link href=//cdn/a.css integrity=x>`,
	})
}

func TestShimIsSafeInHTMLAndXHTML(t *testing.T) {
	script := newShim(NewMount("http://localhost/a&b</script>", "/t/S"), true).script
	if i := strings.IndexAny(script, "<&"); i >= 0 {
		t.Errorf("the shim has markup at %.40q", script[i:])
	}
}

func TestPagesOwnImportMapIsLeftAlone(t *testing.T) {
	for html, want := range map[string]bool{`<script type=module>`: true, `<head><script type=importmap>`: false} {
		if got := NewDocument(mounted, []byte(html)).shim.importMap != ""; got != want {
			t.Errorf("%s: got an import map %v, want %v", html, got, want)
		}
	}
}

func TestPolicies(t *testing.T) {
	d := NewDocument(mounted, nil)
	check(t, func(policy string) string {
		h := http.Header{"Content-Security-Policy-Report-Only": {policy}}
		d.AmendPolicies(h)
		amended := h.Get("Content-Security-Policy-Report-Only") + h.Get("X-Liveagent-Tunnel-Csp")
		return strings.ReplaceAll(amended, strings.Join(d.shim.sources(), " "), "§")
	}, map[string]string{
		"default-src 'none'; img-src *":                  "default-src §; img-src *",
		"default-src a; Script-Src b; script-src-elem c": "default-src a; Script-Src b §; script-src-elem c §",
		"script-src 'unsafe-inline'":                     "script-src 'unsafe-inline'",
		"script-src 'unsafe-inline' 'sha256-x'":          "script-src 'unsafe-inline' 'sha256-x' §",
		"img-src a,default-src b;":                       "img-src a, default-src b §",
		"script-src 'nonce-x'":                           "stripped",
		"script-src 'strict-dynamic'":                    "stripped",
	})
}

// With no slash there is nothing to map, so every byte must come through.
func FuzzTextWithoutURLsIsKept(f *testing.F) {
	for _, seed := range []string{`<a href="x" style="b:url(c">`, "<!doctype><head\x00><!-", `@import "a`, "url( '\\\n\x00é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		gotPage, gotSheet := page(text), sheet(text)
		if strings.ContainsAny(text, "/&§") {
			return
		}
		if strings.Replace(gotPage, "§", "", 1) != text || gotSheet != text {
			t.Errorf("got %q and %q, want %q", gotPage, gotSheet, text)
		}
	})
}
