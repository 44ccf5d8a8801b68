package memory

import (
	"sync"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/ports"
)

// Network joins the gateways of one process. The zero value is ready for use.
type Network struct {
	mu      sync.Mutex
	members map[string]func(string, routing.Post)
}

// Bus returns the end of one gateway. Each needs a name of its own.
func (n *Network) Bus(name string) ports.Bus { return bus{n, name} }

type bus struct {
	*Network
	name string
}

func (b bus) Join(receive func(peer string, post routing.Post)) (leave func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for peer, theirs := range b.members {
		theirs(b.name, routing.Post{Kind: routing.PeerUp})
		receive(peer, routing.Post{Kind: routing.PeerUp})
	}
	if b.members == nil {
		b.members = map[string]func(string, routing.Post){}
	}
	b.members[b.name] = receive
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.members, b.name)
		for _, theirs := range b.members {
			theirs(b.name, routing.Post{Kind: routing.PeerDown})
		}
	}
}

func (b bus) Post(peer string, post routing.Post) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if receive := b.members[peer]; receive != nil && b.members[b.name] != nil {
		receive(b.name, post)
	}
}
