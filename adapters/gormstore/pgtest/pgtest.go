//go:build unix

// Package pgtest runs throwaway PostgreSQL servers on loopback. A test is skipped if
// PostgreSQL is not installed, unless REQUIRE_POSTGRES is set.
package pgtest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Password is that of every URL, whose user owns its database and has no other privilege.
const Password = "pgtest-s3cret"

// The janitor outlives a test binary that panics or is killed, and clears up when its input ends.
const janitorScript = `read _; "$0" stop -D "$1/data" -m immediate; rm -rf "$1"`

// Server keeps its address and data across restarts.
type Server struct {
	t        testing.TB
	bin, dir string
	port     int
	owner    *syscall.Credential // nil unless the test runs as root, which PostgreSQL refuses
	janitor  *exec.Cmd
	lifeline io.Closer
}

var shared struct {
	sync.Mutex
	server *Server
}

// URL returns a new, empty database on a server that the whole test binary shares.
func URL(t testing.TB) string {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil {
		shared.server = launch(t)
	}
	shared.server.t = t
	return shared.server.NewDatabase()
}

// Start runs a server of the test's own, until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	s := launch(t)
	t.Cleanup(func() { _, _ = s.lifeline.Close(), s.janitor.Wait() })
	return s
}

func launch(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, bin: programs(t)}
	var err error
	s.dir, err = os.MkdirTemp("", "pgtest")
	s.check(err)
	if os.Getuid() == 0 {
		postgres, _ := user.Lookup("postgres")
		account := cmp.Or(postgres, &user.User{Uid: "65534", Gid: "65534"}) // nobody
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		s.check(os.Chown(s.dir, uid, gid))
	}
	s.janitor = s.command("/bin/sh", "-c", janitorScript, filepath.Join(s.bin, "pg_ctl"), s.dir)
	s.lifeline, err = s.janitor.StdinPipe()
	s.check(err)
	s.check(s.janitor.Start())

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.check(errors.Join(
		os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644),
		s.run("initdb", "-D", "data", "-U", "postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"),
		listener.Close(),
	))
	s.Start()
	s.Exec("CREATE ROLE patchbay LOGIN PASSWORD '" + Password + "'")
	return s
}

// programs returns the folder of PostgreSQL's programs.
func programs(t testing.TB) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil && len(found) == 0 {
		target, _ := filepath.EvalSymlinks(onPath) // the other programs lie beside the real one
		found = []string{cmp.Or(target, onPath)}
	}
	if len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	if os.Getenv("REQUIRE_POSTGRES") != "" {
		t.Fatal("PostgreSQL is not installed, and REQUIRE_POSTGRES is set")
	}
	t.Skip("PostgreSQL is not installed")
	return ""
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		s.t.Fatalf("%v\n%s", err, log)
	}
}

func (s *Server) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner, Setpgid: true}
	return cmd
}

func (s *Server) run(program string, args ...string) error {
	if output, err := s.command(filepath.Join(s.bin, program), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

func (s *Server) url(role, database string) string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s?sslmode=disable", role, Password, s.port, database)
}

// Exec runs a statement as the superuser.
func (s *Server) Exec(statement string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.url("postgres", "postgres"))
	s.check(err)
	_, err = conn.Exec(ctx, statement)
	s.check(errors.Join(err, conn.Close(ctx)))
}

// NewDatabase returns the URL of a new, empty database. options are those of CREATE DATABASE.
func (s *Server) NewDatabase(options ...string) string {
	s.t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	s.Exec("CREATE DATABASE " + name + " OWNER patchbay " + strings.Join(options, " "))
	return s.url("patchbay", name)
}

// Start brings a stopped server back, and waits until it takes connections.
func (s *Server) Start() {
	s.t.Helper()
	// Without fsync, commits survive anything short of the machine's own crash.
	settings := fmt.Sprintf("-p %d -h 127.0.0.1 -c unix_socket_directories= -c fsync=off -c shared_buffers=32MB -c max_connections=300", s.port)
	start := func() error { return s.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", settings) }
	err := start()
	// Some outgoing connection may have the port for a moment.
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); err = start() {
		time.Sleep(time.Second)
	}
	s.check(err)
}

// Stop ends the server as a crash would.
func (s *Server) Stop() {
	s.t.Helper()
	s.check(s.run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate"))
}

// FailOver restarts the server as a standby, and promotes it.
func (s *Server) FailOver() {
	s.t.Helper()
	s.Stop()
	s.check(s.command("touch", "data/standby.signal").Run())
	s.Start()
	s.check(s.run("pg_ctl", "promote", "-w", "-D", "data"))
}

// Restored returns a new database, filled from a dump of the one at url.
func (s *Server) Restored(url string) string {
	s.t.Helper()
	restored := s.NewDatabase()
	s.check(s.run("pg_dump", "-Fc", "-f", "dump", "-d", url))
	s.check(s.run("pg_restore", "-d", restored, "dump"))
	return restored
}
