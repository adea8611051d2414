package pgtest

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
)

var shared struct {
	once   sync.Once
	inMain bool
	server *Server
	err    error
}

// Main runs the tests, and then removes the server that [URL] has started.
func Main(m *testing.M) int {
	shared.inMain = true
	code := m.Run()
	if errors.Is(shared.err, ErrNotInstalled) {
		fmt.Fprintln(os.Stderr, "PostgreSQL tests did not run:", shared.err)
	}
	if shared.server != nil {
		if err := shared.server.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "pgtest:", err)
			return 1
		}
	}
	return code
}

// URL returns a new database on the server that the package's tests share. Without
// PostgreSQL it skips the test or, if CI is "true", fails it.
func URL(t testing.TB) string {
	t.Helper()
	if !shared.inMain {
		t.Fatal("pgtest.URL needs a TestMain that calls pgtest.Main")
	}
	shared.once.Do(func() { shared.server, shared.err = New() })
	check(t, shared.err)
	return shared.server.URL(t)
}

// Start returns a server of the test's own. It skips or fails as [URL] does.
func Start(t testing.TB) *Server {
	t.Helper()
	s, err := New()
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// URL returns a new database on s.
func (s *Server) URL(t testing.TB) string {
	t.Helper()
	url, err := s.NewDatabase()
	check(t, err)
	return url
}

func check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
