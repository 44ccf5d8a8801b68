package transcript

// Transcript is a turn folded into parts, in the order in which they arrived.
type Transcript struct {
	turn  Turn // without its events
	parts []*part
	calls map[string]*part
	usage Usage
	// round counts model calls from 1. Engines do not report them, so a new one
	// is taken to begin with whatever follows a tool result.
	round     int
	roundOver bool
	redacted  bool
}

type partKind int

const (
	textPart partKind = iota
	thinkingPart
	callPart
	resultPart
)

type part struct {
	kind   partKind
	round  int
	prose  []byte
	call   Call
	result *Result // on a call part too, once it is answered
}

// New folds what the turn holds so far.
func New(turn Turn) *Transcript {
	events, outcome := turn.Events, turn.Outcome
	turn.Events, turn.Outcome = nil, Outcome{}
	t := &Transcript{turn: turn, calls: map[string]*part{}, round: 1}
	for _, event := range events {
		t.fold(event)
	}
	if outcome.State != "" {
		t.End(outcome)
	}
	return t
}

// Apply adds an event and returns its delta, or nil if viewers need none.
func (t *Transcript) Apply(event Event) []byte {
	changed := t.fold(event)
	if changed == nil {
		return nil
	}
	return t.delta(changed, event.Text+event.Thinking)
}

// End closes the turn and returns its last deltas. Every call that is still
// open gets a result, so that nothing is left spinning or waiting on screen.
func (t *Transcript) End(outcome Outcome) [][]byte {
	var deltas [][]byte
	for _, p := range t.parts {
		if p.kind != callPart || p.result != nil {
			continue
		}
		result := Result{CallID: p.call.ID, Text: "The run ended before this call finished.", IsError: true}
		if p.call.Approval != "" {
			result.Text = "The run ended before this call was approved."
			p.call.Approval = ""
			deltas = append(deltas, t.delta(p, ""))
		} else if outcome.State == Completed && !p.call.Asking {
			result.Text, result.IsError = "The engine reported no result.", false
		}
		deltas = append(deltas, t.Apply(Event{Result: &result}))
	}
	t.turn.Outcome = outcome
	return append(deltas, t.closingDelta())
}

// fold returns the part that the event made or changed, if any.
func (t *Transcript) fold(event Event) *part {
	switch {
	case event.Text != "":
		return t.addProse(textPart, event.Text)
	case event.Thinking != "":
		return t.addProse(thinkingPart, event.Thinking)
	case event.Call != nil:
		return t.upsertCall(*event.Call)
	case event.Result != nil:
		return t.addResult(event.Result)
	case event.Usage != nil:
		t.usage = *event.Usage
	}
	return nil
}

func (t *Transcript) addProse(kind partKind, text string) *part {
	var last *part
	if n := len(t.parts); n > 0 && t.parts[n-1].kind == kind {
		last = t.parts[n-1]
	} else {
		last = t.open(kind)
	}
	last.prose = append(last.prose, text...)
	return last
}

func (t *Transcript) upsertCall(call Call) *part {
	p := t.calls[call.ID]
	if p == nil {
		p = t.open(callPart)
		t.calls[call.ID] = p
	}
	if p.result != nil {
		return nil
	}
	p.call = call
	return p
}

func (t *Transcript) addResult(result *Result) *part {
	asked := t.calls[result.CallID]
	if asked == nil || asked.result != nil {
		return nil
	}
	asked.result, asked.call.Approval, asked.call.Asking = result, "", false
	p := &part{kind: resultPart, round: asked.round, call: asked.call, result: result}
	t.parts = append(t.parts, p)
	t.roundOver = t.roundOver || asked.round == t.round
	return p
}

func (t *Transcript) open(kind partKind) *part {
	if t.roundOver {
		t.round, t.roundOver = t.round+1, false
	}
	p := &part{kind: kind, round: t.round}
	t.parts = append(t.parts, p)
	return p
}

// meta describes a round. Engines count tokens per turn, so the last has them all.
func (t *Transcript) meta(round int) object {
	meta := object{"provider": t.turn.Model.ProviderType, "model": t.turn.Model.Name, "usage": Usage{}, "stopReason": "toolUse"}
	if round < t.round {
		return meta
	}
	meta["usage"] = t.usage
	switch outcome := t.turn.Outcome; {
	case outcome.State == Failed:
		meta["stopReason"] = "error"
	case outcome.State == Cancelled:
		meta["stopReason"] = "aborted"
	case outcome.CutShort:
		meta["stopReason"] = "length"
	case outcome.State == Completed:
		meta["stopReason"] = "stop"
	default:
		delete(meta, "stopReason")
	}
	return meta
}
