package acp

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
)

// The SDK takes lines of up to 10 MiB.
const maxLineBytes = 8 << 20

// lines stands between an engine and the SDK. It handles notifications itself,
// as they are read, and passes on requests and responses. The SDK would queue
// notifications and hang up on a burst; this way a fast engine just waits.
type lines struct {
	scanner  *bufio.Scanner
	onUpdate func(sdk.SessionUpdate)
	unread   []byte
	overlong atomic.Bool
}

func newLines(engine io.Reader, onUpdate func(sdk.SessionUpdate)) *lines {
	scanner := bufio.NewScanner(engine)
	scanner.Buffer(nil, maxLineBytes)
	return &lines{scanner: scanner, onUpdate: onUpdate}
}

func (l *lines) Read(into []byte) (int, error) {
	for len(l.unread) == 0 {
		if !l.scanner.Scan() {
			l.overlong.Store(errors.Is(l.scanner.Err(), bufio.ErrTooLong))
			return 0, io.EOF
		}
		var message struct {
			ID     json.RawMessage `json:"id"`
			Method string          `json:"method"`
			Params struct {
				Update json.RawMessage `json:"update"`
			} `json:"params"`
		}
		// What is not JSON-RPC, such as a banner, is skipped.
		_ = json.Unmarshal(l.scanner.Bytes(), &message)
		var update sdk.SessionUpdate
		switch {
		case message.ID != nil, message.Method == "$/cancel_request":
			l.unread = []byte(l.scanner.Text() + "\n")
		case message.Method == sdk.ClientMethodSessionUpdate && json.Unmarshal(message.Params.Update, &update) == nil:
			l.onUpdate(update)
		}
	}
	n := copy(into, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}
