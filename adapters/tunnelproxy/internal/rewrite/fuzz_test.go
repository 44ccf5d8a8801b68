package rewrite

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

func FuzzLocationsStayUnderTheMountAndCookiesLoseTheirDomain(f *testing.F) {
	f.Add("http://localhost:3000/app/a?b")
	f.Add("a=b; Domain=x; Path=/app")
	f.Add("//localhost:3000//x")
	f.Add("//localhost:3000# ")
	f.Fuzz(func(t *testing.T, header string) {
		got := mounted.Location(header)
		if _, under := Beneath(got, mounted.Prefix); got != header && !under || mounted.Location(got) != got {
			t.Errorf("the location became %q", got)
		}
		if cookie, err := http.ParseSetCookie(mounted.Cookie(header)); err == nil && cookie.Domain != "" {
			t.Errorf("the cookie became %v", cookie)
		}
	})
}

func FuzzAmendedPolicyKeepsItsWords(f *testing.F) {
	f.Add("default-src 'none'; script-src 'unsafe-inline' 'sha256-a';;")
	f.Fuzz(func(t *testing.T, policy string) {
		words := func(text string) []string {
			return slices.DeleteFunc(strings.Fields(strings.ReplaceAll(text, ";", " ")), func(word string) bool {
				return word == "HASH" || strings.EqualFold(word, "'none'")
			})
		}
		if got := admit(policy, []string{"HASH"}); !slices.Equal(words(got), words(policy)) {
			t.Errorf("got %q", got)
		}
	})
}
