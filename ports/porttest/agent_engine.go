package porttest

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/patchbay/patchbay/domain/questions"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// Actor is a scripted model, which takes its prompt as steps separated by ";":
//
//	say TEXT, think TEXT  one piece of text, or of thinking
//	count N               the pieces "1 ", "2 " … "N "
//	recall                says Memory
//	hang                  waits to be cancelled
//	fail MESSAGE          fails the turn
type Actor struct {
	Say, Think func(text string)
	// Memory is what the model was told of earlier turns.
	Memory string
	// Other, if set, plays any other step.
	Other func(verb, argument string) error
}

// Play acts out a script.
func (a Actor) Play(ctx context.Context, script string) (err error) {
	for step := range strings.SplitSeq(script, ";") {
		switch verb, argument, _ := strings.Cut(strings.TrimSpace(step), " "); verb {
		case "say":
			a.Say(argument)
		case "think":
			a.Think(argument)
		case "count":
			n, _ := strconv.Atoi(argument)
			for i := 1; i <= n; i++ {
				a.Say(strconv.Itoa(i) + " ")
			}
		case "recall":
			a.Say(a.Memory)
		case "hang":
			<-ctx.Done()
		case "fail":
			err = errors.New(argument)
		default:
			if a.Other != nil {
				err = a.Other(verb, argument)
			}
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// Counted returns what the step "count n" says.
func Counted(n int) string {
	var text strings.Builder
	_ = Actor{Say: func(piece string) { text.WriteString(piece) }}.Play(context.Background(), "count "+strconv.Itoa(n))
	return text.String()
}

// Listener is a ports.Audience that keeps what it hears.
type Listener struct {
	// OnEvent and OnApproval are optional. Without the second, calls are denied.
	OnEvent    func(transcript.Event)
	OnApproval func(context.Context, transcript.Call) bool
	// OnForm is optional too. Without it, forms go unanswered.
	OnForm func(questions.Form) ([]questions.Answer, bool)

	mu     sync.Mutex
	events []transcript.Event
}

// Hear implements ports.Audience.
func (l *Listener) Hear(event transcript.Event) {
	l.mu.Lock()
	l.events = append(l.events, event)
	l.mu.Unlock()
	if l.OnEvent != nil {
		l.OnEvent(event)
	}
}

// Approve implements ports.Audience.
func (l *Listener) Approve(ctx context.Context, call transcript.Call) bool {
	return l.OnApproval != nil && l.OnApproval(ctx, call)
}

// Ask implements ports.Audience.
func (l *Listener) Ask(_ context.Context, form questions.Form) ([]questions.Answer, bool) {
	if l.OnForm == nil {
		return nil, false
	}
	return l.OnForm(form)
}

// Events returns what was heard, with neighbouring text merged.
func (l *Listener) Events() []transcript.Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return transcript.Merge(l.events)
}

// Text returns the answer's text.
func (l *Listener) Text() (text string) {
	for _, event := range l.Events() {
		text += event.Text
	}
	return text
}

// ChatEngine checks an engine whose provider is backed by an Actor.
func ChatEngine(t *testing.T, open func(*testing.T) (ports.ChatEngine, settings.Provider)) {
	engine, provider := open(t)
	question := func(t *testing.T, script string) ports.Question {
		return ports.Question{ConversationID: t.Name(), Provider: provider, Model: provider.Models[0], Workdir: t.TempDir(), Text: script}
	}
	t.Run("streams thinking and a burst of text in order", func(t *testing.T) {
		var heard Listener
		_, err := engine.Answer(t.Context(), question(t, "think hm; count 3000"), &heard)
		must(t, err)
		equal(t, heard.Events()[:2], []transcript.Event{{Thinking: "hm"}, {Text: Counted(3000)}})
	})
	t.Run("fails with the model's own message and keeps what came before", func(t *testing.T) {
		var heard Listener
		_, err := engine.Answer(t.Context(), question(t, "say half; fail out of credit"), &heard)
		if err == nil || !strings.Contains(err.Error(), "out of credit") || heard.Text() != "half" {
			t.Fatalf("got %q and %v, want half an answer and the model's error", heard.Text(), err)
		}
	})
	t.Run("returns when cancelled, and answers again", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		asked := question(t, "say a; hang")
		ending, err := engine.Answer(ctx, asked, &Listener{OnEvent: func(transcript.Event) { cancel() }})
		if err == nil {
			t.Fatal("got no error, want one for a cancelled answer")
		}
		var heard Listener
		asked.Text, asked.Session = "say b", ending.Session
		_, err = engine.Answer(t.Context(), asked, &heard)
		must(t, err)
		equal(t, heard.Text(), "b")
	})
	t.Run("knows the earlier turns when its session is lost", func(t *testing.T) {
		var heard Listener
		asked := question(t, "recall")
		asked.Session, asked.Earlier = "lost", []transcript.Exchange{{Prompt: "my name is Ada", Answer: "hello there"}}
		_, err := engine.Answer(t.Context(), asked, &heard)
		if text := heard.Text(); err != nil || !strings.Contains(text, "my name is Ada") || !strings.Contains(text, "hello there") {
			t.Fatalf("got %q and %v, want both sides of the earlier turn", text, err)
		}
	})
	t.Run("lists its model as JSON", func(t *testing.T) {
		list, err := engine.Models(t.Context(), provider)
		if err != nil || !json.Valid(list) || !strings.Contains(string(list), provider.Models[0]) {
			t.Fatalf("got %s and %v, want a list with %q", list, err, provider.Models[0])
		}
	})
	t.Run("gives installed providers ids that clients cannot define", func(t *testing.T) {
		for _, installed := range engine.Installed() {
			equal(t, strings.HasPrefix(installed.ID, settings.InstalledPrefix), true)
		}
	})
}
