package chat

import (
	"context"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/questions"
	"github.com/patchbay/patchbay/domain/transcript"
)

type openForm struct {
	form    questions.Form
	answers chan []questions.Answer
}

// Ask implements ports.Audience.
func (r *run) Ask(ctx context.Context, form questions.Form) (answers []questions.Answer, answered bool) {
	call := transcript.Call{ID: "question-" + uuid.NewString(), Name: questions.Tool, Arguments: form.Arguments(), Asking: true}
	open := &openForm{form, make(chan []questions.Answer, 1)}
	r.approvals.forms.Store(call.ID, open)
	r.Hear(transcript.Event{Call: &call})
	select {
	case answers = <-open.answers:
		answered = true
	case <-ctx.Done():
		r.approvals.forms.Delete(call.ID)
	}
	text, details := form.Result(answers, !answered)
	r.Hear(transcript.Event{Result: &transcript.Result{CallID: call.ID, Text: text, Details: details, IsError: !answered}})
	return answers, answered
}

func (s *Service) answerQuestion(conversationID, callID, answersJSON string) error {
	r := s.running[conversationID]
	if r == nil {
		return errSettled
	}
	entry, ok := r.approvals.forms.Load(callID)
	if !ok {
		return errSettled
	}
	open := entry.(*openForm)
	answers, err := open.form.Read(answersJSON)
	if err != nil {
		return err
	}
	if !r.approvals.forms.CompareAndDelete(callID, open) {
		return errSettled
	}
	open.answers <- answers
	return nil
}
