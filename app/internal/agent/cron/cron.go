// Package cron runs an agent's scheduled tasks, each at most once at a time,
// and keeps their results. A Service is safe for concurrent use.
package cron

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/patchbay/patchbay/app/internal/agent/chat"
	"github.com/patchbay/patchbay/app/internal/agent/documents"
	"github.com/patchbay/patchbay/app/internal/agent/providers"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/schedule"
	"github.com/patchbay/patchbay/ports"
)

const (
	tasksName = "cron"
	// Timers stand still while a machine sleeps, so the clock is read this often.
	maxNap = 20 * time.Second
)

var errInterrupted = errors.New("the agent stopped during this run")

// Parts is what a Service works with.
type Parts struct {
	Store     ports.SettingsStore
	Calendar  ports.Calendar
	Scripts   ports.Scripts
	Workspace ports.Workspace
	Gates     agents.Gates
	Chat      *chat.Service
	Providers *providers.Service
	Log       *slog.Logger
}

// Service holds the tasks.
type Service struct {
	parts Parts
	wake  chan struct{}

	mu     sync.Mutex // guards the fields below, and puts writes to the store in one order
	table  schedule.Table
	states map[string]*state // by task
}

// state is what is known of a task while the agent runs.
type state struct {
	due time.Time // zero: switched off
	// asked is set from run_now until the run starts.
	asked bool
	// stop is set while it runs.
	stop context.CancelCauseFunc
	last *schedule.Result
}

// Load reads the tasks, and fails the results that an earlier process left open.
func Load(ctx context.Context, parts Parts) (*Service, error) {
	table, err := documents.Load[schedule.Table](ctx, parts.Store, tasksName)
	if err != nil {
		return nil, err
	}
	s := &Service{parts: parts, wake: make(chan struct{}, 1), table: table, states: map[string]*state{}}
	for _, task := range table.Tasks {
		s.states[task.ID] = &state{due: s.next(task, time.Now())}
		results, err := s.results(ctx, task.ID)
		if err != nil {
			return nil, err
		}
		if len(results) > 0 && results[0].FinishedMs == 0 {
			s.record(ctx, results[0].End("", errInterrupted, time.Now()))
		} else if len(results) > 0 {
			s.states[task.ID].last = &results[0]
		}
	}
	s.changed()
	return s, nil
}

// Run starts tasks until ctx ends, and then waits for them. Prompts end only with the chat service.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		select {
		case <-time.After(s.startDue(ctx, &running)):
		case <-s.wake:
		case <-ctx.Done():
			return
		}
	}
}

// startDue returns how long nothing more is due.
func (s *Service) startDue(ctx context.Context, running *sync.WaitGroup) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, nap := time.Now().Round(0), maxNap
	for _, task := range s.table.Tasks {
		state := s.states[task.ID]
		if !state.due.IsZero() && !state.due.After(now) {
			state.asked, state.due = true, s.next(task, now)
		}
		if state.asked && state.stop == nil {
			s.start(ctx, task, running)
		}
		if state.asked = false; !state.due.IsZero() {
			nap = min(nap, state.due.Sub(now))
		}
	}
	return nap
}

func (s *Service) next(task schedule.Task, now time.Time) time.Time {
	if !task.Enabled {
		return time.Time{}
	}
	due, err := s.parts.Calendar.Next(task.Cron, task.TimeZone, now)
	if err != nil {
		s.parts.Log.Error("cannot schedule a task", "task_id", task.ID, "error", err)
	}
	return due
}

// changed tells every client, and has Run look again.
func (s *Service) changed() {
	s.parts.Providers.Report("automationCron", s.snapshot())
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

type object = map[string]any

func (s *Service) snapshot() object {
	type shown struct {
		schedule.Task
		NextMs int64            `json:"nextRunAt,omitempty"`
		Last   *schedule.Result `json:"lastRun,omitempty"`
	}
	tasks := []shown{}
	for _, task := range s.table.Tasks {
		state := s.states[task.ID]
		view := shown{Task: task, NextMs: max(0, state.due.UnixMilli())}
		if state.last != nil {
			view.Last = new(*state.last)
			view.Last.Output, view.Last.Error = "", "" // settings reach tokens that may not read results
		}
		tasks = append(tasks, view)
	}
	return object{"revision": s.table.Revision, "tasks": tasks}
}
