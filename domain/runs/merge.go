package runs

import (
	"bytes"
	"strconv"
)

// Merged returns the payloads of a replay, with neighbouring pieces of prose that differ in
// nothing but their text joined. A joined one has the seq of its last piece, and a first_seq.
func (up CatchUp) Merged() (payloads [][]byte) {
	for i := 0; i < len(up.Events); {
		first := i
		rest, text, isProse := splitProse(up.Events[i].Payload)
		for i++; isProse && i < len(up.Events) && !up.snapshotEndsAt(up.Events[i-1].Seq); i++ {
			nextRest, nextText, ok := splitProse(up.Events[i].Payload)
			if !ok || !bytes.Equal(rest, nextRest) {
				break
			}
			text = append(text, nextText...)
		}
		if i == first+1 {
			payloads = append(payloads, up.Events[first].Payload)
			continue
		}
		rest = strconv.AppendInt(append(rest, `,"first_seq":`...), up.Events[first].Seq, 10)
		rest = strconv.AppendInt(append(rest, `,"seq":`...), up.Events[i-1].Seq, 10)
		payloads = append(payloads, objectOf(append(append(append(rest, `,"text":"`...), text...), '"')))
	}
	return payloads
}

// A viewer puts the snapshot in its place among the events, so no joined one may span it.
func (up CatchUp) snapshotEndsAt(seq int64) bool {
	return up.Snapshot != nil && up.Snapshot.AsOfSeq == seq
}

// splitProse returns an event's members other than seq and text, and a copy of the text as it stands between its quotes.
func splitProse(payload []byte) (rest, text []byte, isProse bool) {
	var hasText bool
	for m := range objectMembers(payload) {
		switch key := string(m.key); {
		case key == "seq":
			continue
		case key == "text":
			if hasText = m.value[0] == '"'; hasText {
				text = bytes.Clone(m.value[1 : len(m.value)-1])
			}
			continue
		case key == "checkpoint", key == "type" && stringValue(m.value) != "token" && stringValue(m.value) != "thinking":
			return nil, nil, false
		}
		rest = append(append(rest, ','), m.whole...)
	}
	return rest, text, hasText
}
