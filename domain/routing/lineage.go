package routing

import (
	"container/list"

	"github.com/patchbay/patchbay/domain/sessions"
)

const maxLineages = 4096

// lineages remembers the parents of the sessions that were asked about last, "none" included.
type lineages struct {
	byKey map[sessions.Key]*list.Element
	byUse list.List // of lineage, newest first
}

type lineage struct {
	key    sessions.Key
	parent string
}

func newLineages() *lineages { return &lineages{byKey: map[sessions.Key]*list.Element{}} }

func (l *lineages) parentOf(key sessions.Key, storage Storage) string {
	if !key.HasLineage() {
		return ""
	}
	if known := l.byKey[key]; known != nil {
		l.byUse.MoveToFront(known)
		return known.Value.(lineage).parent
	}
	parent, err := storage.Parent(key)
	if err != nil {
		return ""
	}
	if l.byUse.Len() == maxLineages {
		l.forget(l.byUse.Back().Value.(lineage).key)
	}
	l.byKey[key] = l.byUse.PushFront(lineage{key, parent})
	return parent
}

func (l *lineages) forget(key sessions.Key) {
	if known := l.byKey[key]; known != nil {
		l.byUse.Remove(known)
		delete(l.byKey, key)
	}
}
