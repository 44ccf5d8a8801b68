// Package child is what every program that an agent starts has in common.
package child

import (
	"regexp"
	"slices"
	"strings"
)

// A shorter token, such as "dev", occurs by chance in values that an engine needs.
const minDistinctTokenBytes = 8

// WithoutSecrets returns an environment without Patchbay's settings and its
// token. With the token, an engine could approve its own tool calls.
func WithoutSecrets(environ []string, token string) []string {
	asWord := regexp.MustCompile(`(^|[^\pL\pN])` + regexp.QuoteMeta(strings.ToValidUTF8(token, "")) + `($|[^\pL\pN])`)
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		switch name = strings.ToUpper(name); {
		case strings.HasPrefix(name, "PATCHBAY_"), strings.HasPrefix(name, "LIVEAGENT_"):
			return true
		case len(token) >= minDistinctTokenBytes:
			return strings.Contains(value, token)
		}
		return token != "" && name != "PATH" && name != "HOME" && asWord.MatchString(value)
	})
}

// Without returns an environment without the named variables.
func Without(environ []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}
