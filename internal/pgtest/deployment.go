package pgtest

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Standby returns a hot standby of s as it is now, which does not follow it.
func (s *Server) Standby(t testing.TB) *Server {
	t.Helper()
	standby := &Server{bin: s.bin, Password: s.Password}
	check(t, standby.create(func() error {
		err := standby.run("pg_basebackup", "--dbname="+s.url("postgres"), "--checkpoint=fast", "--no-sync")
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(standby.dir, "data", "standby.signal"), nil, 0o644)
	}, standby.Start))
	t.Cleanup(func() { check(t, standby.Close()) })
	return standby
}

// Pooled starts PgBouncer in transaction mode with that many connections to a
// database, and returns the database's URL through it.
func Pooled(t testing.TB, database string, connections int) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil {
		check(t, fmt.Errorf("no PgBouncer (Debian: apt-get install pgbouncer): %w", ErrNotInstalled))
	}
	address, err := url.Parse(database)
	check(t, err)
	pooler := &Server{}
	pooler.Password, _ = address.User.Password()
	configure := func() error {
		users := fmt.Sprintf("%q %q\n", "postgres", pooler.Password)
		settings := fmt.Sprintf("[databases]\n* = host=%s port=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"+
			"unix_socket_dir =\nauth_type = plain\nauth_file = users\npool_mode = transaction\ndefault_pool_size = %d\n",
			address.Hostname(), address.Port(), pooler.Port, connections)
		if err := os.WriteFile(filepath.Join(pooler.dir, "users"), []byte(users), 0o644); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(pooler.dir, "pgbouncer.ini"), []byte(settings), 0o644)
	}
	check(t, pooler.create(configure, func() error {
		cmd := exec.Command(program, "pgbouncer.ini")
		cmd.Dir = pooler.dir
		if err := confine(cmd); err != nil {
			return err
		}
		return pooler.launch(cmd)
	}))
	t.Cleanup(func() { check(t, pooler.Close()) })
	return pooler.url(address.Path[1:])
}

// Dump runs pg_dump, and returns what puts the database back as it was, in one
// transaction and under whoever is connected.
func Dump(t testing.TB, database string) (restore func()) {
	t.Helper()
	dump := client(t, nil, "pg_dump", "--clean", database)
	return func() {
		t.Helper()
		client(t, dump, "psql", "--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", database)
	}
}

func client(t testing.TB, input []byte, program string, args ...string) []byte {
	t.Helper()
	bin, err := findPrograms()
	check(t, err)
	var complaints bytes.Buffer
	cmd := exec.Command(filepath.Join(bin, program), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &complaints)
	}
	return output
}
