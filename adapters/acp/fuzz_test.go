package acp

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// heardEvents folds an engine's events as a run does.
type heardEvents struct {
	ports.Audience
	*transcript.Transcript
}

func (h heardEvents) Hear(event transcript.Event) { h.Apply(event) }

func FuzzWhateverAnEngineWritesMakesAProjection(f *testing.F) {
	const update = `{"method":"session/update","params":{"update":{"sessionUpdate":`
	f.Add("banner\n" + update + `"agent_message_chunk","content":{"type":"text","text":"hi"}}}}` + "\n" + `{"id":1}`)
	f.Add(update + `"tool_call","toolCallId":"1","title":"t","kind":"execute","status":"completed","rawInput":{"command":["sh","-c","ls"]},` +
		`"content":[{"type":"diff","path":"a","oldText":"a","newText":"b"}]}}}`)
	f.Fuzz(func(t *testing.T, output string) {
		heard := heardEvents{Transcript: transcript.New(transcript.Turn{})}
		turn := newTurn(t.Context(), heard)
		defer turn.close()
		passed, _ := io.ReadAll(newLines(strings.NewReader(output), turn.update))
		for line := range bytes.Lines(passed) {
			if !json.Valid(line) {
				t.Errorf("passed on %q", line)
			}
		}
		if got := heard.Projection(); !json.Valid(got) || !utf8.Valid(got) {
			t.Errorf("got %q", got)
		}
	})
}
