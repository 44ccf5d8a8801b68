package routing

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/patchbay/patchbay/domain/sessions"
)

// Position is an event's place in its conversation's window.
type Position struct {
	Epoch, Conversation string
	Seq                 int64
}

// Cursor is how far a client has got in a conversation. One event can make several
// frames, so it also counts steps: the frames that are not text, whoever gets them.
// Text needs no count, since a client that resumes is sent all of it again.
// The zero value is the start of any conversation.
type Cursor struct {
	// window tells conversations and epochs apart.
	window    string
	seq, step int64
}

// lastStep is above the steps of any event.
const lastStep = 99

func windowOf(epoch, conversation string) string {
	sum := sha256.Sum256([]byte(epoch + "\x00" + conversation))
	return hex.EncodeToString(sum[:6])
}

func (c Cursor) String() string {
	if c.window == "" {
		return "0"
	}
	return fmt.Sprintf("%s.%d.%d", c.window, c.seq, c.step)
}

// ParseCursor reads what String wrote.
func ParseCursor(text string) (c Cursor, err error) {
	text = strings.TrimSpace(text)
	if parts := strings.Split(text, "."); len(parts) == 3 {
		c.window = parts[0]
		c.seq, _ = strconv.ParseInt(parts[1], 10, 64)
		c.step, _ = strconv.ParseInt(parts[2], 10, 64)
	}
	if c.String() != text {
		return c, sessions.Invalid(`cursor must be one that the gateway gave, or "0"`)
	}
	return c, nil
}

func (c Cursor) after(other Cursor) bool {
	return cmp.Or(cmp.Compare(c.seq, other.seq), cmp.Compare(c.step, other.step)) > 0
}

// place is the newest cursor of a conversation, which its live runs share.
type place struct {
	Cursor
	epoch, conversation string
}

// advance moves a run's conversation to an event. An event without a position leaves the run without a cursor.
func (d *Dispatcher) advance(r *run, to Position) {
	if to.Seq == 0 {
		r.place = nil
		return
	}
	if r.place == nil || r.place.epoch != to.Epoch {
		if r.place = d.placeOf(r.key, to.Epoch, to.Conversation); r.place == nil {
			r.place = &place{Cursor{window: windowOf(to.Epoch, to.Conversation)}, to.Epoch, to.Conversation}
		}
	}
	r.place.seq, r.place.step = to.Seq, 0
	d.reach(r.place.Cursor)
}

func (d *Dispatcher) placeOf(key sessions.Key, epoch, conversation string) *place {
	for _, r := range d.runs {
		if p := r.place; p != nil && r.Agent == key.Agent && p.conversation == conversation && p.epoch == epoch {
			return p
		}
	}
	return nil
}

// step comes before each frame of a run that is not text.
func (d *Dispatcher) step(r *run) {
	if r.place != nil {
		r.place.step++
		d.reach(r.place.Cursor)
	}
}

func (r *run) cursor() string {
	if r.place == nil {
		return ""
	}
	return r.place.String()
}
