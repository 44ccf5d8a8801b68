package ports

import "github.com/patchbay/patchbay/domain/routing"

// Bus joins a gateway to its peers. It is safe for concurrent use.
type Bus interface {
	// Join puts the gateway on the bus until leave is called. receive gets a PeerUp for each peer that
	// is or comes there, then that peer's posts in order, and a PeerDown when it goes. It must not wait.
	Join(receive func(peer string, post routing.Post)) (leave func())
	// Post never waits. A post to a peer that is not there is lost.
	Post(peer string, post routing.Post)
}
