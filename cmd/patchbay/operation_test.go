package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/proto/pb"
)

func TestSIGTERMFlushesClosesWith1012AndExitsInTime(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	p := serve(t, home)
	a := connectAgent(t, p.address())
	var v viewer
	v.connect(t, p.address())
	silent := dial(t, "ws://"+p.address()+"/ws/v2/terminal")
	halfSent, err := net.Dial("tcp", p.address())
	if err != nil {
		t.Fatal(err)
	}
	defer halfSent.Close()
	_, _ = halfSent.Write([]byte("GET / HT"))
	a.say("run", 1)
	a.serveUntil(isAck)

	began := time.Now()
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	if code, took := p.exitCode(), time.Since(began); code != 0 || took > 5*time.Second {
		t.Errorf("exit code %d after %v", code, took)
	}
	for _, l := range []link{a.link, v.link, silent} {
		var err error
		for err == nil {
			_, _, err = l.ReadMessage()
		}
		if !websocket.IsCloseError(err, websocket.CloseServiceRestart) {
			t.Errorf("a link ended with %v, want 1012", err)
		}
	}
	if v.connect(t, serve(t, home).address()); v.tokens != 1 {
		t.Errorf("%d tokens after the restart, want 1", v.tokens)
	}
}

func TestEveryLiveAgentFlagIsAccepted(t *testing.T) {
	t.Parallel()
	const all = `-max-agent-connections 9 -max-browser-connections 9 -max-terminal-connections 9 -request-timeout 1m -heartbeat-period 9s
		-websocket-heartbeat-period 9s -websocket-heartbeat-grace 1s -websocket-write-timeout 9s -websocket-write-queue-size 9
		-chat-prepare-timeout 1s -chat-delivery-timeout 1s -chat-start-timeout 1s -chat-render-start-timeout 1s -relay-buffer-seconds 30
		-grpc-addr :50051 -command-queue-timeout=1m -tls-cert= -tls-key= -agent-db= -token ` + token + ` -http-addr ` + anyPort
	const variable = "LIVEAGENT_GATEWAY_"
	for want, c := range map[uint64]struct {
		env  []string
		args string
	}{
		64 << 20: {[]string{variable + "MAX_MESSAGE_BYTES=-1"}, ""},
		1001:     {[]string{variable + "GRPC_MAX_MESSAGE_BYTES=1001"}, ""},
		1002:     {[]string{variable + "GRPC_MAX_MESSAGE_BYTES=1", variable + "MAX_MESSAGE_BYTES=1002"}, ""},
		1003:     {[]string{variable + "MAX_MESSAGE_BYTES=1"}, "-grpc-max-message-bytes 1003"},
		1004:     {nil, "-max-message-bytes=1004 --grpc-max-message-bytes=1"},
	} {
		p := launch(t, t.TempDir(), c.env, strings.Fields(all+" "+c.args)...)
		l, frame := dial(t, "ws://"+p.address()+"/ws/v2/agent"), new(pb.AgentServerFrame)
		l.write(&pb.AgentClientFrame{})
		if err := l.read(frame); err != nil || frame.GetHello().GetMaxMessageBytes() != want || frame.GetHello().GetHeartbeatPeriodSeconds() != 9 {
			t.Errorf("%+v: got %v, %v, want %d bytes", c, frame, err, want)
		}
		p.kill()
	}
}

func TestAnExposedGatewayWarnsInItsStructuredLog(t *testing.T) {
	t.Parallel()
	p := launch(t, t.TempDir(), []string{"PORT=:0", "PATCHBAY_LOG_JSON=true"}, "-token", "pw123")
	p.await("plain HTTP")
	p.await("short enough to guess.*\n")
	for line := range strings.Lines(p.text()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "pw123") {
			t.Errorf("log line %q", line)
		}
	}
}

func TestUpServesTLSAndItsAgentStillConnects(t *testing.T) {
	t.Parallel()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"gateway.test"}, NotAfter: time.Now().Add(time.Hour)}
	der, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	cert, dir := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), t.TempDir()
	certFile, keyFile := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	err := errors.Join(certErr, keyErr, os.WriteFile(certFile, cert, 0o600), os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	if p := launch(t, dir, nil, "up", "-tls-cert", certFile); p.exitCode() != 1 || !strings.Contains(p.text(), "--tls-key") {
		t.Errorf("without the key: %s", p.text())
	}

	p := launch(t, dir, []string{"LIVEAGENT_GATEWAY_TLS_KEY=" + keyFile}, "up", "--token", token, "--http-addr", anyPort, "-tls-cert", certFile)
	address := p.await(`https://(\S+)/#token=`)[0]
	p.await("agent connected")
	trust := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "gateway.test"}
	trust.RootCAs.AppendCertsFromPEM(cert)

	client := http.Client{Transport: &http.Transport{TLSClientConfig: trust.Clone(), ForceAttemptHTTP2: true}}
	response, err := client.Get("https://" + address + "/healthz")
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusOK || response.ProtoMajor != 2 {
		t.Errorf("got %s over %s", response.Status, response.Proto)
	}
	conn, response, err := (&websocket.Dialer{TLSClientConfig: trust}).Dial("wss://"+address+"/ws/v2", http.Header{"Origin": {"https://" + address}})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	response.Body.Close()
	v := viewer{link: link{t, conn}}
	v.write(&pb.WebClientFrame{Payload: &pb.WebClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Token: token}}})
	if frame := v.next(); !frame.GetHello().GetOk() {
		t.Errorf("hello over TLS: %v", frame)
	}
}
