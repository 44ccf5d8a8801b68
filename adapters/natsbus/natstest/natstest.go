// Package natstest runs a real NATS server on loopback, inside a test's process.
package natstest

import (
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Server keeps its address across restarts. One goroutine uses it at a time.
type Server struct {
	// Options apply from the next Start.
	Options server.Options

	t       testing.TB
	running *server.Server
}

// Start runs a server until the test ends.
func Start(t testing.TB, configure ...func(*server.Options)) *Server {
	t.Helper()
	s := &Server{t: t, Options: server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true}}
	for _, change := range configure {
		change(&s.Options)
	}
	t.Cleanup(s.Stop)
	s.Start()
	return s
}

// Addr is the server's host and port.
func (s *Server) Addr() string {
	return (&net.TCPAddr{IP: net.ParseIP(s.Options.Host), Port: s.Options.Port}).String()
}

// URL is the server's address, without credentials.
func (s *Server) URL() string { return "nats://" + s.Addr() }

// Start brings a stopped server back.
func (s *Server) Start() {
	s.t.Helper()
	// Some outgoing connection may have the port for a moment.
	for deadline := time.Now().Add(time.Minute); s.running == nil; {
		started, err := server.NewServer(s.Options.Clone())
		if err != nil || time.Now().After(deadline) {
			s.t.Fatalf("NATS did not start on %s: %v", s.Addr(), err)
		}
		if started.Start(); started.ReadyForConnections(2 * time.Second) {
			s.running, s.Options.Port = started, started.Addr().(*net.TCPAddr).Port
		} else {
			started.Shutdown()
		}
	}
}

// Stop ends the server and all its connections.
func (s *Server) Stop() {
	if s.running != nil {
		s.running.Shutdown()
		s.running.WaitForShutdown()
		s.running = nil
	}
}
