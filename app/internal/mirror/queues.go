package mirror

import (
	"slices"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/ports"
)

// How many of one agent's prompt queues are kept for later viewers. They can ask for the rest.
const (
	maxQueues      = 256
	maxQueuesBytes = 4 << 20
)

// queues lists the retained queues, least recently changed first.
type queues []queue

type queue struct {
	conversation string
	revision     uint64
	bytes        int
}

func (qs queues) forgetRevisions() {
	for i := range qs {
		qs[i].revision = 0
	}
}

func (qs queues) overfull() bool {
	bytes := 0
	for _, q := range qs {
		bytes += q.bytes
	}
	return len(qs) > maxQueues || bytes > maxQueuesBytes
}

// Queue takes a chat_queue_event.
func (s *Service) Queue(agent agents.ID, conversation string, revision uint64, payload []byte) {
	m := notice(agent, ports.NoticeQueue, payload)
	slot := func(conversation string) delivery.Slot {
		return delivery.Slot{Agent: agent, Kind: delivery.SlotQueue, Name: conversation}
	}
	if conversation == "" {
		s.hub.Broadcast(m)
		return
	}
	s.change(agent, func(img *image) {
		if i := slices.IndexFunc(img.queues, func(q queue) bool { return q.conversation == conversation }); i >= 0 {
			if img.queues[i].revision > revision {
				return
			}
			img.queues = slices.Delete(img.queues, i, i+1)
		}
		img.queues = append(img.queues, queue{conversation, revision, len(payload)})
		s.hub.Announce(slot(conversation), m)
		for ; img.queues.overfull(); img.queues = img.queues[1:] {
			s.hub.Retain(slot(img.queues[0].conversation), nil)
		}
	})
}
