package subscriptions

// Index records who follows what, both ways, and keeps no empty sets. The
// zero value is ready for use.
type Index[Viewer, Topic comparable] struct {
	topics  sets[Viewer, Topic]
	viewers sets[Topic, Viewer]
}

// Add makes viewer follow topic.
func (x *Index[Viewer, Topic]) Add(viewer Viewer, topic Topic) {
	x.topics.add(viewer, topic)
	x.viewers.add(topic, viewer)
}

// Remove ends one subscription.
func (x *Index[Viewer, Topic]) Remove(viewer Viewer, topic Topic) {
	x.topics.remove(viewer, topic)
	x.viewers.remove(topic, viewer)
}

// RemoveViewer ends all of a viewer's subscriptions.
func (x *Index[Viewer, Topic]) RemoveViewer(viewer Viewer) {
	for topic := range x.topics[viewer] {
		x.Remove(viewer, topic)
	}
}

// Has reports whether viewer follows topic.
func (x *Index[Viewer, Topic]) Has(viewer Viewer, topic Topic) bool {
	_, ok := x.topics[viewer][topic]
	return ok
}

// Viewers is the set that follows topic. The caller must not modify it.
func (x *Index[Viewer, Topic]) Viewers(topic Topic) map[Viewer]struct{} { return x.viewers[topic] }

// Topics is the set that viewer follows. The caller must not modify it.
func (x *Index[Viewer, Topic]) Topics(viewer Viewer) map[Topic]struct{} { return x.topics[viewer] }

// Followed lists the topics that have a viewer, in no order.
func (x *Index[Viewer, Topic]) Followed() []Topic {
	topics := make([]Topic, 0, len(x.viewers))
	for topic := range x.viewers {
		topics = append(topics, topic)
	}
	return topics
}

type sets[K, V comparable] map[K]map[V]struct{}

func (s *sets[K, V]) add(key K, value V) {
	if *s == nil {
		*s = sets[K, V]{}
	}
	if (*s)[key] == nil {
		(*s)[key] = map[V]struct{}{}
	}
	(*s)[key][value] = struct{}{}
}

func (s sets[K, V]) remove(key K, value V) {
	if delete(s[key], value); len(s[key]) == 0 {
		delete(s, key)
	}
}
