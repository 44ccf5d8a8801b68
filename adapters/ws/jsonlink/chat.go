package jsonlink

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
)

const (
	defaultHistory = 200
	maxHistory     = 1000
)

var errTooManyAwaited = fmt.Errorf("a link can wait for at most %d runs", maxAwaited)

// defaults says that the gateway knows of no default model.
var defaults = object{"modelProvider": nil, "model": nil, "contextTokens": nil}

type sessionParams struct {
	SessionKey string `json:"sessionKey"`
	AgentID    string `json:"agentId"`
}

func (p sessionParams) address() sessions.Address {
	return sessions.Address{Key: p.SessionKey, AgentID: p.AgentID}
}

type sendParams struct {
	sessionParams
	Message        string            `json:"message"`
	IdempotencyKey string            `json:"idempotencyKey"`
	Thinking       string            `json:"thinking"`
	Attachments    []json.RawMessage `json:"attachments"`
	SessionEffects string            `json:"sessionEffects"`
}

// send calls failed, and neither of the others, if the prompt was not taken.
func (c call) send(p sendParams, accepted func(runID string, r routing.Receipt), ended func(routing.Result), failed func()) (err error) {
	effects, runID := strings.ToLower(strings.TrimSpace(p.SessionEffects)), strings.TrimSpace(p.IdempotencyKey)
	switch err = c.require("sessionKey", p.SessionKey, "message", p.Message, "idempotencyKey", runID); {
	case err != nil:
	case len(runID) > runs.MaxIDBytes:
		err = c.invalid(fmt.Sprintf("idempotencyKey must not exceed %d bytes", runs.MaxIDBytes))
	case len(p.Attachments) > 0:
		err = c.invalid("attachments are not supported on this link")
	case effects != "" && effects != "visible" && effects != "internal":
		err = c.invalid("sessionEffects must be visible or internal")
	default:
		prompt := sessions.Prompt{Address: p.address(), Message: p.Message, IdempotencyKey: runID, Thinking: p.Thinking, Hidden: effects == "internal"}
		err = c.beside(p.SessionKey, func() error {
			err := c.Sessions.Send(c.lasting, c.client, prompt, func(r routing.Receipt) { accepted(runID, r) }, ended)
			if err != nil {
				failed()
			}
			return err
		})
	}
	if err != nil {
		failed()
	}
	return err
}

func (c call) runFailed(runID string, result routing.Result) {
	c.line.respond(c.ID, object{"runId": runID, "status": "error", "summary": result.Error}, &problem{Code: codeUnavailable, Message: result.Error})
}

func (c call) chatSend(p sendParams) error {
	return c.send(p, func(runID string, r routing.Receipt) {
		switch {
		case !r.Repeated:
			c.answer(object{"runId": runID, "status": "started"})
		case r.Result == nil:
			c.answer(object{"runId": runID, "status": "in_flight"})
		case r.Result.Status == sessions.Done:
			c.answer(object{"runId": runID, "status": "ok"})
		case r.Result.Status == sessions.Killed:
			c.answer(object{"runId": runID, "status": "ok", "aborted": true})
		default:
			c.runFailed(runID, *r.Result)
		}
	}, nil, func() {})
}

// agent answers twice: when the prompt is stored, and after the run's last event.
func (c call) agent(p sendParams) error {
	if !c.awaited.take() {
		return errTooManyAwaited
	}
	free, runID := sync.OnceFunc(c.awaited.free), strings.TrimSpace(p.IdempotencyKey)
	p.SessionKey = cmp.Or(strings.TrimSpace(p.SessionKey), sessions.Main)
	return c.send(p, func(runID string, r routing.Receipt) {
		c.answer(object{"runId": runID, "sessionKey": r.Key.Shown(), "status": "accepted", "acceptedAt": r.AtMilli})
	}, func(result routing.Result) {
		free()
		payloads := []object{}
		if result.Text != "" {
			payloads = append(payloads, object{"text": result.Text})
		}
		switch result.Status {
		case sessions.Done:
			c.answer(object{"runId": runID, "status": "ok", "result": object{"payloads": payloads}})
		case sessions.Killed:
			c.answer(object{"runId": runID, "status": "timeout", "result": object{"payloads": payloads}})
		default:
			c.runFailed(runID, result)
		}
	}, free)
}

func (c call) abort(p struct {
	sessionParams
	RunID string `json:"runId"`
}) error {
	if err := c.require("sessionKey", p.SessionKey); err != nil {
		return err
	}
	return c.beside(p.SessionKey, func() error {
		runIDs, err := c.Sessions.Abort(c.lasting, c.client, p.address(), p.RunID)
		if err == nil {
			c.answer(object{"ok": true, "aborted": len(runIDs) > 0, "runIds": runIDs})
		}
		return err
	})
}

func (c call) history(p struct {
	sessionParams
	Limit int `json:"limit"`
}) error {
	if err := c.require("sessionKey", p.SessionKey); err != nil {
		return err
	}
	if p.Limit < 0 || p.Limit > maxHistory {
		return c.invalid(fmt.Sprintf("limit must be from 1 to %d", maxHistory))
	}
	return c.beside("", func() error {
		return c.Sessions.History(c.ctx, c.client, p.address(), cmp.Or(p.Limit, defaultHistory), func(t routing.Transcript) {
			c.answer(struct {
				Key          string             `json:"sessionKey"`
				Conversation string             `json:"sessionId,omitempty"`
				Messages     []sessions.Message `json:"messages"`
				Row          sessions.Row       `json:"sessionInfo"`
				Defaults     object             `json:"defaults"`
				InFlight     *routing.InFlight  `json:"inFlightRun,omitempty"`
			}{t.Row.Key, t.Row.Conversation, t.Messages, t.Row, defaults, t.InFlight})
		})
	})
}
