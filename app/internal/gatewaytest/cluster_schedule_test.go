package gatewaytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestViewersEndWithExactlyTheTextWhateverBefallsTheNodes(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed)
			for range 120 {
				w.step()
			}
			w.check()
		})
	}
}

// world is three nodes, and two agents that each stream into a conversation "c".
type world struct {
	*rand.Rand
	t        *testing.T
	nodes    []*gateway
	restores map[*gateway]func()
	speakers []*speaker
	watchers []*watcher
}

type speaker struct {
	*producer
	node *gateway
	// texts has what each run has said; the last is under way.
	texts []string
}

// watcher follows one agent's conversation on one node, on both links.
type watcher struct {
	node    *gateway
	speaker *speaker

	viewer *viewer
	epoch  string
	events [][]byte

	script *script
	frames []jsonFrame
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, nodes: newCluster(t).Nodes(3, eachToken), restores: map[*gateway]func(){}}
	for i, id := range []string{"desk", "laptop"} {
		s := &speaker{producer: w.nodes[i].Agent(id).Run("run 0", "c"), node: w.nodes[i], texts: []string{"."}}
		s.Stored(token("."))
		w.speakers = append(w.speakers, s)
		for _, node := range w.nodes {
			v := &watcher{node: node, speaker: s}
			v.dial()
			w.watchers = append(w.watchers, v)
		}
	}
	return w
}

func (w *world) step() {
	s, node := w.speakers[w.IntN(len(w.speakers))], w.nodes[w.IntN(len(w.nodes))]
	switch roll := w.IntN(100); {
	case roll < 55:
		s.say(fmt.Sprint(w.IntN(1000), ","))
	case roll < 63:
		s.end()
		s.producer, s.texts = s.Run(fmt.Sprint("run ", len(s.texts)), "c"), append(s.texts, "")
		s.say(".")
	case roll < 75:
		s.move(node)
	case roll < 92 && w.restores[node] == nil:
		w.restores[node] = node.Cut()
	case roll < 92:
		w.restores[node]()
		delete(w.restores, node)
	case roll < 96:
		w.restoreAll()
		w.watchers[w.IntN(len(w.watchers))].redial()
	default:
		w.restart(node)
	}
}

func (w *world) restoreAll() {
	for _, restore := range w.restores {
		restore()
	}
	clear(w.restores)
}

func (w *world) restart(node *gateway) {
	node.Restart()
	w.restoreAll()
	for _, s := range w.speakers {
		if s.node == node {
			s.move(w.nodes[w.IntN(len(w.nodes))])
		}
	}
	for _, v := range w.watchers {
		if v.node == node {
			v.redial()
		}
	}
}

func (s *speaker) say(text string) {
	s.Stored(token(text))
	s.texts[len(s.texts)-1] += text
}

func (s *speaker) end() { s.End("completed", s.texts[len(s.texts)-1]) }

// move leaves the old link open, as a lost network does.
func (s *speaker) move(to *gateway) { s.agent, s.node = to.Agent(s.ID), to }

func (v *watcher) dial() {
	t := v.node.t
	v.viewer = v.node.Viewer()
	up := v.viewer.Subscribe(v.speaker.ID, "c", int64(len(v.events)), v.epoch)
	equal(t, "reset", up.Reset_, false)
	v.epoch, v.events = up.StreamEpoch, append(v.events, up.EventsJson...)

	cursor := "0"
	for _, f := range v.frames {
		cursor = cmp.Or(f.Cursor, cursor)
	}
	v.script = v.node.Script(asReader, withCursors)
	v.script.Ask("sessions.messages.subscribe", `"key":"agent:%s:c","cursor":%q`, v.speaker.ID, cursor).Has(`"reset":false`)
}

func (v *watcher) redial() {
	v.viewer.Drop()
	v.script.Drop()
	v.collect()
	v.dial()
}

func (v *watcher) collect() {
	for _, frame := range v.viewer.Arrived(`chat_event{}`) {
		v.events = append(v.events, frame.GetChatEvent().PayloadJson)
	}
	v.frames = append(v.frames, v.script.Arrived(chatFrame)...)
}

func (w *world) check() {
	for _, s := range w.speakers {
		s.end()
	}
	w.restoreAll()
	for _, v := range w.watchers {
		want := v.speaker.texts
		eventually(w.t, "the last run to end on both links", func() bool {
			v.collect()
			return len(v.textsOfEvents()) >= len(want) && len(v.textsOfFrames()) >= len(want)
		})
		equal(w.t, "texts on the protobuf link", v.textsOfEvents(), want)
		equal(w.t, "texts on the JSON link", v.textsOfFrames(), want)
	}
}

// textsOfEvents has the text of each run that has ended.
func (v *watcher) textsOfEvents() (texts []string) {
	var text string
	for i, payload := range v.events {
		var event struct {
			Seq        int
			Type, Text string
		}
		must(v.node.t, json.Unmarshal(payload, &event))
		equal(v.node.t, "seq", event.Seq, i+1)
		if text += event.Text; event.Type == "run_finished" {
			texts, text = append(texts, text), ""
		}
	}
	return texts
}

// textsOfFrames does likewise.
func (v *watcher) textsOfFrames() (texts []string) {
	for rest := v.frames; ; {
		end := slices.IndexFunc(rest, func(f jsonFrame) bool { return f.Payload.State == "final" })
		if end < 0 {
			return texts
		}
		texts, rest = append(texts, textOf(rest[:end])), rest[end+1:]
	}
}
