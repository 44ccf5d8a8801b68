package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// Clients take the start of these texts to mean that the same request may be tried again.
var (
	errNoLease   = fmt.Errorf("%w", agents.ErrOffline)
	errMoved     = fmt.Errorf("%w: the agent's conversations are between nodes; try again", chat.ErrJournal)
	errLineDown  = fmt.Errorf("%w: the node that has this agent cannot be reached; try again", chat.ErrJournal)
	errOutOfStep = fmt.Errorf("%w: this node is catching up with the agent's; try again", chat.ErrJournal)
)

var closeMoved = ports.CloseReason{Code: ports.CloseResend.Code, Text: "another node has this agent; dial again"}

// passing reports whether an error comes of a change in the cluster that will soon be over.
func passing(err error) bool {
	return errors.Is(err, errMoved) || errors.Is(err, errLineDown) || errors.Is(err, errOutOfStep) || errors.Is(err, ports.ErrFenced)
}

// asOffline is for requests that need the agent itself, to which a node that is away is an agent that is away.
func asOffline(err error) error {
	switch {
	case errors.Is(err, errLineDown):
		return agents.ErrLeft
	case passing(err):
		return agents.ErrOffline
	}
	return err
}

// kinds names the errors that callers tell apart.
var kinds = map[string]error{
	"moved": errMoved, "fenced": ports.ErrFenced, "journal": chat.ErrJournal,
	"canceled": context.Canceled, "deadline": context.DeadlineExceeded,
	"offline": agents.ErrOffline, "left": agents.ErrLeft, "timeout": agents.ErrTimeout, "backlog": agents.ErrBacklog,
	"tunnel missing": tunnels.ErrNotFound, "tunnel busy": tunnels.ErrBusy, "tunnel closed": tunnels.ErrClosed,
	"tunnel backlog": tunnels.ErrBacklog, "tunnel shutdown": tunnels.ErrShutdown,
}

// fault is an error from another node.
type fault struct {
	Text  string
	Kinds []string
}

func faultOf(err error) *fault {
	if err == nil {
		return nil
	}
	f := &fault{Text: err.Error()}
	for name, kind := range kinds {
		if errors.Is(err, kind) {
			f.Kinds = append(f.Kinds, name)
		}
	}
	return f
}

func (f *fault) Error() string { return f.Text }

func (f *fault) Is(target error) bool {
	return slices.ContainsFunc(f.Kinds, func(name string) bool { return kinds[name] == target })
}
