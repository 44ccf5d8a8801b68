// Package questions holds what an engine can ask its user, and the rules for the answers.
package questions

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/refusal"
)

// Tool is the name of the call that carries questions.
const Tool = "AskUserQuestion"

const (
	maxQuestions   = 32
	maxOptions     = 256
	maxAskedBytes  = 256 << 10
	maxAnswerRunes = 2000
)

// Question has the protocol's JSON form. The members after options are Patchbay's own.
type Question struct {
	ID      string   `json:"id"`
	Header  string   `json:"header,omitempty"`
	Prompt  string   `json:"prompt"`
	Options []Option `json:"options"`
	// Closed takes no answer in the user's own words.
	Closed   bool `json:"closed,omitempty"`
	Multiple bool `json:"multiple,omitempty"`
	Optional bool `json:"optional,omitempty"`
	// Format is "number" or "integer" if the answer must be one.
	Format string `json:"format,omitempty"`
}

// Option is one answer to choose. Labels differ within a question.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
	Recommended bool   `json:"recommended,omitempty"`
}

// Answer is an option's label or, with Custom, the user's own words.
type Answer struct {
	QuestionID string `json:"questionId"`
	Prompt     string `json:"prompt"`
	Label      string `json:"selectedLabel"`
	Custom     bool   `json:"custom,omitempty"`
}

// Form is the questions of one call.
type Form []Question

// Check says why a form cannot be put to a user.
func (f Form) Check() error {
	crowded := slices.ContainsFunc(f, func(q Question) bool { return len(q.Options) > maxOptions })
	if len(f) == 0 || len(f) > maxQuestions || crowded || len(f.Arguments()) > maxAskedBytes {
		return fmt.Errorf("a form needs 1 to %d fields of up to %d options each, in %d KiB", maxQuestions, maxOptions, maxAskedBytes>>10)
	}
	return nil
}

// Arguments are those of the call.
func (f Form) Arguments() json.RawMessage { return encode(map[string]Form{"questions": f}) }

// Read returns the answers in a request, in the form's order, or a refusal that says what is missing or wrong.
func (f Form) Read(answersJSON string) (answers []Answer, err error) {
	var given []Answer
	if json.Unmarshal([]byte(answersJSON), &given) != nil || given == nil {
		return nil, refusal.New(refusal.BadPayload, "the answers must be a JSON array of questionId and selectedLabel")
	}
	for _, q := range f {
		first := len(answers)
		for _, a := range given {
			if a.QuestionID != q.ID {
				continue
			}
			if a.Prompt = q.Prompt; a.Custom {
				a.Label = strings.TrimSpace(a.Label)
			}
			if err := q.admit(a, answers[first:]); err != nil {
				return nil, err
			}
			answers = append(answers, a)
		}
		if len(answers) == first && !q.Optional {
			return nil, q.refuse("needs an answer")
		}
	}
	if len(answers) != len(given) {
		return nil, refusal.New(refusal.BadPayload, "an answer names a question that was not asked")
	}
	return answers, nil
}

func (q Question) admit(a Answer, earlier []Answer) error {
	switch {
	case len(earlier) > 0 && !q.Multiple, slices.Contains(earlier, a):
		return q.refuse("was answered twice")
	case a.Custom && q.Closed, !a.Custom && !slices.ContainsFunc(q.Options, func(o Option) bool { return o.Label == a.Label }):
		return q.refuse("takes one of its options")
	case a.Custom && (a.Label == "" || utf8.RuneCountInString(a.Label) > maxAnswerRunes):
		return q.refuse(fmt.Sprintf("takes 1 to %d characters", maxAnswerRunes))
	case q.Format == "number" && json.Unmarshal([]byte(a.Label), new(float64)) != nil, q.Format == "number" && a.Label == "null":
		return q.refuse("takes a number, such as 2.5")
	}
	if _, err := strconv.ParseInt(a.Label, 10, 64); q.Format == "integer" && err != nil {
		return q.refuse("takes a whole number")
	}
	return nil
}

func (q Question) refuse(why string) error {
	return refusal.New(refusal.BadPayload, "%.80q %s.", q.Prompt, why)
}

// Result is the text and the details of the call's result.
func (f Form) Result(answers []Answer, cancelled bool) (text string, details json.RawMessage) {
	lines := make([]string, len(answers))
	for i, a := range answers {
		lines[i] = a.Prompt + "\n→ " + a.Label
	}
	if cancelled {
		lines = []string{"The run ended before this was answered."}
	}
	return strings.Join(lines, "\n\n"), encode(struct {
		Kind      string   `json:"kind"`
		Questions Form     `json:"questions"`
		Answers   []Answer `json:"answers"`
		Cancelled bool     `json:"cancelled,omitempty"`
	}{"ask_user_question", f, append([]Answer{}, answers...), cancelled})
}

func encode(value any) []byte {
	encoded, _ := json.Marshal(value) // only this package's own values get here
	return encoded
}
