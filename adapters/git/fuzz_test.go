package git

import (
	"slices"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/files"
)

func FuzzPorcelainNamesOnlyPathsInScope(f *testing.F) {
	f.Add("# branch.ab +1 -2\x001 .M N... 1 1 1 a b open/a b\x002 R. N... 1 1 1 a b R100 open/new\x00old\x00? open/secret/key\x00")
	f.Add("commit\x00a\x00a\x00\x00HEAD, tag\x00subject\x00me\x00me@x\x00now\x00\nR100\x00old\x00open/new\x00M\x00other\x00")
	f.Add("1\t2\topen/a\x00-\t-\t\x00old\x00open/new\x00")
	r := &repository{scope: files.Scope{Open: []files.Path{"open"}, Private: []files.Path{"open/secret"}}}
	f.Fuzz(func(t *testing.T, output string) {
		var named []files.Path
		for _, entry := range r.parseStatus(output).Entries {
			named = append(named, entry.Path)
		}
		for _, commit := range r.parseCommits(output, 2) {
			if len(commit.Files) != min(commit.FileCount, 2) {
				t.Errorf("got %d of %d files, want at most 2", len(commit.Files), commit.FileCount)
			}
			for _, file := range commit.Files {
				named = append(named, file.Path)
			}
		}
		for _, path := range named {
			if !r.scope.Allows(path) || !slices.ContainsFunc(fields(output), func(record string) bool { return strings.HasSuffix(record, string(path)) }) {
				t.Errorf("got the path %q", path)
			}
		}
		for _, c := range parseCounts(output, "open") {
			if open := files.Path("open"); !open.Holds(c.path) && !open.Holds(c.old) {
				t.Errorf("counted %+v", c)
			}
		}
	})
}
