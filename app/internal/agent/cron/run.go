package cron

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/app/internal/agent/documents"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/schedule"
	"github.com/patchbay/patchbay/domain/transcript"
)

var errStopped = errors.New("the run was stopped")

// start needs the lock.
func (s *Service) start(ctx context.Context, task schedule.Task, running *sync.WaitGroup) {
	state := s.states[task.ID]
	working, stop := context.WithCancelCause(ctx)
	state.stop = stop
	result := schedule.Result{ID: uuid.NewString(), TaskID: task.ID, StartedMs: time.Now().UnixMilli()}
	s.record(ctx, result)
	s.changed()
	report := func(result schedule.Result) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if result.FinishedMs != 0 {
			state.stop = nil
		}
		if s.states[task.ID] != nil { // else the task was deleted meanwhile
			s.record(context.WithoutCancel(ctx), result)
			s.changed()
		}
	}
	running.Go(func() {
		defer stop(nil)
		var output string
		var err error
		if task.Type == schedule.Bash {
			output, err = s.runScript(working, task)
		} else {
			output, err = s.runPrompt(working, task, func(conversationID string) {
				result.ConversationID = conversationID
				report(result)
			})
		}
		if errors.Is(err, context.Canceled) {
			err = errInterrupted
		}
		report(result.End(output, err, time.Now()))
	})
}

func (s *Service) runScript(ctx context.Context, task schedule.Task) (string, error) {
	// The gate may have been open when the task was made.
	if err := s.allowScripts(); err != nil {
		return "", err
	}
	workdir, err := s.parts.Workspace.Workdir(task.Workdir)
	if err != nil {
		return "", err
	}
	late := fmt.Errorf("the command was stopped after its limit of %d s", task.TimeoutSeconds)
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(task.TimeoutSeconds)*time.Second, late)
	defer cancel()
	return s.parts.Scripts.Run(ctx, task.Script, workdir, schedule.MaxOutputBytes)
}

func (s *Service) allowScripts() error {
	if err := s.parts.Gates.Require(agents.GateTerminal); err != nil {
		return fmt.Errorf("a task that runs a command needs the agent to be started with --allow terminal: %w", err)
	}
	return nil
}

func (s *Service) runPrompt(ctx context.Context, task schedule.Task, began func(conversationID string)) (string, error) {
	conversationID, wait, err := s.parts.Chat.Ask(ctx, promptqueue.Prompt{Text: task.Prompt, Title: task.Name, Workdir: task.Workdir, Model: modelOf(task)})
	if err != nil {
		return "", err
	}
	began(conversationID)
	outcome, answer := wait()
	switch outcome.State {
	case transcript.Failed:
		err = errors.New(outcome.Message)
	case transcript.Cancelled:
		err = errStopped
	}
	return answer, err
}

func modelOf(task schedule.Task) transcript.Model {
	return transcript.Model{ProviderID: task.Model.ProviderID, Name: task.Model.Name}
}

func resultsName(taskID string) string { return "cron/" + taskID }

// results are a task's, latest first.
func (s *Service) results(ctx context.Context, taskID string) ([]schedule.Result, error) {
	results, err := documents.Load[[]schedule.Result](ctx, s.parts.Store, resultsName(taskID))
	return append([]schedule.Result{}, results...), err
}

// record needs the lock.
func (s *Service) record(ctx context.Context, result schedule.Result) {
	s.states[result.TaskID].last = &result
	results, err := s.results(ctx, result.TaskID)
	if err == nil {
		err = documents.Save(ctx, s.parts.Store, resultsName(result.TaskID), schedule.Record(results, result))
	}
	if err != nil {
		s.parts.Log.Error("cannot store a task's result", "task_id", result.TaskID, "error", err)
	}
}
