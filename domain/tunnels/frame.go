package tunnels

// Kind says what a Frame carries. The values are those on the wire.
type Kind uint8

// The kinds of frame.
const (
	RequestStart Kind = iota + 1
	RequestBody
	RequestEnd
	ResponseStart
	ResponseBody
	ResponseEnd
	Dial
	DialOK
	DialError
	SocketMessage
	SocketClose
	Failure
	Cancel
	Ping
	Pong
)

// Header is one value of an HTTP header.
type Header struct{ Name, Value string }

// Frame is a piece of one tunnelled request or WebSocket. Its texts must be UTF-8.
type Frame struct {
	StreamID string
	Kind     Kind

	TargetURL, Method, Path string
	Headers                 []Header
	Status                  int
	Body                    []byte
	Error                   string

	// Text marks a WebSocket message as text and not binary.
	Text        bool
	Subprotocol string
	CloseCode   int
	CloseReason string
}

// Bytes is about how much memory f holds.
func (f *Frame) Bytes() int {
	const fixed = 256
	n := fixed + len(f.Body) + len(f.Error)
	for _, h := range f.Headers {
		n += len(h.Name) + len(h.Value)
	}
	return n
}
