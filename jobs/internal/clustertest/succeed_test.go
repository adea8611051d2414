//go:build unix

package clustertest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

// The places at which a payment's first attempt stops, if its parameters name one.
const (
	beforeSucceed = "before SucceedTx"
	beforeCommit  = "before the commit"
	afterCommit   = "after the commit"
)

// pay is a node's handler: it books one payment, exactly once. Where it stops,
// it waits until its node has lost the run, and then goes on as if nothing had happened.
func pay(handlerCtx context.Context, s *jobs.Scheduler, db *sql.DB, run jobs.Run) (err error) {
	ctx := context.WithoutCancel(handlerCtx)
	reach := func(place string) {
		time.Sleep(rand.N(5 * time.Millisecond)) // so that a signal can find it anywhere
		if run.Params == place && run.Attempt == 1 {
			fmt.Println("stopped", place)
			<-handlerCtx.Done()
		}
	}
	defer func() { fmt.Printf("paid %s, attempt %d: %v\n", run.Params, run.Attempt, err) }()
	// Each attempt has a row of its own, so that no lock of the application's keeps two apart.
	const insert = "INSERT INTO payments VALUES ($1, 1)"
	if *withPgx {
		conn, err := pgx.Connect(ctx, *database)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		defer reach(afterCommit)
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, insert, run.Key); err != nil {
				return err
			}
			reach(beforeSucceed)
			defer reach(beforeCommit)
			return s.SucceedPgx(ctx, tx)
		})
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, insert, run.Key); err != nil {
		return err
	}
	reach(beforeSucceed)
	if err := s.SucceedTx(ctx, tx); err != nil {
		return err
	}
	reach(beforeCommit)
	defer reach(afterCommit)
	return tx.Commit()
}

// A bank is a cluster with the job "pay" and its table.
type bank struct {
	*cluster
	db    *sql.DB
	asked int
}

func newBank(t *testing.T, target string) *bank {
	store, err := sqlstore.Open(ctx, target)
	require.NoError(t, err)
	b := &bank{cluster: newCluster(t, target), db: store.OpenDB()}
	t.Cleanup(func() { assert.NoError(t, errors.Join(b.db.Close(), store.Close())) })
	_, err = b.db.Exec("CREATE TABLE payments (name TEXT, amount INTEGER)")
	require.NoError(t, err)
	require.NoError(t, b.Put(ctx, jobs.Job{Name: "pay", Handler: "pay", Concurrency: 6}))
	return b
}

// ask enqueues a payment for each of the parameters.
func (b *bank) ask(params ...string) {
	var requests []jobs.Request
	for _, text := range params {
		b.asked++
		requests = append(requests, jobs.Request{Job: "pay", Key: fmt.Sprint(b.asked), Params: text})
	}
	require.NoError(b.t, b.Enqueue(ctx, requests...))
}

func (b *bank) awaitSuccesses() {
	b.await("every run to succeed", func() bool {
		n, _ := b.CountRuns(ctx, jobs.RunQuery{States: []jobs.State{jobs.Succeeded}})
		return n == b.asked
	})
}

func (b *bank) expectEachPaidOnce() {
	var total, distinct int
	require.NoError(b.t, b.db.QueryRow("SELECT sum(amount), count(DISTINCT name) FROM payments").Scan(&total, &distinct))
	assert.Equal(b.t, []int{b.asked, b.asked}, []int{total, distinct})
}

func TestPaymentsThroughFreezesAndKills(t *testing.T) {
	t.Parallel()
	for _, driver := range []string{"-pgx=false", "-pgx=true"} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			b := newBank(t, pgtest.URL(t))
			places := []string{beforeSucceed, beforeCommit, afterCommit}
			for _, victim := range []string{"killed", "frozen"} {
				b.start(victim, shortLease, driver)
				b.ask(places...)
				for _, place := range places {
					b.awaitLine(victim + ": stopped " + place)
				}
				b.ask(make([]string, 40)...)
				b.awaitLine(victim + ": paid , attempt 1")
				b.signal(victim, map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP}[victim])

				successor := "successor of " + victim[:1]
				b.start(successor, shortLease, driver)
				b.awaitSuccesses()
				b.signal(successor, syscall.SIGTERM)
				require.NoError(t, b.nodes[successor].wait())
			}
			b.signal("frozen", syscall.SIGCONT)
			for _, place := range places {
				b.awaitLine("frozen: paid " + place)
			}
			b.signal("frozen", syscall.SIGTERM)
			require.NoError(t, b.nodes["frozen"].wait())
			b.expectEachPaidOnce()
			assert.Len(t, b.said("paid "+beforeCommit+", attempt 2: <nil>"), 2)
			assert.Empty(t, b.said("paid "+afterCommit+", attempt 2"), "no attempt follows a commit")
		})
	}
}

// SQLite has one writer, so only one payment at a time can stop inside its transaction, and
// a node that is frozen there holds up the file.
func TestPaymentsThroughKillsOnSQLite(t *testing.T) {
	t.Parallel()
	b := newBank(t, filepath.Join(t.TempDir(), "jobs.db"))
	b.start("killed at random", shortLease)
	b.ask(afterCommit)
	b.awaitLine("stopped " + afterCommit)
	b.ask(make([]string, 40)...)
	b.awaitLine("paid , attempt 1")
	b.signal("killed at random", syscall.SIGKILL)

	b.start("killed in a transaction", shortLease)
	b.ask(beforeCommit)
	b.awaitLine("stopped " + beforeCommit)
	b.signal("killed in a transaction", syscall.SIGKILL)

	b.start("successor", shortLease)
	b.awaitSuccesses()
	b.expectEachPaidOnce()
	assert.Empty(t, b.said("paid "+afterCommit+", attempt 2"), "no attempt follows a commit")
}
