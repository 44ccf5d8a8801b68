package acp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/domain/questions"
)

// elicitation is an engine's request for a form. The SDK's type would lose the order of its fields.
type elicitation struct {
	Mode, Message   string
	RequestedSchema struct {
		Properties json.RawMessage
		Required   []string
	}
}

type choices struct {
	Enum         []string
	OneOf, AnyOf []choice
}

type choice struct{ Const, Title, Description string }

type field struct {
	choices
	Type, Title, Description string
	Default                  any
	Items                    choices

	values map[string]any // by an option's label
}

func (s *session) elicit(ctx context.Context, params json.RawMessage) (any, *sdk.RequestError) {
	var request elicitation
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	form, fields, err := request.form()
	if err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	var answers []questions.Answer
	var answered bool
	if t := s.turn.Load(); t != nil {
		answers, answered = t.ask(ctx, form)
	}
	switch {
	case !answered:
		return map[string]any{"action": "cancel"}, nil
	case len(fields) == 0 && answers[0].Label != yes:
		return map[string]any{"action": "decline"}, nil
	}
	return map[string]any{"action": "accept", "content": content(fields, answers)}, nil
}

// ask puts a form to the user. ctx ends if the engine withdraws it.
func (t *turn) ask(ctx context.Context, form questions.Form) ([]questions.Answer, bool) {
	t.mu.Lock()
	if t.closed {
		t.mu.Unlock()
		return nil, false
	}
	t.asking.Add(1)
	defer t.asking.Done()
	t.mu.Unlock()

	waiting, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	return t.audience.Ask(waiting, form)
}

const yes, no = "Yes", "No"

func (e elicitation) form() (form questions.Form, fields map[string]*field, err error) {
	if e.Mode != "form" {
		return nil, nil, fmt.Errorf("only forms can be shown, not the mode %.40q", e.Mode)
	}
	fields = map[string]*field{}
	properties := json.NewDecoder(bytes.NewReader(e.RequestedSchema.Properties))
	for opener, _ := properties.Token(); opener == json.Delim('{') && properties.More(); {
		key, _ := properties.Token() // the request has been decoded, so this is a string
		name, f := key.(string), new(field)
		if err := properties.Decode(f); err != nil || fields[name] != nil {
			return nil, nil, fmt.Errorf("the field %.40q is malformed or repeated", name)
		}
		q, err := f.question(name)
		if err != nil {
			return nil, nil, err
		}
		q.Optional = !slices.Contains(e.RequestedSchema.Required, name)
		form, fields[name] = append(form, q), f
	}
	switch {
	case len(form) == 0: // it only wants consent
		form = questions.Form{{ID: "consent", Prompt: e.Message, Options: []questions.Option{{Label: yes}, {Label: no}}, Closed: true}}
	case form[0].Prompt != e.Message:
		form[0].Prompt = strings.TrimSpace(e.Message + "\n" + form[0].Prompt)
	}
	return form, fields, form.Check()
}

func (f *field) question(name string) (questions.Question, error) {
	q := questions.Question{ID: name, Prompt: cmp.Or(f.Description, f.Title, name), Options: []questions.Option{}}
	if f.Description != "" {
		q.Header = f.Title
	}
	f.values = map[string]any{}
	offer := func(label, description string, value any) {
		if _, taken := f.values[label]; taken {
			label = fmt.Sprintf("%s (%v)", label, value)
		}
		f.values[label], q.Closed = value, true
		q.Options = append(q.Options, questions.Option{Label: label, Description: description, Recommended: f.Default == value})
	}
	offered := f.choices
	switch f.Type {
	case "string":
	case "array":
		offered, q.Multiple = f.Items, true
	case "number", "integer":
		q.Format = f.Type
		return q, nil
	case "boolean":
		offer(yes, "", true)
		offer(no, "", false)
	default:
		return q, fmt.Errorf("the field %.40q has the type %.40q, which cannot be shown", name, f.Type)
	}
	for _, value := range offered.Enum {
		offer(value, "", value)
	}
	for _, c := range slices.Concat(offered.OneOf, offered.AnyOf) {
		offer(cmp.Or(c.Title, c.Const), c.Description, c.Const)
	}
	return q, nil
}

// content takes answers that the form has admitted.
func content(fields map[string]*field, answers []questions.Answer) map[string]any {
	filled := map[string]any{}
	for _, a := range answers {
		f := fields[a.QuestionID]
		if f == nil {
			continue
		}
		var value any = a.Label
		switch {
		case !a.Custom:
			value = f.values[a.Label]
		case f.Type == "number":
			value = json.Number(a.Label)
		case f.Type == "integer":
			value, _ = strconv.ParseInt(a.Label, 10, 64)
		}
		if earlier, _ := filled[a.QuestionID].([]any); f.Type == "array" {
			value = append(earlier, value)
		}
		filled[a.QuestionID] = value
	}
	return filled
}
