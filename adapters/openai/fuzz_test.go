package openai

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

type listener struct {
	ports.Audience
	text string
}

func (l *listener) Hear(event transcript.Event) { l.text += event.Text }

func FuzzAStreamEndsWellOnlyIfItSaysSo(f *testing.F) {
	f.Add("data: {\"choices\":[{\"delta\":{\"content\":\"hi\"},\"finish_reason\":\"stop\"}]}\r\n\r\ndata: [DONE]")
	f.Add(`data: {"error":{"message":"no"}}`)
	f.Fuzz(func(t *testing.T, stream string) {
		heard := new(listener)
		c := completion{audience: heard, silence: time.NewTimer(time.Hour)}
		err := c.read(&http.Response{Body: io.NopCloser(strings.NewReader(stream))})
		if err == nil && c.finishReason == "" && !strings.Contains(stream, "[DONE]") || !utf8.ValidString(heard.text) {
			t.Errorf("got %q, %v", heard.text, err)
		}
	})
}
