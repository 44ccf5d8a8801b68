package acp

import (
	"context"
	"fmt"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/questions"
	"github.com/patchbay/patchbay/domain/transcript"
)

const maxReplayBytes = 128 << 20

// replay gathers what an engine says while it loads a session. It is the audience of each turn.
type replay struct {
	jobs *jobs

	mu     sync.Mutex // held by update, and so in Hear
	turns  []transcript.Turn
	prompt strings.Builder
	// promptID tells two prompts with no answer between them from two pieces of one.
	promptID  sdk.MessageId
	answering *turn
	budget    transcript.Budget
	size      int
}

// Replay implements ports.Programs.
func (e *Engine) Replay(ctx context.Context, listed engines.Session) ([]transcript.Turn, error) {
	r := &replay{}
	err := e.visit(ctx, place{listed.ProviderID, listed.Workdir}, func(ctx context.Context, s *session) error {
		r.jobs = s.jobs
		s.replay.Store(r)
		return s.load(ctx, sdk.SessionId(listed.ID), listed.Workdir)
	})
	// A process that waits with this session does not know what was added elsewhere.
	e.evict(func(p *parked) bool { return string(p.session.id) == listed.ID })
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.endTurn(); err == nil && r.size > maxReplayBytes {
		err = fmt.Errorf("the session is over %d MiB, which is more than the agent takes in", maxReplayBytes>>20)
	}
	return r.turns, err
}

func (r *replay) update(update sdk.SessionUpdate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch chunk := update.UserMessageChunk; {
	case r.size > maxReplayBytes:
	case chunk != nil:
		if id := valueOf(chunk.MessageId); r.answering != nil || id != r.promptID {
			r.endTurn()
			r.promptID = id
		}
		n, _ := r.prompt.WriteString(blockText(chunk.Content))
		r.size += n
	case update.AgentMessageChunk != nil, update.AgentThoughtChunk != nil, update.ToolCall != nil, update.ToolCallUpdate != nil, update.Plan != nil:
		r.answer().update(update)
	}
}

func (r *replay) answer() *turn {
	if r.answering == nil {
		r.turns = append(r.turns, transcript.Turn{Prompt: transcript.Cut(strings.TrimSpace(r.prompt.String()), maxLineBytes/8)})
		r.answering, r.budget = newTurn(context.Background(), r), transcript.Budget{}
		r.answering.jobs = r.jobs
	}
	return r.answering
}

func (r *replay) endTurn() {
	if r.answering != nil || r.prompt.Len() > 0 {
		r.answer().close()
		last := &r.turns[len(r.turns)-1]
		last.Events = transcript.Merge(last.Events)
	}
	r.answering = nil
	r.prompt.Reset()
}

// Hear implements ports.Audience.
func (r *replay) Hear(event transcript.Event) {
	last := &r.turns[len(r.turns)-1]
	if event = event.Bounded(); r.budget.Admit(event) {
		last.Events = append(last.Events, event)
		r.size += len(event.Text) + len(event.Thinking) + len(valueOf(event.Call).Arguments) + len(valueOf(event.Result).Text)
	} else {
		last.Outcome.CutShort = true
	}
}

// Approve implements ports.Audience. Nothing runs in a replay.
func (*replay) Approve(context.Context, transcript.Call) bool { return false }

// Ask implements ports.Audience. Nobody answers in a replay.
func (*replay) Ask(context.Context, questions.Form) ([]questions.Answer, bool) { return nil, false }
