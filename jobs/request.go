package jobs

import (
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
)

// Request asks for one run of a job: "do this, for that user, later". It is a
// piece of work of its own, which Job.Concurrency governs, and not the overlap or
// the missed-run policy. It becomes a [Run] when it starts.
type Request struct {
	Job    string    `json:"job"`              // a stored job, which gives the handler or app, timeout, attempts and concurrency
	Params string    `json:"params,omitempty"` // empty means the job's own
	At     time.Time `json:"at,omitzero"`      // zero means now

	// Key, if set, names the request within its job. It replaces one with the same
	// key that waits, and two with one key never run at once.
	Key string `json:"key,omitempty"`
}

// Enqueue stores requests: all of them or, after any refusal, none. It fails with
// [ErrNotFound] if a job does not exist, and with [ErrQueueFull] past [MaxRequests].
// After an error of the database or of ctx they may be stored all the same, and
// only those with a key are safe to send again.
func (s *Scheduler) Enqueue(ctx context.Context, requests ...Request) error {
	return s.book.Enqueue(ctx, forLedger(requests))
}

// EnqueueTx is Enqueue within the caller's transaction on the store's database: the
// requests exist if and when that commits. On PostgreSQL the transaction holds up
// no node, however long it stays open. After an error, roll it back.
func (s *Scheduler) EnqueueTx(ctx context.Context, tx *sql.Tx, requests ...Request) error {
	if tx == nil {
		return check.Invalid("tx", "is nil")
	}
	return s.book.Deposit(ctx, func(query string, args ...any) (int64, error) {
		result, err := tx.ExecContext(ctx, query, args...)
		if err != nil {
			return 0, err
		}
		return result.RowsAffected()
	}, forLedger(requests))
}

// EnqueuePgx is [Scheduler.EnqueueTx] for a transaction of pgx.
func (s *Scheduler) EnqueuePgx(ctx context.Context, tx pgx.Tx, requests ...Request) error {
	if tx == nil || !s.book.Store.IsServer() {
		return check.Invalid("tx", "must be a transaction on the store's PostgreSQL database")
	}
	return s.book.Deposit(ctx, func(query string, args ...any) (int64, error) {
		tag, err := tx.Exec(ctx, query, args...)
		return tag.RowsAffected(), err
	}, forLedger(requests))
}

func forLedger(requests []Request) []ledger.Request {
	return each.Map(requests, func(r Request) ledger.Request {
		r.Job = check.Lookup(r.Job)
		return ledger.Request(r)
	})
}

// Withdraw takes back the job's requests with the given keys, and returns how many
// were waiting. One that waits for a retry, or was postponed, is canceled. One that
// is running goes on, and a key that no request has is no error.
func (s *Scheduler) Withdraw(ctx context.Context, job string, keys ...string) (int, error) {
	return s.book.Withdraw(ctx, check.Lookup(job), keys)
}
