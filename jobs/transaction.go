package jobs

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Tx is a transaction of the application's, on the store's database. A *sql.Tx fits,
// and so does that of sqlx. With GORM, pass tx.Statement.ConnPool. For a SQLite file,
// begin it on Store.OpenDB.
//
// On PostgreSQL it holds up no node, however long it stays open. After an error from a
// method that takes it, roll it back.
type Tx interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// EnqueueTx is [Scheduler.Enqueue] within tx: the requests exist if and when that commits.
func (s *Scheduler) EnqueueTx(ctx context.Context, tx Tx, requests ...Request) error {
	return s.book().EnqueueIn(ctx, execIn(ctx, tx), requests)
}

// WithdrawTx is [Scheduler.Withdraw] within tx: it takes effect if and when that commits.
func (s *Scheduler) WithdrawTx(ctx context.Context, tx Tx, job string, keys ...string) error {
	return s.book().WithdrawIn(ctx, execIn(ctx, tx), job, keys)
}

// SucceedTx makes a handler's writes in tx happen exactly once. The handler calls it with
// the context that it was given, and then commits tx before it returns.
//
// Of all attempts of a run, at most one transaction that called it commits: for any other,
// this call fails with [ErrEnded], or the commit fails. After that one commit the run has
// succeeded, whatever the handler returns and even if its node dies.
func (s *Scheduler) SucceedTx(ctx context.Context, tx Tx) error {
	// A pool fits Tx too. It would store the success at once, without the handler's writes.
	if _, isPool := tx.(interface{ Stats() sql.DBStats }); isPool {
		return check.Invalid("tx", "is a pool of connections: pass the transaction that has the handler's writes")
	}
	return s.host().SucceedIn(ctx, execIn(ctx, tx))
}

// EnqueuePgx is [Scheduler.EnqueueTx] for a transaction of pgx.
func (s *Scheduler) EnqueuePgx(ctx context.Context, tx pgx.Tx, requests ...Request) error {
	return s.book().EnqueueIn(ctx, s.execInPgx(ctx, tx), requests)
}

// WithdrawPgx is [Scheduler.WithdrawTx] for a transaction of pgx.
func (s *Scheduler) WithdrawPgx(ctx context.Context, tx pgx.Tx, job string, keys ...string) error {
	return s.book().WithdrawIn(ctx, s.execInPgx(ctx, tx), job, keys)
}

// SucceedPgx is [Scheduler.SucceedTx] for a transaction of pgx.
func (s *Scheduler) SucceedPgx(ctx context.Context, tx pgx.Tx) error {
	return s.host().SucceedIn(ctx, s.execInPgx(ctx, tx))
}

func execIn(ctx context.Context, tx Tx) storage.Exec {
	return func(query string, args ...any) (int64, error) {
		if tx == nil || tx == (*sql.Tx)(nil) {
			return 0, check.Invalid("tx", "is nil")
		}
		result, err := tx.ExecContext(ctx, query, args...)
		if err != nil {
			return 0, err
		}
		return result.RowsAffected()
	}
}

func (s *Scheduler) execInPgx(ctx context.Context, tx pgx.Tx) storage.Exec {
	return func(query string, args ...any) (int64, error) {
		if tx == nil || !s.book().Store.IsServer() {
			return 0, check.Invalid("tx", "must be a transaction on the store's PostgreSQL database")
		}
		tag, err := tx.Exec(ctx, query, args...)
		return tag.RowsAffected(), err
	}
}
