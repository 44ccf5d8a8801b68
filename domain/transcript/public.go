package transcript

import (
	"slices"
	"strconv"
	"strings"
)

// PlanTool names the call that carries an engine's plan, as {entries:[{content,status}]}.
const PlanTool = "Plan"

// Any other name may be a title that an engine made from the call's arguments.
var plainToolNames = strings.Fields("Bash Read Write Edit Patch Delete Move Glob Grep Search Fetch Think " + PlanTool)

// Public folds a turn for strangers: without the place of its attachments and,
// with redact, without anything that went into a tool or came out of one.
func Public(turn Turn, redact bool) *Transcript {
	turn.Files = slices.Clone(turn.Files)
	for i, file := range turn.Files {
		turn.Files[i].Path = file.Name
	}
	t := New(turn)
	if t.redacted = redact; !redact {
		return t
	}
	// An engine's last words often quote a command.
	t.turn.Outcome.Message = "The run failed."
	ids := map[string]string{}
	for i, p := range t.parts {
		if p.kind == callPart {
			ids[p.call.ID] = "call-" + strconv.Itoa(i)
		} else if p.kind != resultPart {
			continue
		}
		if p.call = (Call{ID: ids[p.call.ID], Name: p.call.Name}); !slices.Contains(plainToolNames, p.call.Name) {
			p.call.Name = "Tool"
		}
		if p.result != nil {
			p.result = &Result{CallID: p.call.ID, Text: "The content of this tool call is not shared.", IsError: p.result.IsError}
		}
	}
	return t
}
