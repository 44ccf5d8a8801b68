// Package schedule holds an agent's cron tasks and what came of them. Values never change.
package schedule

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/refusal"
)

// The types of task that the agent runs.
const (
	Prompt = "prompt"
	Bash   = "bash"
)

const (
	maxTasks       = 50
	maxTaskBytes   = 16 << 10 // every tab is sent all tasks with each change
	maxNameChars   = 200
	defaultTimeout = 300
	maxTimeout     = 24 * 60 * 60
)

// ErrNoTask refuses an id that is not known.
var ErrNoTask = refusal.New(refusal.NotFound, "There is no such task.")

// Task is something to do on a schedule. Stores and clients have its JSON form.
type Task struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Cron    string `json:"cron"`
	Enabled bool   `json:"enabled"`
	Type    string `json:"type"`
	Script  string `json:"script,omitempty"`
	Prompt  string `json:"prompt,omitempty"`
	// TimeZone is an IANA name. Empty means the machine's.
	TimeZone string `json:"timeZone,omitempty"`
	Workdir  string `json:"workdir,omitempty"`
	Model    Model  `json:"selectedModel,omitzero"`
	// TimeoutSeconds holds for a script. A prompt may wait for an approval, so it has no deadline.
	TimeoutSeconds int `json:"timeoutSeconds"`
}

// Model names what answers a prompt task.
type Model struct {
	ProviderID string `json:"customProviderId"`
	Name       string `json:"model"`
}

// Table is all tasks, at a revision that rises with each change.
type Table struct {
	Revision int    `json:"revision"`
	Tasks    []Task `json:"tasks"`
}

// Op is one step of a change.
type Op struct {
	Op    string          `json:"op"`
	ID    string          `json:"id"`
	IDs   []string        `json:"ids"`
	Item  json.RawMessage `json:"item"`
	Patch json.RawMessage `json:"patch"`
}

// Find returns a task.
func (t Table) Find(id string) (Task, error) {
	if at := t.index(id); at >= 0 {
		return t.Tasks[at], nil
	}
	return Task{}, ErrNoTask
}

func (t Table) index(id string) int {
	return slices.IndexFunc(t.Tasks, func(task Task) bool { return task.ID == id })
}

// Apply makes all of the steps or none. check sees each task that is new or changed,
// except one that is only switched off, which must always be possible.
func (t Table) Apply(ops []Op, newID func() string, check func(Task) error) (Table, error) {
	next := Table{Revision: t.Revision + 1, Tasks: slices.Clone(t.Tasks)}
	for _, op := range ops {
		var err error
		switch at := next.index(op.ID); {
		case op.Op == "create":
			err = next.create(op.Item, newID(), check)
		case op.Op == "reorder":
			rank := func(task Task) uint { return uint(slices.Index(op.IDs, task.ID)) } // those not named go last
			slices.SortStableFunc(next.Tasks, func(a, b Task) int { return cmp.Compare(rank(a), rank(b)) })
		case op.Op != "update" && op.Op != "delete":
			err = refusal.New(refusal.Invalid, "op must be create, update, delete or reorder")
		case at < 0:
			err = ErrNoTask
		case op.Op == "delete":
			next.Tasks = slices.Delete(next.Tasks, at, at+1)
		default:
			next.Tasks[at], err = next.Tasks[at].with(op.Patch, check)
		}
		if err != nil {
			return t, err
		}
	}
	return next, nil
}

func (t *Table) create(item json.RawMessage, id string, check func(Task) error) error {
	if len(t.Tasks) >= maxTasks {
		return refusal.New(refusal.TooLarge, "An agent can have at most %d tasks.", maxTasks)
	}
	task, err := Task{ID: id, Enabled: true}.with(item, check)
	t.Tasks = append(t.Tasks, task)
	return err
}

func (t Task) with(patch json.RawMessage, check func(Task) error) (Task, error) {
	off := t
	off.Enabled = false
	if json.Unmarshal(patch, &t) != nil {
		return t, refusal.New(refusal.BadPayload, "a task must be a JSON object whose fields have the right types")
	}
	t.ID, t.Name, t.Cron, t.TimeZone = off.ID, strings.TrimSpace(t.Name), strings.TrimSpace(t.Cron), strings.TrimSpace(t.TimeZone)
	t.Prompt, t.Script = strings.TrimSpace(t.Prompt), strings.TrimSpace(strings.ReplaceAll(t.Script, "\r\n", "\n"))
	t.TimeoutSeconds = cmp.Or(t.TimeoutSeconds, defaultTimeout)
	if t == off {
		return t, nil
	}
	if err := t.validate(); err != nil {
		return t, err
	}
	return t, check(t)
}

func (t Task) validate() error {
	switch {
	case t.Type != Prompt && t.Type != Bash:
		return refusal.New(refusal.Unsupported, "This agent runs tasks of type prompt or bash, and not %.40q.", t.Type)
	case t.Name == "" || utf8.RuneCountInString(t.Name) > maxNameChars:
		return refusal.New(refusal.Invalid, "A task needs a name of at most %d characters.", maxNameChars)
	case t.Type == Prompt && t.Prompt == "", t.Type == Bash && t.Script == "":
		return refusal.New(refusal.Invalid, "A task needs a prompt or a command.")
	case len(t.Prompt+t.Script+t.Cron+t.TimeZone+t.Workdir+t.Model.ProviderID+t.Model.Name) > maxTaskBytes:
		return refusal.New(refusal.TooLarge, "A task can take at most %d KiB. Put long text in a file and name the file.", maxTaskBytes>>10)
	case t.TimeoutSeconds < 0 || t.TimeoutSeconds > maxTimeout:
		return refusal.New(refusal.Invalid, "A task's time limit must be from 1 to %d seconds.", maxTimeout)
	}
	return nil
}
