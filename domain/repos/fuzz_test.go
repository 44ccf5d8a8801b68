package repos

import (
	"strings"
	"testing"
)

func FuzzNoArgumentBecomesAnOption(f *testing.F) {
	f.Add("diff", `{"path":"a/b","commit":" --output=x","mode":"staged"}`)
	f.Add("log", `{"limit":-1,"branch":"main"}`)
	f.Fuzz(func(t *testing.T, action, arguments string) {
		r, err := ParseRequest(action, arguments)
		if err != nil {
			return
		}
		for _, word := range []string{r.Commit, r.Branch, r.NewBranch, r.StartPoint, r.RemoteURL, r.UserName, r.UserEmail} {
			if strings.HasPrefix(word, "-") || strings.ContainsAny(word, "\x00\n") {
				t.Errorf("got %q", word)
			}
		}
		if r.Action != action || r.Limit < 1 || r.Limit > maxLogPage || r.Skip < 0 {
			t.Errorf("got %+v", r)
		}
	})
}
