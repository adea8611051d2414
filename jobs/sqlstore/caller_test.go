package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sqlitedriver "modernc.org/sqlite"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

// A driver value of its own lacks the functions that are registered with the package's.
// In that it is like any other copy of SQLite, and it needs no cgo.
func init() { sql.Register("another sqlite", &sqlitedriver.Driver{}) }

func openDB(t *testing.T, store *Store) *sql.DB {
	db := store.OpenDB()
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func mustExec(t *testing.T, db *sql.DB, query string) {
	t.Helper()
	_, err := db.ExecContext(ctx, query)
	require.NoError(t, err)
}

func valueOf[T any](t *testing.T, db *sql.DB, query string) (value T) {
	t.Helper()
	require.NoError(t, db.QueryRowContext(ctx, query).Scan(&value))
	return value
}

// transact commits what work has done, unless it fails.
func transact(db *sql.DB, level sql.IsolationLevel, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: level})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (n *node) awaitSuccesses(want int) {
	n.t.Helper()
	require.EventuallyWithT(n.t, func(c *assert.CollectT) {
		count, _ := n.CountRuns(ctx, jobs.RunQuery{States: []jobs.State{jobs.Succeeded}})
		assert.Equal(c, want, count)
	}, patience, 10*time.Millisecond)
}

func TestAnotherSQLiteIsRefusedBeforeItWrites(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "app.db")
	n := startNode(t, file)
	other, err := sql.Open("another sqlite", file+"?_pragma=busy_timeout(40000)")
	require.NoError(t, err)
	defer other.Close()
	other.SetMaxOpenConns(1)
	n.Handle("try", func(ctx context.Context, _ jobs.Run) error {
		return transact(other, sql.LevelDefault, func(tx *sql.Tx) error {
			for _, err := range []error{n.EnqueueTx(ctx, tx, jobs.Request{Job: "j"}), n.WithdrawTx(ctx, tx, "j", "key"), n.SucceedTx(ctx, tx)} {
				assert.ErrorIs(t, err, jobs.ErrInvalid)
				assert.ErrorContains(t, err, "Store.OpenDB")
			}
			return nil
		})
	})
	require.NoError(t, n.Put(ctx, jobs.Job{Name: "j", Handler: "try"}))
	require.NoError(t, n.Enqueue(ctx, jobs.Request{Job: "j"}))
	n.awaitSuccesses(1)
	assert.Zero(t, valueOf[int](t, other, "SELECT total_changes()"))
}

func TestBookingsOnOpenDBBesideANode(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		const callers, each = 4, 75
		n := startNode(t, target)
		db := openDB(t, n.store)
		mustExec(t, db, "CREATE TABLE bookings (email TEXT)")
		require.NoError(t, n.Put(ctx, jobs.Job{Name: "remind", Handler: "h"}))
		var booking sync.WaitGroup
		for caller := range callers {
			booking.Go(func() {
				for i := range each {
					assert.NoError(t, transact(db, sql.LevelDefault, func(tx *sql.Tx) error {
						if _, err := tx.ExecContext(ctx, "INSERT INTO bookings VALUES ('guest@example.com')"); err != nil {
							return err
						}
						return n.EnqueueTx(ctx, tx, jobs.Request{Job: "remind", Key: fmt.Sprint(caller, "-", i)})
					}))
				}
			})
		}
		booking.Wait()
		n.awaitSuccesses(callers * each)
		assert.Equal(t, callers*each, valueOf[int](t, db, "SELECT count(*) FROM bookings"))
		if !isPostgres(target) {
			assert.Equal(t, "ok", valueOf[string](t, db, "PRAGMA integrity_check"))
		}
	})
}

// onEachPostgres gives a test a node and the application's own connections: direct, with
// the store in a schema that is not in the application's search_path, and pooled as well.
func onEachPostgres(t *testing.T, test func(t *testing.T, n *node, app *sql.DB)) {
	t.Parallel()
	for _, setup := range []string{"direct", "in a schema", "pooled"} {
		t.Run(setup, func(t *testing.T) {
			target := pgtest.URL(t)
			appTarget := target
			if setup == "pooled" {
				target = pgtest.Pooled(t, target, 8)
				appTarget = target + "&default_query_exec_mode=simple_protocol"
			}
			app := connect(t, appTarget)
			if setup != "direct" {
				mustExec(t, app, `CREATE SCHEMA "It's mine"`)
				target += "&search_path=" + url.PathEscape(`"It's mine"`)
			}
			test(t, startNode(t, target, jobs.WithLease(time.Minute)), app)
		})
	}
}

func (n *node) waitingParams(job string) map[string]string {
	n.t.Helper()
	page, err := n.Requests(ctx, jobs.RequestQuery{Job: job, Limit: jobs.MaxPage})
	require.NoError(n.t, err)
	params := map[string]string{}
	for _, request := range page.Requests {
		params[request.Key] = request.Params
	}
	return params
}

func TestTheLaterCommitWinsThoughItEnqueuedFirst(t *testing.T) {
	onEachPostgres(t, func(t *testing.T, n *node, app *sql.DB) {
		require.NoError(t, n.Put(ctx, jobs.Job{Name: "j", Handler: "h", Paused: true}))
		for _, level := range []sql.IsolationLevel{sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelSerializable} {
			request := func(key, params string) jobs.Request { return jobs.Request{Job: "j", Key: key, Params: params} }
			require.NoError(t, transact(app, level, func(later *sql.Tx) error {
				require.NoError(t, n.EnqueueTx(ctx, later, request("replaced", "later"), request("added again", "later")))
				require.NoError(t, n.WithdrawTx(ctx, later, "j", "withdrawn"))
				return transact(app, level, func(earlier *sql.Tx) error {
					require.NoError(t, n.EnqueueTx(ctx, earlier, request("replaced", "earlier"), request("withdrawn", "earlier")))
					return n.WithdrawTx(ctx, earlier, "j", "added again")
				})
			}), level)
			assert.Equal(t, map[string]string{"replaced": "later", "added again": "later"}, n.waitingParams("j"), level)
		}
	})
}

func TestARequestAgreesWithTheRowThatItsTransactionUpdated(t *testing.T) {
	onEachPostgres(t, func(t *testing.T, n *node, app *sql.DB) {
		const rounds, rivals = 15, 3
		require.NoError(t, n.Put(ctx, jobs.Job{Name: "j", Handler: "h", Paused: true}))
		mustExec(t, app, "CREATE TABLE booking AS SELECT '' AS owner")
		for _, level := range []sql.IsolationLevel{sql.LevelReadCommitted, sql.LevelSerializable} {
			for round := range rounds {
				var racing sync.WaitGroup
				for rival := range rivals {
					racing.Go(func() {
						name := fmt.Sprint(level, " ", round, " ", rival)
						assert.NoError(t, untilSerialized(func() error {
							return transact(app, level, func(tx *sql.Tx) error {
								if err := n.EnqueueTx(ctx, tx, jobs.Request{Job: "j", Key: "booking", Params: name}); err != nil {
									return err
								}
								_, err := tx.ExecContext(ctx, "UPDATE booking SET owner = $1", name)
								return err
							})
						}))
					})
				}
				racing.Wait()
				require.Equal(t, map[string]string{"booking": valueOf[string](t, app, "SELECT owner FROM booking")}, n.waitingParams("j"))
			}
		}
	})
}

// untilSerialized tries a transaction again after each serialization failure.
func untilSerialized(try func() error) error {
	for {
		err := try()
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != "40001" {
			return err
		}
	}
}

func TestSerializableTransactionsThatShareNoRowDoNotConflict(t *testing.T) {
	onEachPostgres(t, func(t *testing.T, n *node, app *sql.DB) {
		const callers, each = 4, 15
		n.Handle("succeed", func(ctx context.Context, _ jobs.Run) error {
			return transact(app, sql.LevelSerializable, func(tx *sql.Tx) error { return n.SucceedTx(ctx, tx) })
		})
		require.NoError(t, n.Put(ctx, jobs.Job{Name: "j", Handler: "succeed", Concurrency: callers}))
		var racing sync.WaitGroup
		for caller := range callers {
			racing.Go(func() {
				for i := range each {
					assert.NoError(t, transact(app, sql.LevelSerializable, func(tx *sql.Tx) error {
						return n.EnqueueTx(ctx, tx, jobs.Request{Job: "j", Key: fmt.Sprint(caller, "-", i)})
					}))
				}
			})
		}
		racing.Wait()
		require.Eventually(t, func() bool { j, err := n.Get(ctx, "j"); return err == nil && j.Requests+j.Running == 0 }, patience, 10*time.Millisecond)
		assert.NotContains(t, n.log.String(), "serialize")
	})
}

// The grants are those of docs/stores.md.
func TestARoleThatDoesNotOwnTheTables(t *testing.T) {
	t.Parallel()
	target := pgtest.URL(t)
	open(t, target)
	address, err := url.Parse(target)
	require.NoError(t, err)
	role := "app_" + address.Path[1:]
	mustExec(t, connect(t, target), fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD 'secret';
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO %[1]s;
		GRANT USAGE, SELECT, UPDATE ON ALL SEQUENCES IN SCHEMA public TO %[1]s`, role))
	address.User = url.UserPassword(role, "secret")

	n := startNode(t, address.String())
	db := openDB(t, n.store)
	n.Handle("succeed", func(ctx context.Context, _ jobs.Run) error {
		return transact(db, sql.LevelDefault, func(tx *sql.Tx) error { return n.SucceedTx(ctx, tx) })
	})
	require.NoError(t, n.Put(ctx, jobs.Job{Name: "j", Handler: "succeed"}))
	require.NoError(t, transact(db, sql.LevelDefault, func(tx *sql.Tx) error {
		return n.EnqueueTx(ctx, tx, jobs.Request{Job: "j", Key: "k", Tenant: "acme"})
	}))
	n.awaitSuccesses(1)
	assert.Empty(t, n.log.String())
}
