package questions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/questions"
)

func TestAnswersMustFitTheirQuestions(t *testing.T) {
	options := []questions.Option{{Label: "a"}, {Label: "b"}}
	const a, b = `{"questionId":"q","selectedLabel":"a"}`, `{"questionId":"q","selectedLabel":"b"}`
	own := func(text string) string {
		return fmt.Sprintf(`[{"questionId":"q","custom":true,"selectedLabel":%q}]`, text)
	}
	for _, c := range []struct {
		question      questions.Question
		answers, want string
	}{
		{questions.Question{}, "[" + a + "]", "→ a"},
		{questions.Question{}, own(" 都可以\r\n"), "→ 都可以"},
		{questions.Question{}, own(" "), "takes 1 to 2000 characters."},
		{questions.Question{}, own(strings.Repeat("长", 2001)), "takes 1 to 2000 characters."},
		{questions.Question{}, `[{"questionId":"q","selectedLabel":"c"}]`, "takes one of its options."},
		{questions.Question{}, "[" + a + "," + b + "]", "was answered twice."},
		{questions.Question{}, "[" + a + `,{"questionId":"other"}]`, "was not asked"},
		{questions.Question{}, "[]", "needs an answer."},
		{questions.Question{}, "null", "questionId and selectedLabel"},
		{questions.Question{Closed: true}, own("c"), "takes one of its options."},
		{questions.Question{Multiple: true}, "[" + a + "," + b + "]", "→ b"},
		{questions.Question{Multiple: true}, "[" + a + "," + a + "]", "was answered twice."},
		{questions.Question{Format: "number"}, own("2.5"), "→ 2.5"},
		{questions.Question{Format: "number"}, own("null"), "such as 2.5."},
		{questions.Question{Format: "number"}, own("2,5"), "such as 2.5."},
		{questions.Question{Format: "integer"}, own("2.5"), "a whole number."},
	} {
		c.question.ID, c.question.Options = "q", options
		form := questions.Form{c.question, {ID: "extra", Optional: true}}
		answers, err := form.Read(c.answers)
		got, _ := form.Result(answers, false)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%+v with %.80s: got %q, want it to end in %q", c.question, c.answers, got, c.want)
		}
	}
}
