//go:build unix

package main

import (
	"database/sql"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// startMariaDB returns the loopback address of a throw-away server, and its administrator's connection.
func startMariaDB(t *testing.T) (address string, admin *sql.DB) {
	server, err := exec.LookPath("mariadbd")
	if err != nil {
		server, err = exec.LookPath("/usr/sbin/mariadbd")
	}
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("MariaDB is not installed (Debian: apt-get install mariadb-server)")
	}
	require.NoError(t, err)
	me, err := user.Current()
	require.NoError(t, err)
	dir, err := os.MkdirTemp("", "mariadb") // short, since a socket's path must be
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })

	options := func(more ...string) []string {
		return append([]string{
			"--no-defaults", "--user=" + me.Username, "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir,
			"--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M", "--innodb-flush-log-at-trx-commit=0",
		}, more...)
	}
	printed, err := exec.Command("mariadb-install-db", options("--skip-test-db", "--skip-name-resolve", "--auth-root-authentication-method=normal")...).CombinedOutput()
	require.NoError(t, err, "%s", printed)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address = listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	require.NoError(t, listener.Close())
	socket := filepath.Join(dir, "socket")
	process := exec.Command(server, options("--bind-address=127.0.0.1", "--port="+port, "--socket="+socket, "--skip-name-resolve")...)
	require.NoError(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})

	admin, err = sql.Open("mysql", "root@unix("+socket+")/?multiStatements=true")
	require.NoError(t, err)
	t.Cleanup(func() { _ = admin.Close() })
	require.Eventually(t, func() bool { return admin.PingContext(t.Context()) == nil }, patience, glance)
	return address, admin
}
