package bench

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/centrifugal/centrifuge"
	"github.com/centrifugal/protocol"
)

const asCentrifuge = "RUN_TEST_BINARY_AS_CENTRIFUGE"

// serveCentrifuge keeps in memory the window that Patchbay keeps on disk, and has the settings that spare memory.
func serveCentrifuge() {
	node, err := centrifuge.New(centrifuge.Config{})
	if err != nil {
		log.Fatal(err)
	}
	node.OnConnecting(func(context.Context, centrifuge.ConnectEvent) (centrifuge.ConnectReply, error) {
		return centrifuge.ConnectReply{Credentials: &centrifuge.Credentials{UserID: "user"}}, nil
	})
	node.OnConnect(func(client *centrifuge.Client) {
		client.OnSubscribe(func(_ centrifuge.SubscribeEvent, reply centrifuge.SubscribeCallback) {
			reply(centrifuge.SubscribeReply{Options: centrifuge.SubscribeOptions{EnableRecovery: true}}, nil)
		})
		client.OnPublish(func(_ centrifuge.PublishEvent, reply centrifuge.PublishCallback) {
			reply(centrifuge.PublishReply{Options: centrifuge.PublishOptions{HistorySize: 4096, HistoryTTL: 10 * time.Minute}}, nil)
		})
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || node.Run() != nil {
		log.Fatal("cannot start", err)
	}
	log.Printf(`"gateway listening" address=%s`, listener.Addr())
	config := centrifuge.WebsocketConfig{ReadBufferSize: 512, UseWriteBufferPool: true}
	log.Fatal(http.Serve(listener, centrifuge.NewWebsocketHandler(node, config)))
}

type centrifugeServer struct{ *server }

func startCentrifuge(b *testing.B) centrifugeServer {
	self, err := os.Executable()
	check(b, err)
	cmd := exec.Command(self)
	cmd.Env = []string{asCentrifuge + "=1"}
	return centrifugeServer{launch(b, cmd)}
}

func command(c *protocol.Command) []byte {
	bytes, _ := protocol.NewProtobufCommandEncoder().Encode(c)
	return bytes
}

// connect returns once the last of the commands is answered.
func (c centrifugeServer) connect(hear func([]byte), more ...*protocol.Command) *socket {
	s := dial(c.b, "ws://"+c.address, "centrifuge-protobuf")
	commands := append([]*protocol.Command{{Connect: &protocol.ConnectRequest{}}}, more...)
	for i, each := range commands {
		each.Id = uint32(i + 1)
		s.write(command(each))
	}
	s.readUntil(func(message []byte) (done bool) {
		for replies := protocol.NewProtobufReplyDecoder(message); ; {
			switch reply, _ := replies.Decode(); {
			case reply == nil:
				return done
			case reply.Push != nil && reply.Push.Pub != nil:
				hear(reply.Push.Pub.Data)
			case reply.Id == 0: // a ping
				s.write(command(new(protocol.Command)))
			default:
				done = done || int(reply.Id) == len(commands)
			}
		}
	})
	return s
}

// agent publishes the JSON that Patchbay would deliver.
func (c centrifugeServer) agent(string) func(*conversation, string) {
	s, id := c.connect(nil), uint32(1)
	return func(to *conversation, event string) {
		id++
		data := fmt.Appendf(nil, `{"conversation_id":%q,"run_id":%[1]q,"seq":%d,%s`, to.id, to.said, event[1:])
		s.write(command(&protocol.Command{Id: id, Publish: &protocol.PublishRequest{Channel: to.id, Data: data}}))
	}
}

func (c centrifugeServer) viewer(of *conversation, hear func([]byte)) {
	if of == nil {
		c.connect(hear)
	} else {
		c.connect(hear, &protocol.Command{Subscribe: &protocol.SubscribeRequest{Channel: of.id}})
	}
}
