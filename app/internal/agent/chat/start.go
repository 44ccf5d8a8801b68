package chat

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/producer"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// start stores a prompt as a turn and sets an engine to it. If the prompt
// comes from a queue, rest is that queue without it.
func (s *Service) start(ctx context.Context, prompt promptqueue.Prompt, rest *promptqueue.Queue) error {
	if len(s.running) >= maxRuns {
		return refusal.New(refusal.Busy, "This agent is already running %d conversations. Send the message again when one has finished.", maxRuns)
	}
	r, err := s.prepare(ctx, prompt)
	if err != nil {
		return err
	}
	change := ports.HistoryChange{Conversation: &r.conversation, Begin: &r.turn, Runs: []history.Run{r.record}, Queue: rest}
	if err := s.commit(ctx, change); err != nil {
		return err
	}
	if rest == nil && prompt.Title == "" { // a gateway waits for these only after a command of its own
		s.parts.Feed.Step(recordOf(prompt, history.Running), producer.Delivered)
		s.parts.Feed.Step(recordOf(prompt, history.Running), producer.Claimed)
	}
	s.parts.Feed.Saved(r.conversation)
	s.parts.Feed.Begin(r.record, r.turn, prompt.Replaces)

	id := r.conversation.ID
	if s.allowed[id] == nil {
		s.allowed[id] = &allowlist{}
	}
	r.approvals.allowed = s.allowed[id]
	s.running[id] = r
	asking, cancel := context.WithCancelCause(ctx)
	r.cancel = cancel
	go func() {
		r.execute(ctx, asking)
		s.ended <- r
	}()
	return nil
}

// prepare settles where and by what a prompt is answered. It changes nothing.
func (s *Service) prepare(ctx context.Context, prompt promptqueue.Prompt) (*run, error) {
	now := time.Now()
	title := prompt.Text
	if title == "" && len(prompt.Files) > 0 {
		title = prompt.Files[0].Name
	}
	conversation := history.Conversation{ID: uuid.NewString(), Title: cmp.Or(prompt.Title, history.FirstTitle(title)), CreatedAt: now}
	if prompt.ConversationID != "" {
		var err error
		if conversation, err = s.parts.Store.Conversation(ctx, prompt.ConversationID); err != nil {
			return nil, err
		}
	}
	choice, err := s.parts.Providers.Choose(prompt.Model, conversation.Model)
	if err != nil {
		return nil, err
	}
	workdir, err := s.parts.Workspace.Workdir(cmp.Or(prompt.Workdir, conversation.Workdir))
	if err != nil {
		return nil, err
	}
	earlier, offset, err := s.parts.Archive.Recall(ctx, conversation.ID, prompt.Replaces)
	if err != nil {
		return nil, err
	}
	if choice.Model.ProviderID != conversation.Model.ProviderID {
		conversation.Mode = ""
	}
	if choice.Provider.Engine == settings.ACP {
		conversation.Mode = cmp.Or(prompt.Mode, conversation.Mode)
	}
	question := ports.Question{
		ConversationID: conversation.ID, Provider: choice.Provider, Model: choice.Model.Name,
		Workdir: workdir, Text: prompt.Text, Files: prompt.Files, Uploads: s.parts.Uploads, Earlier: earlier, Mode: conversation.Mode,
	}
	// A session cannot rewind, nor move to another engine or folder.
	if prompt.Replaces == nil && choice.Model == conversation.Model && workdir == conversation.Workdir {
		question.Session = conversation.Session
	}
	// Until the turn ends well, nobody can say what the session knows.
	conversation.Session = ""
	conversation.Model, conversation.Workdir, conversation.MessageCount, conversation.UpdatedAt = choice.Model, workdir, offset+1, now

	prompt.ConversationID = conversation.ID
	return &run{
		parts: s.parts, engine: choice.Engine, question: question,
		record: recordOf(prompt, history.Running), conversation: conversation,
		turn: transcript.Turn{
			RunID: prompt.RunID, ConversationID: conversation.ID, MessageID: "user-" + uuid.NewString(),
			Offset: offset, Prompt: prompt.Text, Files: prompt.Files, StartedAt: now, Model: choice.Model,
		},
		heard: make(chan transcript.Event, maxUnsavedEvents), retired: make(chan struct{}),
	}, nil
}
