package cron

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/app/internal/agent/documents"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/schedule"
)

// Manage serves a cron_manage.
func (s *Service) Manage(ctx context.Context, action, taskID, argsJSON string) (any, error) {
	var asked struct {
		BaseRevision, Limit  int
		Ops                  []schedule.Op
		Expression, TimeZone string
	}
	if err := documents.Arguments(argsJSON, &asked); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch action {
	case "snapshot":
		return object{"cron": s.snapshot(), "hooks": object{"revision": 0, "hooks": []object{}}}, nil
	case "validate":
		next, err := s.parts.Calendar.Next(asked.Expression, asked.TimeZone, time.Now())
		return object{"valid": true, "nextRunAt": next.UnixMilli()}, err
	case "cron_apply":
		if asked.BaseRevision != s.table.Revision {
			return object{"status": "conflict", "cron": s.snapshot()}, nil
		}
		err := s.apply(ctx, asked.Ops)
		return object{"status": "ok", "cron": s.snapshot()}, err
	case "list_runs", "clear_runs", "run_now":
		task, err := s.table.Find(taskID)
		if err != nil {
			return nil, err
		}
		return s.manageRuns(ctx, action, task, asked.Limit)
	}
	return nil, refusal.New(refusal.Unsupported, "this agent does not support the cron action %.40q", action)
}

func (s *Service) manageRuns(ctx context.Context, action string, task schedule.Task, limit int) (any, error) {
	state := s.states[task.ID]
	if action == "run_now" {
		if state.stop != nil {
			return nil, refusal.New(refusal.Conflict, "The task is still running.")
		}
		if err := s.allowScripts(); err != nil && task.Type == schedule.Bash {
			return nil, err
		}
		state.asked = true
		s.changed()
		return object{"startedAt": time.Now().UnixMilli()}, nil
	}
	results, err := s.results(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	if action == "list_runs" {
		if limit > 0 {
			results = results[:min(limit, len(results))]
		}
		return object{"runs": results}, nil
	}
	state.last = nil
	defer s.changed()
	return object{"clearedCount": len(results)}, s.parts.Store.SaveDocument(ctx, resultsName(task.ID), nil)
}

func (s *Service) apply(ctx context.Context, ops []schedule.Op) error {
	next, err := s.table.Apply(ops, uuid.NewString, s.check)
	if err == nil {
		err = documents.Save(ctx, s.parts.Store, tasksName, next)
	}
	if err != nil {
		return err
	}
	for _, task := range next.Tasks {
		old, missing := s.table.Find(task.ID)
		if missing != nil {
			s.states[task.ID] = &state{}
		}
		if task != old {
			s.states[task.ID].due = s.next(task, time.Now())
		}
	}
	for id, state := range s.states {
		if _, missing := next.Find(id); missing == nil {
			continue
		}
		if delete(s.states, id); state.stop != nil {
			state.stop(errStopped)
		}
		err = errors.Join(err, s.parts.Store.SaveDocument(ctx, resultsName(id), nil))
	}
	s.table = next
	s.changed()
	return err
}

// check refuses now what would otherwise fail when nobody is looking.
func (s *Service) check(task schedule.Task) (err error) {
	if task.Type == schedule.Bash {
		err = s.allowScripts()
	} else {
		_, err = s.parts.Providers.Choose(modelOf(task), modelOf(task))
	}
	if err == nil {
		_, err = s.parts.Calendar.Next(task.Cron, task.TimeZone, time.Now())
	}
	if err == nil {
		_, err = s.parts.Workspace.Workdir(task.Workdir)
	}
	return err
}
