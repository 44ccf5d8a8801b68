package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// MaxAnswerBytes bounds a turn, so that it always fits in a history reply.
	MaxAnswerBytes = 8 << 20
	// Every version of a call is stored, so repeats need a bound too.
	maxHeardBytes = 8 * MaxAnswerBytes

	maxResultBytes    = 128 << 10
	maxArgumentsBytes = 1 << 20
	maxNameBytes      = 200
	// The protocol allows 2000 characters; this leaves room for Cut's note.
	maxApprovalBytes = 1900
	// Without it, an endless stream of empty calls would never reach the limit.
	eventOverheadBytes = 64
)

// Bounded returns the event as it may be kept: within the size limits, and
// without arguments that pose as the protocol's own markers.
func (e Event) Bounded() Event {
	if e.Call != nil {
		e.Call = &Call{
			ID: e.Call.ID, Name: Cut(e.Call.Name, maxNameBytes),
			Arguments: boundedArguments(e.Call.Arguments), Approval: Cut(e.Call.Approval, maxApprovalBytes), Asking: e.Call.Asking,
		}
	}
	if e.Result != nil {
		e.Result = &Result{CallID: e.Result.CallID, Text: Cut(e.Result.Text, maxResultBytes), IsError: e.Result.IsError, Details: e.Result.Details}
	}
	return e
}

// Budget holds a turn to MaxAnswerBytes. The zero value has nothing spent.
type Budget struct {
	kept, heard int
	calls       map[string]int // the largest version of each
}

// Admit counts an event, and reports whether the turn may still keep it. A
// call counts once, however often it is updated or put to the user.
func (b *Budget) Admit(event Event) bool {
	size := event.size()
	b.heard += size
	if call := event.Call; call != nil {
		if b.calls == nil {
			b.calls = map[string]int{}
		}
		size = max(0, size-b.calls[call.ID])
		b.calls[call.ID] += size
	}
	b.kept += size
	return b.kept <= MaxAnswerBytes && b.heard <= maxHeardBytes
}

func (e Event) size() int {
	switch {
	case e.Call != nil:
		return eventOverheadBytes + len(e.Call.ID) + len(e.Call.Name) + len(e.Call.Arguments) + len(e.Call.Approval)
	case e.Result != nil:
		return eventOverheadBytes + len(e.Result.CallID) + len(e.Result.Text) + len(e.Result.Details)
	case e.Usage != nil:
		return eventOverheadBytes
	}
	return len(e.Text) + len(e.Thinking)
}

func boundedArguments(raw json.RawMessage) json.RawMessage {
	arguments := object{}
	if len(raw) > maxArgumentsBytes {
		arguments["input"] = Cut(string(raw), maxResultBytes)
		return encode(arguments)
	}
	// Raw JSON is passed on as it is, and one stray byte would spoil every history reply.
	for name, value := range fields(bytes.ToValidUTF8(raw, []byte("\uFFFD"))) {
		if !strings.HasPrefix(name, "__") {
			arguments[name] = value
		}
	}
	return encode(arguments)
}

// Cut keeps about limit bytes of text, from its head and tail, and says in
// between how much is missing.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := limit/2, len(text)-limit/2
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", text[:head], tail-head, text[tail:])
}

type object = map[string]any

// fields returns the members of a JSON object, and none for anything else.
func fields(raw json.RawMessage) map[string]json.RawMessage {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(raw, &members)
	return members
}

// encode leaves <, > and & alone: escaping would make code six times as long.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only this package's own values get here
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
