package files

import (
	"cmp"
	"slices"
	"strings"
)

// Kind is what a name stands for. Its value is the word on the wire.
type Kind string

// The kinds. Listings call a link a file, and do not follow it.
const (
	KindFile   Kind = "file"
	KindFolder Kind = "dir"
	KindLink   Kind = "symlink"
)

// Entry is a line of a listing.
type Entry struct {
	Path Path
	Kind Kind
	// Dotted and Ignored also hold for what lies under such a folder.
	Dotted, Ignored bool
}

// Hidden reports whether a client should draw the entry as hidden.
func (e Entry) Hidden() bool { return e.Dotted || e.Ignored }

// Walk says which entries of a tree are wanted.
type Walk struct {
	From Path
	// Depth 1 is the children of From.
	Depth                   int
	WithDotted, WithIgnored bool
	// Skip, if set, names folders that are left out.
	Skip func(name string) bool
}

// Limits of listings.
const (
	// MaxWalked is how many entries one request looks at, the shallowest first.
	MaxWalked = 200_000
	MaxDepth  = 64
	maxListed = 10_000
)

// ListQuery asks for a page of a tree. Zero numbers mean the defaults.
type ListQuery struct {
	Path                 string
	Depth, Offset, Limit int
	ShowHidden           *bool
}

// Listing is a page of a tree, with the numbers that were applied.
type Listing struct {
	From                        Path
	Depth, Offset, Limit, Total int
	More                        bool
	Entries                     []Entry
}

// Walk returns what must be looked at to answer the query.
func (q ListQuery) Walk() (Walk, error) {
	from, err := ParsePath(q.Path)
	all := q.ShowHidden != nil && *q.ShowHidden
	return Walk{From: from, Depth: min(cmp.Or(q.Depth, 2), MaxDepth), WithDotted: all || q.ShowHidden == nil, WithIgnored: all}, err
}

// Page sorts what a walk found and cuts the page out of it.
func (q ListQuery) Page(walk Walk, found []Entry) Listing {
	slices.SortFunc(found, func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) })
	limit := Limit(q.Limit, 200)
	start := min(max(q.Offset, 0), len(found))
	end := min(start+limit, len(found))
	return Listing{From: walk.From, Depth: walk.Depth, Offset: start, Limit: limit, Total: len(found), More: end < len(found), Entries: found[start:end]}
}

// Limit brings the number of results that a client asked for into range.
func Limit(asked, otherwise int) int {
	if asked <= 0 {
		return otherwise
	}
	return min(asked, maxListed)
}

// SearchWalk is the walk behind a search by name.
func SearchWalk(showHidden bool) Walk {
	if showHidden {
		return Walk{Depth: MaxDepth, WithDotted: true, WithIgnored: true}
	}
	return Walk{Depth: MaxDepth, Skip: func(name string) bool {
		return name == "node_modules" || name == "__pycache__" || name == "bower_components"
	}}
}

// Search keeps the entries whose path holds query in any case: first those
// whose name begins with it, then those whose name holds it, shallow before deep.
func Search(found []Entry, query string) []Entry {
	type match struct {
		Entry
		rank, depth int
	}
	query = strings.ToLower(strings.ReplaceAll(strings.TrimSpace(query), `\`, "/"))
	var matches []match
	for _, entry := range found {
		lower := Path(strings.ToLower(string(entry.Path)))
		if !strings.Contains(string(lower), query) {
			continue
		}
		rank := 2
		if at := strings.Index(lower.Name(), query); at >= 0 {
			rank = min(at, 1)
		}
		matches = append(matches, match{entry, rank, strings.Count(string(lower), "/")})
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.depth, b.depth), cmp.Compare(a.Path, b.Path))
	})
	entries := make([]Entry, len(matches))
	for i, m := range matches {
		entries[i] = m.Entry
	}
	return entries
}
