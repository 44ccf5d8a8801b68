package terminal

import (
	"context"
	"time"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/shells"
	"github.com/patchbay/patchbay/ports"
)

const (
	maxFrameBytes = 8 << 10
	// Twice the largest paste that a gateway passes on.
	maxUnreadInputBytes = 2 << 20
)

var errExited = refusal.New(refusal.Conflict, "The terminal's shell has exited.")

type session struct {
	shell ports.Shell
	typed chan struct{} // wakes write

	// Guarded by Service.mu.
	shells.Session
	scrollback shells.Scrollback
	input      []byte
	unread     int    // input, with what is being written
	sent       uint64 // the follower's offset
}

func (s *session) running() bool { return s.FinishedAt.IsZero() }

// run reads a shell's output until it has exited.
func (s *Service) run(each *session) {
	over := make(chan struct{})
	defer close(over)
	s.workers.Go(func() { s.write(each, over) })
	var pace shells.Pace
	buffer := make([]byte, maxFrameBytes)
	for {
		n, err := each.shell.Read(buffer)
		s.mu.Lock()
		each.scrollback.Append(buffer[:n])
		s.mu.Unlock()
		wake(s.output)
		if err != nil {
			break
		}
		time.Sleep(pace.Spend(n, time.Now()))
	}
	code := each.shell.Wait()
	s.mu.Lock()
	if each.running() {
		each.FinishedAt, each.ExitCode = time.Now(), code
		s.announce(shells.Exited, each)
	}
	s.mu.Unlock()
	each.shell.Close()
}

// write has a goroutine of its own, so that a program that takes no input holds up no other session.
func (s *Service) write(each *session, over <-chan struct{}) {
	for {
		select {
		case <-each.typed:
		case <-over:
			return
		}
		s.mu.Lock()
		input := each.input
		each.input = nil
		s.mu.Unlock()
		_, _ = each.shell.Write(input) // it fails only when the shell has gone, which run reports
		s.mu.Lock()
		each.unread -= len(input)
		s.mu.Unlock()
	}
}

func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// Input types into a session. It does not wait for the program to read.
func (s *Service) Input(ref shells.Ref, data []byte) error {
	return s.with(ref, func(found *session) error {
		switch {
		case !found.running():
			return errExited
		case found.unread+len(data) > maxUnreadInputBytes:
			return refusal.New(refusal.Busy, "The program in this terminal has %d MiB of input waiting, so this was dropped.", maxUnreadInputBytes>>20)
		}
		found.input, found.unread = append(found.input, data...), found.unread+len(data)
		wake(found.typed)
		return nil
	})
}

// Resize sets a session's size. The last viewer to ask wins.
func (s *Service) Resize(ref shells.Ref, size shells.Size) error {
	return s.with(ref, func(found *session) error {
		// A resize fails only on a terminal that is closing, whose size no longer matters.
		if size = size.Clamped(); size != found.Size && found.running() && found.shell.Resize(size) == nil {
			found.Size = size
			s.announce(shells.Resized, found)
		}
		return nil
	})
}

// Snapshot returns a session's latest output. Zero bytes means the default.
func (s *Service) Snapshot(ref shells.Ref, maxBytes int) (snapshot shells.Output, err error) {
	err = s.with(ref, func(found *session) error {
		snapshot.Session = found.Session
		snapshot.Start, snapshot.Data = found.scrollback.Last(maxBytes)
		return nil
	})
	return snapshot, err
}

// Connect starts over for a new link. What was written before is for its viewers' snapshots.
func (s *Service) Connect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, each := range s.sessions {
		each.sent = each.scrollback.End()
	}
}

// Next waits for output, and returns a frame's worth from each session that has some.
func (s *Service) Next(ctx context.Context) ([]shells.Output, error) {
	for {
		if output := s.take(); len(output) > 0 {
			return output, nil
		}
		select {
		case <-s.output:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (s *Service) take() (taken []shells.Output) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, each := range s.sessions {
		if each.sent < each.scrollback.End() {
			output := shells.Output{Session: each.Session}
			output.Start, output.Data = each.scrollback.From(each.sent, maxFrameBytes)
			taken, each.sent = append(taken, output), output.End()
		}
	}
	return taken
}
