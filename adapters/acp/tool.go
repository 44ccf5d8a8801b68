package acp

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/domain/transcript"
)

type stage int

const (
	working stage = iota
	waiting       // for the user
	over
)

// toolNews is what one message says about a call. Zero values say nothing.
type toolNews struct {
	name, title   string
	kind          sdk.ToolKind
	status        sdk.ToolCallStatus
	input, output json.RawMessage
	content       []sdk.ToolCallContent
	locations     []sdk.ToolCallLocation
}

func newsOf(u sdk.ToolCallUpdate) toolNews {
	return toolNews{
		valueOf(u.Name.Ptr()), valueOf(u.Title.Ptr()), valueOf(u.Kind.Ptr()), valueOf(u.Status.Ptr()),
		valueOf(u.RawInput.Ptr()), valueOf(u.RawOutput.Ptr()), valueOf(u.Content.Ptr()), valueOf(u.Locations.Ptr()),
	}
}

// tool is all that is known of a call.
type tool struct {
	toolNews
	id    string
	stage stage
	diffs []sdk.ToolCallContentDiff // kept when the result replaces the content
	shown transcript.Call
}

func (t *tool) merge(news toolNews) {
	t.name, t.kind, t.status = cmp.Or(news.name, t.name), cmp.Or(news.kind, t.kind), cmp.Or(news.status, t.status)
	t.title = cmp.Or(news.title, t.title)
	t.input, t.output = latest(news.input, t.input), latest(news.output, t.output)
	t.content, t.locations = latest(news.content, t.content), latest(news.locations, t.locations)
	var diffs []sdk.ToolCallContentDiff
	for _, content := range news.content {
		if content.Diff != nil {
			diffs = append(diffs, *content.Diff)
		}
	}
	t.diffs = latest(diffs, t.diffs)
}

func latest[S ~[]E, E any](news, known S) S {
	if len(news) > 0 {
		return news
	}
	return known
}

type arguments map[string]any

// text returns the first of the named arguments that is a string, or a list of them.
func (a arguments) text(names ...string) string {
	for _, name := range names {
		raw, _ := a[name].(json.RawMessage)
		var text string
		var words []string
		if json.Unmarshal(raw, &text) == nil && text != "" {
			return text
		}
		if json.Unmarshal(raw, &words) == nil && len(words) > 0 {
			return shellLine(words)
		}
	}
	return ""
}

func shellLine(words []string) string {
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n'\"\\$`;&|<>*?()") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

func (t *tool) describe() transcript.Call {
	name, args := t.classify()
	encoded, _ := json.Marshal(args) // strings, and JSON that was just decoded
	return transcript.Call{ID: t.id, Name: name, Arguments: encoded}
}

// classify gives the call the name and arguments of a tool that clients draw
// specially, if it has what they need. The engine's own arguments stay.
func (t *tool) classify() (string, arguments) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(t.input, &members) // input that is no object has no arguments
	args := arguments{}
	for name, value := range members {
		args[name] = value
	}
	as := func(name string, known arguments) (string, arguments) {
		for _, alias := range []string{"file_path", "filePath", "absolute_path", "oldString", "newString"} {
			delete(args, alias)
		}
		maps.Copy(args, known)
		return name, args
	}
	path := args.text("path", "file_path", "filePath", "absolute_path")
	if path == "" && len(t.locations) > 0 {
		path = t.locations[0].Path
	}
	switch command := args.text("command", "cmd"); {
	case t.kind == sdk.ToolKindExecute && (command != "" || len(args) == 0 && t.title != ""):
		return as("Bash", arguments{"command": cmp.Or(command, t.title)})
	case len(t.diffs) == 1 && valueOf(t.diffs[0].OldText) == "":
		return as("Write", arguments{"path": t.diffs[0].Path, "content": t.diffs[0].NewText})
	case len(t.diffs) == 1:
		return as("Edit", arguments{"path": t.diffs[0].Path, "old_string": *t.diffs[0].OldText, "new_string": t.diffs[0].NewText})
	case len(t.diffs) > 1:
		return as("Patch", arguments{"diff": diffText(t.diffs)})
	case t.kind == sdk.ToolKindEdit && path != "" && args.text("old_string", "oldString") != "":
		return as("Edit", arguments{"path": path, "old_string": args.text("old_string", "oldString"), "new_string": args.text("new_string", "newString")})
	case t.kind == sdk.ToolKindEdit && path != "" && args.text("content") != "":
		return as("Write", arguments{"path": path})
	case t.kind == sdk.ToolKindRead && path != "":
		return as("Read", arguments{"path": path})
	case t.kind == sdk.ToolKindDelete && path != "":
		return as("Delete", arguments{"path": path})
	case t.kind == sdk.ToolKindSearch && args.text("pattern") != "":
		if clue := strings.ToLower(cmp.Or(t.name, t.title)); strings.HasPrefix(clue, "glob") || strings.HasPrefix(clue, "find") {
			return "Glob", args
		}
		return "Grep", args
	}
	if _, taken := args["description"]; !taken && t.title != "" {
		args["description"] = t.title
	}
	return t.genericName(), args
}

// genericName falls back on the title and not on one name for all, because
// approving a name for the conversation approves every call that has it.
func (t *tool) genericName() string {
	byKind := map[sdk.ToolKind]string{sdk.ToolKindSearch: "Search", sdk.ToolKindFetch: "Fetch", sdk.ToolKindMove: "Move", sdk.ToolKindThink: "Think"}
	return cmp.Or(t.name, byKind[t.kind], t.title, "Tool "+t.id)
}

// approvalSummary is what the user reads before they decide.
func (t *tool) approvalSummary() string {
	name, args := t.classify()
	if command, ok := args["command"].(string); ok && name == "Bash" {
		return command
	}
	if len(t.diffs) > 0 {
		return diffText(t.diffs)
	}
	return cmp.Or(strings.TrimSpace(t.title+"\n"+cmp.Or(string(t.input), t.contentText())), name)
}

func (t *tool) result() transcript.Result {
	text := t.contentText()
	if text == "" && json.Unmarshal(t.output, &text) != nil {
		text = string(t.output)
	}
	return transcript.Result{CallID: t.id, Text: cmp.Or(text, diffText(t.diffs)), IsError: t.status == sdk.ToolCallStatusFailed}
}

func (t *tool) contentText() string {
	var texts []string
	for _, content := range t.content {
		if content.Content != nil {
			texts = append(texts, blockText(content.Content.Content))
		}
	}
	return strings.Join(texts, "\n")
}

// diffText shows each file's lines from its first change to its last. Engines
// send whole files, most of which a reader does not need.
func diffText(diffs []sdk.ToolCallContentDiff) string {
	var out []string
	for _, diff := range diffs {
		before, after := splitLines(valueOf(diff.OldText)), splitLines(diff.NewText)
		for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
			before, after = before[1:], after[1:]
		}
		for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
			before, after = before[:len(before)-1], after[:len(after)-1]
		}
		out = append(out, diff.Path)
		for _, line := range before {
			out = append(out, "-"+line)
		}
		for _, line := range after {
			out = append(out, "+"+line)
		}
	}
	return strings.Join(out, "\n")
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
