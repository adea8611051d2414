// Package pgtest runs a throw-away PostgreSQL on loopback, for tests and benchmarks.
//
// A package whose tests only need a database shares one server:
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
//	func TestX(t *testing.T)    { url := pgtest.URL(t); ... }
//
// A test that stops or restarts the server calls [Start] for its own.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrNotInstalled says that there is no PostgreSQL to start.
var ErrNotInstalled = errors.New("PostgreSQL is not installed (Debian: apt-get install postgresql)")

// Server is a PostgreSQL with default settings, and one user: postgres.
type Server struct {
	Port     int
	Password string

	bin, dir  string
	process   *exec.Cmd
	exited    chan struct{}
	databases atomic.Int64
}

const startTimeout = time.Minute

// New makes and starts a server. The caller closes it.
func New() (*Server, error) {
	bin, err := findPrograms()
	if err != nil {
		return nil, err
	}
	s := &Server{bin: bin, Password: rand.Text()}
	if err := s.create(s.initialize, s.Start); err != nil {
		return nil, err
	}
	return s, nil
}

// create gives s a port and a directory, fills that, and starts it.
func (s *Server) create(fill, start func() error) (err error) {
	if s.Port, err = freePort(); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "pgtest"); err != nil {
		return err
	}
	if err = fill(); err == nil {
		err = start()
	}
	if err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

func findPrograms() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if inPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, inPath)
	}
	if len(found) == 0 || !supported {
		return "", ErrNotInstalled
	}
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	return filepath.Dir(initdb), err
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (s *Server) initialize() error {
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(s.Password), 0o644); err != nil {
		return err
	}
	return s.run("initdb", "--username=postgres", "--auth=password", "--pwfile="+passwordFile,
		"--encoding=UTF8", "--locale=C", "--no-sync")
}

// run runs one of PostgreSQL's programs on the data directory.
func (s *Server) run(program string, args ...string) error {
	cmd, err := s.command(program, args...)
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

func (s *Server) command(program string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", filepath.Join(s.dir, "data")}, args...)...)
	cmd.Dir = s.dir
	return cmd, confine(cmd)
}

// Start starts a stopped server on the same port, and waits until it answers.
func (s *Server) Start() error {
	cmd, err := s.command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", "", "-N", "300")
	if err != nil {
		return err
	}
	return s.launch(cmd)
}

func (s *Server) launch(cmd *exec.Cmd) error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd, exited
	go func() { _ = cmd.Wait(); close(exited) }()
	for deadline := time.After(startTimeout); ; {
		if err = s.Exec("postgres", "SELECT 1"); err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %w\n%s", filepath.Base(cmd.Path), err, output)
	}
}

// Crash stops the server without a checkpoint, as a power cut would.
func (s *Server) Crash() error {
	if s.process == nil {
		return nil
	}
	err := quit(s.process.Process)
	<-s.exited
	if s.process = nil; errors.Is(err, os.ErrProcessDone) {
		return nil
	}
	return err
}

// Close stops the server and removes its files.
func (s *Server) Close() error { return errors.Join(s.Crash(), os.RemoveAll(s.dir)) }

// NewDatabase makes an empty database and returns its URL.
func (s *Server) NewDatabase() (string, error) {
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	return s.url(name), s.Exec("postgres", "CREATE DATABASE "+name)
}

// Exec runs SQL in the named database.
func (s *Server) Exec(database, sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.url(database))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s?sslmode=disable", s.Password, s.Port, database)
}
