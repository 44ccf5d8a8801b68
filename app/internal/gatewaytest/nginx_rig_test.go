package gatewaytest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// Started by root, nginx would become a user who cannot enter the test's folder. For anyone else it ignores "user".
const nginxFrame = `error_log stderr; daemon off; user root; pid nginx.pid; events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	%s
}`

// documentedNginx is the block of the manual whose first line is this comment.
func documentedNginx(t *testing.T, name string) string {
	t.Helper()
	manual, err := os.ReadFile("../../../docs/proxy.md")
	must(t, err)
	block := regexp.MustCompile("(?s)```nginx\n# " + name + "\n(.*?)```").FindSubmatch(manual)
	if block == nil {
		t.Fatalf("docs/proxy.md has no block %q", name)
	}
	return string(block[1])
}

func findNginx(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"nginx", "/usr/sbin/nginx"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("REQUIRE_NGINX") != "" {
		t.Fatal("nginx is not installed")
	}
	t.Skip("nginx is not installed; `make test` installs it")
	return ""
}

// MoveBehindNginx runs one of the manual's blocks, and sends all of the rig's clients through it.
func (g *gateway) MoveBehindNginx(block, prefix string) {
	t := g.t
	t.Helper()
	binary, dir := findNginx(t), t.TempDir()
	write := func(name string, content []byte) { must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600)) }
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()
	address := listener.Addr().String()

	server := strings.ReplaceAll(documentedNginx(t, block), "127.0.0.1:7337", g.Addr)
	if strings.Contains(server, "listen 443") {
		server = strings.Replace(server, "listen 443", "listen "+address, 1)
		g.ClientTLS = writeNginxCertificate(t, write)
	} else {
		server = fmt.Sprintf("server { listen %s; %s }", address, server)
	}
	must(t, os.Mkdir(filepath.Join(dir, "snippets"), 0o700))
	write("snippets/patchbay.conf", []byte(documentedNginx(t, "snippets/patchbay.conf")))
	write("nginx.conf", fmt.Appendf(nil, nginxFrame, server))

	// nginx inherits the socket, so nothing can take its port and there is no start to wait for.
	socket, err := listener.File()
	must(t, err)
	defer socket.Close()
	var output strings.Builder
	nginx := exec.CommandContext(t.Context(), binary, "-e", "stderr", "-p", dir, "-c", filepath.Join(dir, "nginx.conf"))
	nginx.Env, nginx.ExtraFiles, nginx.Stderr = []string{"NGINX=3;"}, []*os.File{socket}, &output
	nginx.Cancel = func() error { return nginx.Process.Signal(syscall.SIGTERM) } // so that it stops its worker
	must(t, nginx.Start())
	t.Cleanup(func() {
		if err := nginx.Wait(); t.Failed() {
			t.Logf("nginx (%v):\n%.4000s", err, output.String())
		}
	})
	g.Addr = address + prefix
}

func writeNginxCertificate(t *testing.T, write func(name string, content []byte)) *tls.Config {
	t.Helper()
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	write("patchbay.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}))
	write("patchbay.key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	return &tls.Config{RootCAs: roots}
}
