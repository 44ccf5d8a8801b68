package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/patchbay/patchbay/adapters/adminclient"
	"github.com/patchbay/patchbay/adapters/ws/jsonclient"
)

const (
	maxPromptBytes = 4 << 20
	// windowChars is how much of a long answer the gateway sends at a time.
	windowChars = 500_000
)

// ErrCancelled means that a run was stopped before its end.
var ErrCancelled = errors.New("the run was cancelled")

// AskConfig is one prompt for Ask.
type AskConfig struct {
	GatewayURL, Token, Version string
	// Agent is an id or a name; empty means the gateway's default.
	Agent string
	// Session names a conversation to begin or go on with; empty begins a new one.
	Session string
	// Patience is how long to keep dialling once the link has broken.
	Patience time.Duration
	// JSON prints one object a line in place of the text.
	JSON bool
	// ToTerminal keeps the answer's control characters from steering the terminal.
	ToTerminal bool
}

// ReadPrompt returns the text in r, without a byte order mark, carriage returns or surrounding white space.
func ReadPrompt(r io.Reader) (string, error) {
	text, err := readText(r, maxPromptBytes+1)
	switch {
	case err != nil:
		return "", fmt.Errorf("read the prompt, which must be UTF-8 or have a byte order mark: %w", err)
	case len(text) > maxPromptBytes:
		return "", fmt.Errorf("the prompt is over %d MiB", maxPromptBytes>>20)
	}
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), nil
}

// Ask sends a prompt to an agent, and writes the answer to out as it comes and notices to
// errOut. Ending ctx cancels the run. It returns nil only if the run completed.
func Ask(ctx context.Context, cfg AskConfig, prompt string, out, errOut io.Writer) error {
	url, err := adminclient.BaseURL(cfg.GatewayURL)
	switch prompt = strings.TrimSpace(prompt); {
	case err != nil:
		return fmt.Errorf("--gateway: %w", err)
	case prompt == "":
		return errors.New("the prompt is empty")
	case !utf8.ValidString(prompt):
		return errors.New("the prompt is not UTF-8")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := &answerPrinter{AskConfig: cfg, out: out, errOut: errOut, stop: stop}
	link := jsonclient.Config{URL: url, Token: strings.TrimSpace(cfg.Token), Version: cfg.Version}
	outcome, err := link.Ask(ctx, jsonclient.Question{Prompt: prompt, Agent: cfg.Agent, Session: cfg.Session, Patience: cfg.Patience}, p)
	if err == nil && outcome.Cancelled {
		err = ErrCancelled
	}
	if p.end(outcome, err); p.failure != nil {
		return fmt.Errorf("write the answer: %w", p.failure)
	}
	if refusal, ok := errors.AsType[*jsonclient.Refusal](err); ok {
		return errors.New(harmless(refusal.Message))
	}
	return err
}

// answerPrinter is a jsonclient.Listener that prints each part of an answer once.
type answerPrinter struct {
	AskConfig
	out, errOut io.Writer
	stop        func() // cancels a run whose answer cannot be written
	failure     error

	answer strings.Builder
	window string // the gateway's last text
}

func (p *answerPrinter) Text(soFar string) {
	more, continues := added(p.window, soFar)
	p.window = soFar
	switch {
	case !continues:
		p.answer.Reset()
		p.notice("the agent has revised its answer; it follows in full", nil)
		p.print("\n"+soFar, map[string]any{"type": "replace", "text": soFar})
		p.answer.WriteString(soFar)
	case more != "":
		p.print(more, map[string]any{"type": "delta", "text": more})
		p.answer.WriteString(more)
	}
}

// added is what follows before in after. Once an answer fills the window, after starts somewhere inside before.
func added(before, after string) (more string, continues bool) {
	if more, continues = strings.CutPrefix(after, before); continues || utf8.RuneCountInString(after) < windowChars {
		return more, continues
	}
	const anchorBytes = 64
	for {
		at := strings.Index(before, after[:anchorBytes])
		if at < 0 {
			return "", false
		}
		if more, continues = strings.CutPrefix(after, before[at:]); continues {
			return more, true
		}
		before = before[at+1:]
	}
}

func (p *answerPrinter) Approval(tool, summary string) {
	p.notice(fmt.Sprintf("waiting for approval in the web UI: %s %s", tool, summary), map[string]any{"type": "approval", "tool": tool, "summary": summary})
}

func (p *answerPrinter) Interrupted(cause error) { p.notice("reconnecting: "+cause.Error(), nil) }

func (p *answerPrinter) end(outcome jsonclient.Outcome, err error) {
	line := map[string]any{"type": "end", "status": "ok", "text": p.answer.String(), "sessionKey": outcome.SessionKey, "runId": outcome.RunID}
	switch {
	case errors.Is(err, ErrCancelled):
		line["status"] = "cancelled"
	case err != nil:
		line["status"], line["error"] = "error", err.Error()
	}
	newline := "\n"
	if p.window == "" || strings.HasSuffix(p.window, "\n") {
		newline = ""
	}
	p.print(newline, line)
}

func (p *answerPrinter) notice(text string, line map[string]any) {
	if p.JSON && line != nil {
		p.print("", line)
		return
	}
	if p.ToTerminal && !p.JSON && p.window != "" {
		fmt.Fprintln(p.errOut)
	}
	fmt.Fprintln(p.errOut, "patchbay:", harmless(text))
}

func (p *answerPrinter) print(text string, line map[string]any) {
	switch {
	case p.failure != nil:
	case p.JSON:
		encoder := json.NewEncoder(p.out)
		encoder.SetEscapeHTML(false)
		p.failure = encoder.Encode(line)
	case p.ToTerminal:
		_, p.failure = io.WriteString(p.out, harmless(text))
	default:
		_, p.failure = io.WriteString(p.out, text)
	}
	if p.failure != nil {
		p.stop()
	}
}

// harmless keeps lines and tabs, and drops the other characters that a terminal would obey.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
