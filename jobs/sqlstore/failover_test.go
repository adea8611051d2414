package sqlstore

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// An address is a name or a virtual IP: it leads new connections to one server
// and leaves the open ones where they are.
type address struct {
	net.Listener
	port atomic.Int64
	open sync.Map
}

func newAddress(t *testing.T, to *pgtest.Server) *address {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	a := &address{Listener: listener}
	a.leadTo(to)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go a.relay(client)
		}
	}()
	return a
}

func (a *address) relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", local(int(a.port.Load())))
	if err != nil {
		return
	}
	a.open.Store(server, true)
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

func (a *address) leadTo(s *pgtest.Server) { a.port.Store(int64(s.Port)) }

func (a *address) dropConnections() {
	for conn := range a.open.Range {
		_ = conn.(net.Conn).Close()
	}
}

func local(port int) string { return fmt.Sprint("127.0.0.1:", port) }

func TestFailover(t *testing.T) {
	t.Parallel()
	primary := pgtest.Start(t)
	direct := primary.URL(t)
	at := func(host string) string { return strings.Replace(direct, local(primary.Port), host, 1) }
	require.NoError(t, jobs.NewScheduler(open(t, direct)).Put(ctx, jobs.Job{Name: "job", Handler: "h"}))
	standby := primary.Standby(t)
	address := newAddress(t, primary)
	n := startNode(t, at(address.Addr().String()), jobs.WithLease(10*time.Second))
	n.complete("job", "")

	t.Run("a standby is refused, or passed over", func(t *testing.T) {
		_, err := Open(ctx, at(local(standby.Port)))
		assert.ErrorContains(t, err, "is a standby")
		assert.NoError(t, storage.Of(open(t, at(local(standby.Port)+","+local(primary.Port)))).CheckWritable(ctx))
	})
	t.Run("the address leads to a standby for a while", func(t *testing.T) {
		address.leadTo(standby)
		address.dropConnections()
		assert.ErrorContains(t, n.Ping(ctx), "is a standby")
		n.awaitLog("cannot renew the lease.*is a standby")
		waiting, err := jobs.NewScheduler(open(t, direct)).RunNow(ctx, "job")
		require.NoError(t, err)
		address.leadTo(primary)
		require.NoError(t, n.Ping(ctx))
		n.awaitSuccess(waiting.ID)
		assert.Equal(t, 1, strings.Count(n.log.String(), "cannot renew the lease"))
	})
	t.Run("the old primary is made read-only and keeps its connections", func(t *testing.T) {
		require.NoError(t, primary.Exec("postgres", "ALTER SYSTEM SET default_transaction_read_only = on"))
		require.NoError(t, primary.Exec("postgres", "SELECT pg_reload_conf()"))
		require.Eventually(t, func() bool { return n.Ping(ctx) != nil }, patience, 10*time.Millisecond)
		n.awaitLog("cannot renew the lease.*database is read-only")
		health, err := n.StoreHealth(ctx)
		require.NoError(t, err, "it can still be read")
		assert.False(t, health.Writable)

		require.NoError(t, standby.Exec("postgres", "SELECT pg_promote()"))
		address.leadTo(standby)
		n.complete("later", "")
		n.awaitLog("database was restored; it has joined again")
	})
}

func TestSessionInTheWayIsNamed(t *testing.T) {
	t.Parallel()
	target := pgtest.Start(t).URL(t) // the transaction is in the way of a whole server
	n := startNode(t, target)
	n.complete("job", "")
	tx, err := connect(t, target+"&application_name=forgotten").BeginTx(ctx, nil)
	require.NoError(t, err)
	_, err = tx.ExecContext(ctx, "SELECT * FROM punctual_schedules FOR UPDATE")
	require.NoError(t, err)
	n.awaitLog(`has locked Punctual's tables or rows.*session \d+ \(user postgres, application 'forgotten'\)`)
	health, err := n.StoreHealth(ctx)
	require.NoError(t, err)
	assert.Contains(t, health.Blocker, "forgotten")
	assert.Greater(t, health.BlockedFor, 4*time.Second)
	require.NoError(t, tx.Rollback())
}
