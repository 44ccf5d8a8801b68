package relay

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxIDBytes      = 256
	maxPathBytes    = 32768
	maxAliasBytes   = 32
	maxKeyBytes     = 65536
	maxRoots        = 64
	maxExpectations = 10000
)

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func within(text string, limit int) bool {
	text = strings.TrimSpace(text)
	return text != "" && len(text) <= limit
}

func oneOf(text string, choices ...string) bool {
	return slices.Contains(choices, strings.TrimSpace(text))
}

// Process is a managed_process_request.
type Process struct{ ID string }

func (p Process) check(action string) error {
	if blank(p.ID) && !oneOf(action, "clear", "snapshot") {
		return errors.New("process_id is required")
	}
	return nil
}

// FileLink is a chat_file_open.
type FileLink struct {
	Conversation, Workdir, Path, Source string
	Line, EndLine, Column               *uint32
}

func (f FileLink) check(string) error {
	switch {
	case !within(f.Conversation, maxIDBytes):
		return errors.New("conversation is unavailable")
	case blank(f.Workdir) || blank(f.Path):
		return errors.New("linked file request is incomplete")
	case !within(f.Workdir, maxPathBytes) || !within(f.Path, maxPathBytes):
		return errors.New("linked file request is too large")
	case !oneOf(f.Source, "absolute", "relative", "file-url"):
		return errors.New("linked file source is invalid")
	case !f.validLocation():
		return errors.New("linked file location is invalid")
	}
	return nil
}

func (f FileLink) validLocation() bool {
	if f.Line == nil {
		return f.EndLine == nil && f.Column == nil
	}
	return *f.Line >= 1 && (f.EndLine == nil || *f.EndLine >= *f.Line) && (f.Column == nil || *f.Column >= 1)
}

// RootGrants is a workspace_root_grants.
type RootGrants struct {
	ProjectID, ProjectPath string
	Grants                 []RootGrant
}

// RootGrant is one draft in RootGrants.
type RootGrant struct {
	ID                         *string
	Alias, DisplayPath, Access string
}

func (r RootGrants) check(action string) error {
	switch {
	case !within(r.ProjectID, maxIDBytes):
		return errors.New("workspace root grants project_id is invalid")
	case !oneOf(action, "list", "apply", "revoke"):
		return errors.New("workspace root grants action is invalid")
	case action == "revoke" && !blank(r.ProjectPath):
		return errors.New("workspace root grants revoke cannot include project_path")
	case action != "revoke" && !within(r.ProjectPath, maxPathBytes):
		return errors.New("workspace root grants project_path is invalid")
	case action != "apply" && len(r.Grants) > 0:
		return fmt.Errorf("workspace root grants %s cannot include drafts", action)
	case len(r.Grants) > maxRoots:
		return errors.New("too many workspace root grants")
	}
	for _, g := range r.Grants {
		if field := g.invalidField(); field != "" {
			return fmt.Errorf("workspace root grant %s is invalid", field)
		}
	}
	return nil
}

func (g RootGrant) invalidField() string {
	switch {
	case !within(g.Alias, maxAliasBytes):
		return "alias"
	case !within(g.DisplayPath, maxPathBytes):
		return "display_path"
	case g.ID != nil && !within(*g.ID, maxIDBytes):
		return "id"
	case !oneOf(g.Access, "read", "write"):
		return "access"
	}
	return ""
}

// Checkpoint is a checkpoint request.
type Checkpoint struct {
	Conversation string
	TurnSeq      uint64
	Roots        []string
	Expected     []Expectation
}

// Expectation is the hash that a file must have for a rewind to touch it.
type Expectation struct{ Key, Hash string }

func (c Checkpoint) check(action string) error {
	badRoot := func(root string) bool { return !within(root, maxPathBytes) }
	badEntry := func(e Expectation) bool { return !within(e.Key, maxKeyBytes) || !within(e.Hash, maxIDBytes) }
	switch {
	case !within(c.Conversation, maxIDBytes):
		return errors.New("checkpoint conversation_id is invalid")
	case !oneOf(action, "list", "diff", "rewind"):
		return errors.New("checkpoint action is invalid")
	case action == "list" && (c.TurnSeq != 0 || len(c.Roots) > 0 || len(c.Expected) > 0),
		action == "diff" && (c.TurnSeq == 0 || len(c.Expected) > 0):
		return fmt.Errorf("checkpoint %s payload is invalid", action)
	case action == "rewind" && c.TurnSeq == 0:
		return errors.New("checkpoint rewind turn_seq is required")
	case len(c.Roots) > maxRoots:
		return errors.New("too many checkpoint authorized roots")
	case slices.ContainsFunc(c.Roots, badRoot):
		return errors.New("checkpoint authorized root is invalid")
	case len(c.Expected) > maxExpectations:
		return errors.New("too many checkpoint expected entries")
	case slices.ContainsFunc(c.Expected, badEntry):
		return errors.New("checkpoint expected entry is invalid")
	}
	return nil
}
