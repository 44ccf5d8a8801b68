package repos

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode"

	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
)

const (
	maxArgsBytes = 256 << 10
	maxWordBytes = 2048
	maxLogPage   = 1000
)

// The modes of a diff.
const (
	WorkingTree = "working_tree"
	Staged      = "staged"
	OfBranch    = "branch"
	OfCommit    = "commit"
)

// Request is an action whose arguments have been checked: none of them can be
// taken for an option, and its paths stay inside the repository.
type Request struct {
	Action string `json:"-"`

	Path       files.Path `json:"path"`
	OldPath    files.Path `json:"oldPath"`
	Mode       string     `json:"mode"`
	Commit     string     `json:"commit"`
	Limit      int        `json:"limit"`
	Skip       int        `json:"skip"`
	Message    string     `json:"message"`
	Branch     string     `json:"branch"`
	NewBranch  string     `json:"newBranch"`
	StartPoint string     `json:"startPoint"`
	Kind       string     `json:"kind"`
	Force      bool       `json:"force"`
	RemoteURL  string     `json:"remoteUrl"`
	UserName   string     `json:"userName"`
	UserEmail  string     `json:"userEmail"`
}

type action struct {
	writes bool
	needs  string // the names of its required arguments
}

var actions = map[string]action{
	"status": {}, "diff": {}, "branches": {}, "log": {},
	"commit_details": {needs: "commit"}, "commit_diff": {needs: "commit"},

	"stage": {true, "path"}, "unstage": {true, "path"}, "discard": {true, "path"}, "add_to_gitignore": {true, "path"},
	"stage_all": {writes: true}, "unstage_all": {writes: true}, "discard_all": {writes: true},
	"commit": {true, "message"}, "stash_push": {writes: true}, "stash_pop": {writes: true},
	"switch_branch": {true, "branch"}, "create_branch": {true, "branch"}, "delete_branch": {true, "branch"},
	"rename_branch": {true, "branch newBranch"},
	"fetch":         {writes: true}, "pull": {writes: true}, "push": {writes: true},
	"init": {writes: true}, "set_remote": {true, "remoteUrl"},
}

// Writes reports whether an action changes a repository.
func Writes(action string) bool { return actions[action].writes }

// ParseRequest checks an action and its arguments.
func ParseRequest(name, argsJSON string) (Request, error) {
	known, ok := actions[name]
	r := Request{Action: name}
	switch {
	case !ok:
		return r, refusal.New(refusal.Unsupported, "this agent does not support the git action %.40q", name)
	case len(argsJSON) > maxArgsBytes:
		return r, refusal.New(refusal.TooLarge, "A git action's arguments can take at most %d KiB.", maxArgsBytes>>10)
	case json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(argsJSON), "{}")), &r) != nil:
		return r, refusal.New(refusal.BadPayload, "args_json must be an object whose values have the right types")
	}
	if err := r.clean(); err != nil {
		return r, err
	}
	given := map[string]string{
		"path": string(r.Path), "commit": r.Commit, "message": r.Message, "branch": r.Branch, "newBranch": r.NewBranch, "remoteUrl": r.RemoteURL,
	}
	for needed := range strings.FieldsSeq(known.needs) {
		if given[needed] == "" {
			return r, refusal.New(refusal.Invalid, "The git action %s needs a %s that is not blank.", name, needed)
		}
	}
	switch {
	case name == "diff" && r.Mode != WorkingTree && r.Mode != Staged && r.Mode != OfBranch:
		return r, refusal.New(refusal.Invalid, "A diff's mode is %s, %s or %s.", WorkingTree, Staged, OfBranch)
	case strings.HasSuffix(name, "_all"):
		r.Path, r.OldPath = "", ""
	}
	return r, nil
}

func (r *Request) clean() (err error) {
	for _, path := range []*files.Path{&r.Path, &r.OldPath} {
		if *path, err = files.ParsePath(string(*path)); err != nil {
			return err
		}
	}
	for _, word := range []*string{&r.Mode, &r.Kind, &r.Commit, &r.Branch, &r.NewBranch, &r.StartPoint, &r.RemoteURL, &r.UserName, &r.UserEmail} {
		*word = strings.TrimSpace(*word)
		if len(*word) > maxWordBytes || strings.HasPrefix(*word, "-") || strings.ContainsFunc(*word, unicode.IsControl) {
			return refusal.New(refusal.Invalid, "%.80q cannot be given to git: it must be one line of at most %d bytes, and not begin with a dash.",
				WithoutCredentials(*word), maxWordBytes)
		}
	}
	for _, ref := range []string{r.Commit, r.Branch, r.NewBranch, r.StartPoint} {
		// These would make git look up something else than a name.
		if strings.Contains(ref, ":") || strings.Contains(ref, "@{") {
			return refusal.New(refusal.Invalid, "%.80q is not the name of a branch or commit.", ref)
		}
	}
	if r.Message = strings.TrimSpace(r.Message); strings.Contains(r.Message, "\x00") {
		return refusal.New(refusal.Invalid, "A message cannot hold a NUL character.")
	}
	r.Mode, r.Limit, r.Skip = cmp.Or(r.Mode, OfBranch), min(cmp.Or(max(r.Limit, 0), 50), maxLogPage), min(max(r.Skip, 0), 1<<30)
	return nil
}

// IgnoreLine is the line of a .gitignore that matches one path and nothing else.
func IgnoreLine(path files.Path) (string, error) {
	if strings.ContainsAny(string(path), "\r\n") {
		return "", refusal.New(refusal.Invalid, "A name with a line break cannot be written in .gitignore.")
	}
	line := "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(string(path))
	if rest, spaced := strings.CutSuffix(line, " "); spaced {
		line = rest + `\ `
	}
	return line, nil
}
