package rewrite

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var (
	policyHeaders = []string{"Content-Security-Policy", "Content-Security-Policy-Report-Only"}
	unamendable   = regexp.MustCompile(`(?i)'nonce-|'strict-dynamic'`)
	hashSource    = regexp.MustCompile(`(?i)'sha(256|384|512)-`)
)

// AmendPolicies makes the app's content policies admit the shim, or removes those that rest on a nonce.
func (d *Document) AmendPolicies(h http.Header) {
	if slices.ContainsFunc(policyHeaders, func(name string) bool { return slices.ContainsFunc(h[name], unamendable.MatchString) }) {
		for _, name := range policyHeaders {
			h.Del(name)
		}
		h.Set("X-Liveagent-Tunnel-Csp", "stripped")
	}
	for _, name := range policyHeaders {
		for i, line := range h[name] {
			policies := strings.Split(line, ",")
			for j, policy := range policies {
				policies[j] = admit(policy, d.shim.sources())
			}
			h[name][i] = strings.Join(policies, ", ")
		}
	}
}

func admit(policy string, hashes []string) string {
	var directives [][]string
	for directive := range strings.SplitSeq(policy, ";") {
		if words := strings.Fields(directive); len(words) > 0 {
			directives = append(directives, words)
		}
	}
	is := func(word string) func(string) bool {
		return func(other string) bool { return strings.EqualFold(word, other) }
	}
	governing := []string{"script-src", "script-src-elem"}
	governs := func(words []string) bool { return slices.ContainsFunc(governing, is(words[0])) }
	if !slices.ContainsFunc(directives, governs) {
		governing = []string{"default-src"}
	}
	amended := make([]string, len(directives))
	for i, words := range directives {
		// A hash would switch 'unsafe-inline' off for the page's own scripts.
		admitsAll := slices.ContainsFunc(words, is("'unsafe-inline'")) && !slices.ContainsFunc(words, hashSource.MatchString)
		if governs(words) && !admitsAll {
			words = append(slices.DeleteFunc(words, is("'none'")), hashes...)
		}
		amended[i] = strings.Join(words, " ")
	}
	return strings.Join(amended, "; ")
}
