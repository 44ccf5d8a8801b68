package openai

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

const (
	maxChunkBytes = 4 << 20
	// A local model may need minutes to load and to read a long prompt.
	maxSilence = 10 * time.Minute
)

var errSilent = fmt.Errorf("the endpoint sent nothing for %.0f minutes", maxSilence.Minutes())

type speech struct {
	Content string `json:"content"`
	// Servers differ in what they call the model's thinking.
	ReasoningContent string `json:"reasoning_content"`
	Reasoning        string `json:"reasoning"`
}

// chunk is a piece of a streamed completion, or a whole one.
type chunk struct {
	Choices []struct {
		Delta        speech `json:"delta"`
		Message      speech `json:"message"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int64 `json:"prompt_tokens"`
		Completion int64 `json:"completion_tokens"`
		Total      int64 `json:"total_tokens"`
	} `json:"usage"`
	Error json.RawMessage `json:"error"`
}

// Answer implements ports.ChatEngine.
func (e *Engine) Answer(ctx context.Context, question ports.Question, audience ports.Audience) (ports.Ending, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
	defer silence.Stop()

	body, err := requestBody(question)
	if err != nil {
		return ports.Ending{}, err
	}
	c := completion{audience: audience, silence: silence}
	response, err := e.call(ctx, question.Provider, http.MethodPost, "chat/completions", body)
	if err == nil {
		defer response.Body.Close()
		err = c.read(response)
	}
	if err != nil {
		return ports.Ending{}, withoutSecrets(cmp.Or(context.Cause(ctx), err), question.Provider)
	}
	return ports.Ending{CutShort: c.finishReason == "length"}, nil
}

type completion struct {
	audience     ports.Audience
	silence      *time.Timer
	finishReason string
}

func (c *completion) read(response *http.Response) error {
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		whole, err := io.ReadAll(io.LimitReader(response.Body, maxChunkBytes))
		if err != nil {
			return fmt.Errorf("the endpoint's answer broke off: %w", err)
		}
		return c.take(whole)
	}
	// A last event is only dispatched by a blank line, which some servers omit.
	stream := io.MultiReader(response.Body, strings.NewReader("\n\n"))
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxChunkBytes}) {
		if errors.Is(err, bufio.ErrTooLong) {
			return fmt.Errorf("a message in the endpoint's answer can have at most %d MiB", maxChunkBytes>>20)
		} else if err != nil {
			return fmt.Errorf("the endpoint's answer broke off: %w", err)
		}
		c.silence.Reset(maxSilence)
		switch data := strings.TrimSpace(event.Data); data {
		case "[DONE]":
			return nil
		case "":
		default:
			if err := c.take([]byte(data)); err != nil {
				return err
			}
		}
	}
	if c.finishReason == "" {
		return errors.New("the endpoint's answer broke off before its end")
	}
	return nil
}

func (c *completion) take(data []byte) error {
	var piece chunk
	if json.Unmarshal(data, &piece) != nil {
		return fmt.Errorf("the endpoint sent something that is not a chat completion of at most %d MiB: check the base URL", maxChunkBytes>>20)
	}
	if text := errorText(piece.Error); text != "" {
		return errors.New(text)
	}
	if len(piece.Choices) > 0 {
		choice := piece.Choices[0]
		said := cmp.Or(choice.Delta, choice.Message)
		if thinking := cmp.Or(said.ReasoningContent, said.Reasoning); thinking != "" {
			c.audience.Hear(transcript.Event{Thinking: thinking})
		}
		if said.Content != "" {
			c.audience.Hear(transcript.Event{Text: said.Content})
		}
		c.finishReason = cmp.Or(choice.FinishReason, c.finishReason)
	}
	if used := piece.Usage; used != nil {
		c.audience.Hear(transcript.Event{Usage: &transcript.Usage{Input: used.Prompt, Output: used.Completion, Total: used.Total}})
	}
	return nil
}
