package routing

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/domain/subscriptions"
)

// Config is what an operator can set, and where a dispatcher reports.
type Config struct {
	// Throttle is the least time between deltas of one text.
	Throttle time.Duration
	// ErrorGrace is how long an error that may be disproved waits to end its run.
	ErrorGrace time.Duration
	// MaxUnsentBytes is what may wait for a client before it counts as slow.
	MaxUnsentBytes int

	// Dropped is called for each frame that a slow client is spared.
	Dropped func()
	// Post sends to a peer gateway.
	Post func(peer string, p Post)
}

// Storage answers a dispatcher's questions. None is asked for each token or tool event.
type Storage interface {
	// SessionOf returns the name of a run's session, or "". conversation may be empty.
	SessionOf(run Run, conversation string) string
	// Parent returns the key of the session that spawned this one, or "".
	Parent(key sessions.Key) (string, error)
	Describe(key sessions.Key, conversation string) sessions.Row
	DefaultAgent() agents.ID
}

// Dispatcher routes the events of runs to clients, nodes and peers.
type Dispatcher struct {
	config   Config
	storage  Storage
	lineages *lineages
	runs     map[Run]*run
	wakeAt   time.Time

	clients   map[*Client]struct{}
	watchers  map[*Client]struct{} // of all sessions' events
	followers subscriptions.Index[*Client, sessions.Key]
	tools     toolRecipients
	nodes     nodes
	peers     map[string]struct{}
	declared  []sessions.Key // to peers

	replay *replay // set in a dispatcher that only retells the past
}

// run is the state of a run that has not ended.
type run struct {
	Run
	link         Link
	key          sessions.Key // its Name is empty if the run has no session
	conversation string
	looked       bool // Storage has been asked for its session
	isDefault    bool // known only for a global session
	row          *sessions.Row
	place        *place
	// peer is the gateway that owns the run, if that is another; parent is what it said of the lineage.
	peer, parent string

	seq         int64
	generation  int64
	interrupted int64 // the generation that a restart found open
	startedAt   int64
	prompted    bool
	calls       map[string]struct{} // the ids of its tool calls that have no result yet
	// A stray run exists for one event that came after its end. A muted one came back after clients were told that it failed.
	stray, muted bool
	ended        bool // its chat terminal has gone out
	failure      *failure

	answer, assistant, thinking text
	owed                        map[*Client][]*text

	timing  *Timing
	waiters []waiter
}

// New returns a dispatcher without clients or runs.
func New(config Config, storage Storage) *Dispatcher {
	return &Dispatcher{
		config: config, storage: storage, lineages: newLineages(), runs: map[Run]*run{},
		clients: map[*Client]struct{}{}, watchers: map[*Client]struct{}{}, peers: map[string]struct{}{},
		tools: toolRecipients{expires: map[Run]time.Time{}}, nodes: nodes{current: map[nodeID]*Client{}},
	}
}

func newRun(id Run) *run {
	return &run{
		Run: id, key: sessions.Key{Agent: id.Agent}, calls: map[string]struct{}{},
		assistant: text{stream: StreamAssistant}, thinking: text{stream: StreamThinking},
	}
}

// Dispatch routes one event of a run of this gateway.
func (d *Dispatcher) Dispatch(e Event, now time.Time) { d.dispatch(e, "", now) }

func (d *Dispatcher) dispatch(e Event, peer string, now time.Time) {
	r := d.runs[e.Run]
	if r == nil {
		r = newRun(e.Run)
		if r.stray = e.Stream != StreamLifecycle && e.Stream != StreamPrompt && e.Stream != streamUnderWay; !r.stray {
			d.runs[e.Run] = r
		}
	}
	r.peer, r.parent = peer, e.SpawnedBy
	d.locate(r, e)
	d.forward(r, e)
	if e.Stream == StreamLifecycle && d.suppress(r, e) {
		return
	}
	d.count(r, e, now)
	switch e.Stream {
	case StreamLifecycle:
		d.lifecycle(r, e, now)
	case StreamAssistant, StreamThinking:
		d.streamText(r, e, now)
	case StreamContent:
		r.answer.set(e)
		d.pace(r, &r.answer, now)
	case StreamPrompt:
		d.prompt(r, e)
	case streamUnderWay:
		d.takeUp(r, e)
	case StreamTool:
		if !r.muted {
			d.tool(r, e, now)
		}
	default:
		d.flushAgent(r, now)
		d.agentEvent(r, e, e.Data, r.link.Hidden)
	}
}

// locate finds a run's session: by its link, else by the event, else by an earlier one, else by asking once.
func (d *Dispatcher) locate(r *run, e Event) {
	if e.Link != nil {
		r.link = *e.Link
	}
	if e.Conversation != "" && e.Conversation != r.conversation {
		r.conversation, r.looked, r.row = e.Conversation, false, nil
	}
	name := cmp.Or(r.link.Session, strings.TrimSpace(e.Session), r.key.Name)
	if name == "" && !r.looked {
		name, r.looked = d.storage.SessionOf(r.Run, r.conversation), true
	}
	if name != "" && name != r.key.Name {
		r.key = sessions.KeyOf(r.Agent, name)
		r.isDefault = r.key.Name == sessions.Global && d.storage.DefaultAgent() == r.Agent
	}
	d.advance(r, e.Position)
}

// count follows a run's numbering, and reports a jump in it.
func (d *Dispatcher) count(r *run, e Event, now time.Time) {
	if e.Seq == 0 {
		return
	}
	if expected := r.seq + 1; r.seq != 0 && e.Seq != expected && e.Stream != streamUnderWay && !r.link.Hidden {
		d.flushAll(r, now)
		gap := struct {
			Reason   string `json:"reason"`
			Expected int64  `json:"expected"`
			Received int64  `json:"received"`
		}{"seq gap", expected, e.Seq}
		d.publish(r, &output{event: eventAgent, payload: func() any { return d.agentPayload(r, "error", e.Seq, e.AtMilli, gap) }})
	}
	r.seq = e.Seq
}

// publish sends a run's content to those who may see it.
func (d *Dispatcher) publish(r *run, o *output) {
	o.run, o.key = r, r.key
	switch {
	case len(d.clients) == 0, r.muted, o.event == eventChat && (r.key.Name == "" || r.stray):
	case r.link.Hidden:
		d.sendTo(d.followersOf(r.key), o)
	default:
		d.broadcast(o)
		d.sendToNodes(o)
	}
}

// hears reports whether publish would reach c.
func (d *Dispatcher) hears(c *Client, r *run) bool {
	return d.hearsBroadcast(c, eventChat, r.key) && (!r.link.Hidden || d.followers.Has(c, r.key)) && !r.muted
}

func (d *Dispatcher) agentEvent(r *run, e Event, data any, droppable bool) {
	d.step(r)
	d.publish(r, &output{event: eventAgent, droppable: droppable, payload: func() any { return d.agentPayload(r, e.Stream, e.Seq, e.AtMilli, data) }})
}

// WakeAt is when Tick is next due; zero means never.
func (d *Dispatcher) WakeAt() time.Time { return d.wakeAt }

func (d *Dispatcher) wake(at time.Time) {
	if d.wakeAt.IsZero() || at.Before(d.wakeAt) {
		d.wakeAt = at
	}
}

// Tick runs the timers that are due.
func (d *Dispatcher) Tick(now time.Time) {
	if d.wakeAt.IsZero() || now.Before(d.wakeAt) {
		return
	}
	d.wakeAt = time.Time{}
	var failed []*run
	for _, r := range d.runs {
		for _, t := range r.texts() {
			d.pace(r, t, now)
		}
		d.retryRepairs(r, now)
		if r.failure != nil && now.Before(r.failure.at) {
			d.wake(r.failure.at)
		} else if r.failure != nil {
			failed = append(failed, r)
		}
	}
	// A replay must meet them in the same order.
	slices.SortFunc(failed, func(a, b *run) int { return cmp.Or(a.failure.at.Compare(b.failure.at), cmp.Compare(a.ID, b.ID)) })
	for _, r := range failed {
		d.fail(r, now)
	}
	d.expireRecipients(now)
}

// without yields the clients that are not in a set.
func without(clients iter.Seq[*Client], set map[*Client]struct{}) iter.Seq[*Client] {
	return func(yield func(*Client) bool) {
		for c := range clients {
			if _, skip := set[c]; !skip && !yield(c) {
				return
			}
		}
	}
}
