package ports

// Bus joins the nodes of a cluster. It is safe for concurrent use.
type Bus interface {
	// Join puts a node on the bus, under a name that is never used again, until leave is called.
	// accept is called for each line that opens to a peer. For one peer, the calls of accept and of
	// its listeners come one at a time, never from inside a Line's method, and not after leave has returned.
	Join(node string, accept func(peer string, line Line) Listener) (leave func(), err error)
	// Ready returns why no line can open, if none can.
	Ready() error
}

// Line carries messages of up to MaxLineBytes to one peer, in order, once each and without a hole. Where that
// can no longer hold (a message is lost, the peer is silent or gone, the bus is away), both
// ends are told Down, and get a new line as soon as they can reach each other.
type Line interface {
	// Send never waits, and keeps message. Once the line is down it does nothing.
	Send(message []byte)
	// Break takes the line down.
	Break()
}

// MaxLineBytes is how much may wait to be sent on a line. More takes it down.
const MaxLineBytes = 512 << 20

// Listener is the receiving end of one line.
type Listener interface {
	// Receive may keep message.
	Receive(message []byte)
	// Down is the last call.
	Down()
}
