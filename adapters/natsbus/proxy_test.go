package natsbus_test

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// proxy stands between one node and NATS, and loses each message that holds "lose me".
type proxy struct {
	net.Listener
	paused sync.RWMutex
	deaf   atomic.Bool // the node's frames get out, but none gets in
	client atomic.Pointer[net.Conn]
}

func startProxy(t *testing.T, target string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &proxy{Listener: listener}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if server, err := net.Dial("tcp", target); err == nil {
				p.client.Store(&client)
				go p.forward(server, client)
				go p.forward(client, server)
			}
		}
	}()
	return p
}

func (p *proxy) url() string { return "nats://" + p.Addr().String() }

func (p *proxy) forward(to, from net.Conn) {
	defer to.Close()
	for reader := bufio.NewReader(from); ; {
		line, err := reader.ReadString('\n')
		if err != nil {
			return
		}
		var body []byte
		words := strings.Fields(line)
		if words[0] == "PUB" || strings.HasSuffix(words[0], "MSG") {
			size, _ := strconv.Atoi(words[len(words)-1])
			body = make([]byte, size+2)
			_, _ = io.ReadFull(reader, body)
		}
		p.paused.RLock()
		if !bytes.Contains(body, []byte("lose me")) && (words[0] != "MSG" || !p.deaf.Load()) {
			_, _ = to.Write(append([]byte(line), body...))
		}
		p.paused.RUnlock()
	}
}
