package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// fail ends the session, and says what went wrong in the engine's own words.
func (s *session) fail(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		s.close(0)
		return context.Cause(ctx)
	}
	gone := s.disconnected() || s.process.stdin.broken.Load()
	s.close(exitGrace)
	said, answered := errors.AsType[*sdk.RequestError](cause)
	lastWords := s.process.lastWords()
	if lastWords != "" {
		lastWords = ":\n" + lastWords
	}
	switch {
	case s.lines.overlong.Load():
		return fmt.Errorf("%s sent a message of over %d MiB", s.name, maxLineBytes>>20)
	case errors.Is(cause, errSlowStart):
		return fmt.Errorf("%s %w%s", s.name, cause, lastWords)
	case answered && said.Code == sdk.NewAuthRequired(nil).Code:
		return fmt.Errorf("%s: %s (if it is signed out, sign in by running it on the agent's machine)", s.name, describe(said))
	case !answered || said.Code == sdk.NewInternalError(nil).Code && gone:
		return fmt.Errorf("%s stopped (%s)%s", s.name, s.process.status, lastWords)
	}
	return fmt.Errorf("%s: %s", s.name, describe(said))
}

// describe adds an error's data, where engines put the real reason.
func describe(failure *sdk.RequestError) string {
	var data struct{ Details, Message, Error string }
	var detail string
	if json.Unmarshal(failure.Data, &detail) != nil && json.Unmarshal(failure.Data, &data) == nil {
		detail = strings.TrimSpace(data.Details + " " + data.Message + " " + data.Error)
	}
	if strings.Contains(failure.Message, detail) {
		return failure.Message
	}
	return failure.Message + ": " + detail
}
