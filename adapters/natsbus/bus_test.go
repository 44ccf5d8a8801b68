package natsbus_test

import (
	"bytes"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/patchbay/patchbay/adapters/natsbus"
	"github.com/patchbay/patchbay/adapters/natsbus/natstest"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

// connect returns a bus, and a function that reads its log.
func connect(t testing.TB, url string) (*natsbus.Bus, func() string) {
	t.Helper()
	file, _ := os.Create(filepath.Join(t.TempDir(), "log"))
	bus, err := natsbus.Connect(url, slog.New(slog.NewTextHandler(file, nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { bus.Close(); _ = file.Close() })
	return bus, func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
}

func join(t *testing.T, url, name string) *porttest.Node {
	bus, _ := connect(t, url)
	return porttest.Join(t, bus, name)
}

// awaitReady waits until Ready's error holds text, or is nil if text is empty.
func awaitReady(t *testing.T, bus *natsbus.Bus, text string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		err := bus.Ready()
		if err == nil && text == "" || err != nil && text != "" && strings.Contains(err.Error(), text) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("got %v, want %q", err, text)
		}
	}
}

func TestContract(t *testing.T) {
	t.Parallel()
	porttest.Bus(t, func(t *testing.T) func() ports.Bus {
		url := natstest.Start(t).URL()
		return func() ports.Bus { bus, _ := connect(t, url); return bus }
	})
}

func TestMessagesLargerThanTheServersLimitsArrive(t *testing.T) {
	for size, maxPayload := range map[int]int32{100 << 20: 1 << 20, 1 << 20: 1024} {
		url := natstest.Start(t, func(o *server.Options) { o.MaxPayload = maxPayload }).URL()
		atA, atB := porttest.Lines(join(t, url, "a"), join(t, url, "b"))
		message := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(message)
		atA.Send(message)
		atB.Expect(message)
		porttest.Exchange(atA, atB)
	}
}

func TestALostMessageTakesTheLineDown(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t)
	a, b := join(t, startProxy(t, nats.Addr()).url(), "a"), join(t, nats.URL(), "b")
	padding := strings.Repeat(".", 300<<10)
	for _, messages := range [][]string{{"lose me", "after the hole"}, {"lose me, and say no more"}, {padding + "lose me" + padding}} {
		atA, atB := porttest.Lines(a, b)
		porttest.Exchange(atA, atB)
		for _, m := range messages {
			atA.Send([]byte(m))
		}
		atB.ExpectDown()
		atA.ExpectDown()
	}
	porttest.Exchange(porttest.Lines(a, b))
}

func TestNodesOutlastTheServer(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t)
	nats.Stop()
	bus, _ := connect(t, nats.URL())
	a, b := porttest.Join(t, bus, "a"), join(t, nats.URL(), "b")
	for range 3 {
		awaitReady(t, bus, "no connection to NATS at "+nats.Addr())
		nats.Start()
		atA, atB := porttest.Lines(a, b)
		porttest.Exchange(atA, atB)
		awaitReady(t, bus, "")
		nats.Stop()
		atA.ExpectDown()
		atB.ExpectDown()
	}
}

func TestAKilledNodeIsNoticedWithoutWaitingForSilence(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t)
	bus, log := connect(t, nats.URL())
	p := startProxy(t, nats.Addr())
	atA, atB := porttest.Lines(porttest.Join(t, bus, "a"), join(t, p.url(), "b"))
	porttest.Exchange(atA, atB)
	_, _ = p.Close(), (*p.client.Load()).Close()
	if atA.ExpectDown(); !strings.Contains(log(), "the peer is gone") {
		t.Error(log())
	}
}

func TestAnErrorThatEndsTheClientDoesNotEndTheBus(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t)
	p := startProxy(t, nats.Addr())
	a, b := join(t, p.url(), "a"), join(t, nats.URL(), "b")
	atA, atB := porttest.Lines(a, b)
	porttest.Exchange(atA, atB)
	_, _ = (*p.client.Load()).Write([]byte("-ERR 'Something New'\r\n"))
	atA.ExpectDown()
	atB.ExpectDown()
	porttest.Exchange(porttest.SettledLines(a, b))
}

func TestANodeThatWasPausedGetsANewLine(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t)
	p := startProxy(t, nats.Addr())
	a, b := join(t, p.url(), "a"), join(t, nats.URL(), "b")
	atA, atB := porttest.Lines(a, b)
	porttest.Exchange(atA, atB)
	p.paused.Lock()
	atB.ExpectDown()
	atA.ExpectDown()
	p.paused.Unlock()
	porttest.Exchange(porttest.SettledLines(a, b))
}

func TestALineThatWorksOneWayGoesDown(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t)
	p := startProxy(t, nats.Addr())
	a, b := join(t, p.url(), "a"), join(t, nats.URL(), "b")
	atA, atB := porttest.Lines(a, b)
	porttest.Exchange(atA, atB)
	p.deaf.Store(true)
	atA.ExpectDown()
	atB.ExpectDown()
	p.deaf.Store(false)
	porttest.Exchange(porttest.SettledLines(a, b))
}

func TestCredentialsAreUsedAndNeverShown(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t, func(o *server.Options) { o.Username, o.Password = "me", "s3cret,/" })
	for url, want := range map[string]string{
		"nats://me:s3cret@HOST":    "refused the credentials",
		"nats://s3cret@HOST":       "refused the credentials",
		"nats://HOST":              "refused the credentials",
		"nats://me:s3cret,/@HOST":  "percent-encoded",
		"nats://me:s3cret%zz@HOST": "percent-encoded",
		"nats://s3cret/x@HOST":     "percent-encoded",
		"nats://s3cret,x@HOST":     "percent-encoded",
		"http://me:s3cret@HOST":    "must look like nats://",
		" ":                        "must look like nats://",
	} {
		_, err := natsbus.Connect(strings.Replace(url, "HOST", nats.Addr(), 1), slog.New(slog.DiscardHandler))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}

	good := "NATS://me:s3cret%2C%2F@" + nats.Addr()
	bus, log := connect(t, "\ufeff"+good+"/, "+good+"\r\n")
	for password, want := range map[string]string{"changed": "refused the credentials", "s3cret,/": ""} {
		nats.Stop()
		awaitReady(t, bus, "NATS at")
		nats.Options.Password = password
		nats.Start()
		awaitReady(t, bus, want)
	}
	if !strings.Contains(log(), "refused the credentials") || strings.Contains(log(), "s3cret") {
		t.Error(log())
	}
}

func TestAUserWithoutPermissionIsNotReady(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t, func(o *server.Options) {
		o.Users = []*server.User{{Username: "me", Password: "x", Permissions: &server.Permissions{Publish: &server.SubjectPermission{Allow: []string{"other"}}}}}
	})
	bus, _ := connect(t, "nats://me:x@"+nats.Addr())
	porttest.Join(t, bus, "a")
	awaitReady(t, bus, "publish and subscribe to patchbay.v1.>")
}

type listenerFunc func([]byte)

func (f listenerFunc) Receive(message []byte) { f(message) }
func (listenerFunc) Down()                    {}

func BenchmarkRoundTrip(b *testing.B) {
	url := natstest.Start(b).URL()
	near, _ := connect(b, url)
	far, _ := connect(b, url)
	lines, back := make(chan ports.Line, 8), make(chan []byte)
	_, _ = far.Join("far", func(_ string, line ports.Line) ports.Listener { return listenerFunc(line.Send) })
	_, _ = near.Join("near", func(_ string, line ports.Line) ports.Listener {
		lines <- line
		return listenerFunc(func(message []byte) { back <- message })
	})
	line, message := <-lines, bytes.Repeat([]byte("x"), 200)
	for b.Loop() {
		line.Send(message)
		<-back
	}
}
