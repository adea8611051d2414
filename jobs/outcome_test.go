package jobs_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

// hear restarts the scheduler, and returns what tells the kinds of events since then.
func (r *rig) hear() (kinds func() []facade.EventKind) {
	var mu sync.Mutex
	var heard []facade.EventKind
	r.restart(jobs.WithListener(func(e facade.Event) {
		mu.Lock()
		defer mu.Unlock()
		heard = append(heard, e.Kind)
	}))
	return func() []facade.EventKind {
		mu.Lock()
		defer mu.Unlock()
		return heard
	}
}

func TestAPostponedAttemptIsNeitherSuccessNorFailure(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		heard := r.hear()
		r.handle("later", func(context.Context, jobs.Run) error {
			if r.clock.Now().Equal(start) {
				return jobs.Postpone(time.Minute)
			}
			return nil
		})
		r.put(job("j", "later"))
		r.enqueue(jobs.Request{Job: "j"})
		r.clock.Advance(time.Hour)
		assert.Equal(t, []facade.EventKind{facade.Started, facade.Postponed, facade.Started, facade.Finished}, heard())
	})
}

// bookOnce adds a row to the table "books", in a transaction that calls SucceedTx.
func (r *rig) bookOnce(ctx context.Context, commits bool) error {
	tx := r.begin()
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.Exec("INSERT INTO books VALUES (1)"); err != nil {
		return err
	}
	if err := r.SucceedTx(ctx, tx); err != nil || !commits {
		return err
	}
	return tx.Commit()
}

func (r *rig) createBooks() {
	_, err := r.app.Exec("CREATE TABLE books (n INTEGER)")
	require.NoError(r.t, err)
}

func TestAfterSucceedTxTheRunHasSucceededWhateverFollows(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.createBooks()
		heard := r.hear()
		endings := map[string]func(context.Context) error{
			"nil":      func(context.Context) error { return nil },
			"error":    func(context.Context) error { return errBoom },
			"panic":    func(context.Context) error { panic("boom") },
			"postpone": func(context.Context) error { return jobs.Postpone(time.Second) },
			"timeout":  func(ctx context.Context) error { return executor.Sleep(ctx, day) },
			"cancel": func(ctx context.Context) error {
				_, err := r.CancelAll(context.WithoutCancel(ctx), jobs.RunQuery{})
				assert.NoError(t, err)
				return errBoom
			},
			"withdraw": func(ctx context.Context) error {
				_, err := r.Withdraw(ctx, "pay", "withdraw")
				assert.NoError(t, err)
				return errBoom
			},
		}
		r.handle("pay", func(ctx context.Context, run jobs.Run) error {
			assert.NoError(t, r.bookOnce(ctx, true))
			assert.ErrorIs(t, r.bookOnce(ctx, true), jobs.ErrEnded)
			return endings[run.Params](ctx)
		})
		r.put(jobs.Job{Name: "pay", Handler: "pay", Attempts: 3, Timeout: jobs.Duration(time.Minute), Children: []string{"receipt"}}, job("receipt", "ok"))
		for ending := range endings {
			r.enqueue(jobs.Request{Job: "pay", Key: ending, Params: ending})
			r.clock.Advance(time.Hour)
		}
		for _, run := range r.runs("pay") {
			assert.Equal(t, []any{jobs.Succeeded, 1}, []any{run.State, run.Attempt}, run.Params)
		}
		assert.Equal(t, len(endings), r.rowsIn("books"))
		assert.Len(t, r.runs("receipt"), len(endings))
		assert.NotContains(t, heard(), facade.Failed)
		assert.NotContains(t, heard(), facade.Postponed)
	})
}

func TestSucceedTxCountsOnlyIfItsAttemptCommits(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.createBooks()
		var firstAttempt context.Context
		r.handle("pay", func(ctx context.Context, run jobs.Run) error {
			if run.Attempt == 1 {
				firstAttempt = context.WithoutCancel(ctx)
				assert.ErrorIs(t, r.SucceedTx(ctx, r.app), jobs.ErrInvalid, "a pool is no transaction")
				return errors.Join(r.bookOnce(ctx, false), errBoom)
			}
			assert.ErrorIs(t, r.bookOnce(firstAttempt, true), jobs.ErrEnded, "during the next attempt")
			return r.bookOnce(ctx, true)
		})
		r.put(jobs.Job{Name: "pay", Handler: "pay", Attempts: 3})
		run := r.runNow("pay")
		assert.ErrorIs(t, r.bookOnce(firstAttempt, true), jobs.ErrEnded, "between attempts")
		r.clock.Advance(time.Hour)
		assert.ErrorIs(t, r.bookOnce(firstAttempt, true), jobs.ErrEnded, "after the run")
		run = r.getRun(run.ID)
		assert.Equal(t, []any{jobs.Succeeded, 2, 1}, []any{run.State, run.Attempt, r.rowsIn("books")})
	})
}

func TestOfTwoOpenTransactionsOneSucceeds(t *testing.T) {
	t.Parallel()
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.Serializable} {
		r := newRig(t, pgtest.URL(t))
		r.createBooks()
		var open []pgx.Tx
		r.handle("pay", func(ctx context.Context, run jobs.Run) error {
			conn, err := pgx.Connect(ctx, r.target)
			if !assert.NoError(t, err) {
				return err
			}
			t.Cleanup(func() { assert.NoError(t, conn.Close(context.Background())) })
			tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: level})
			assert.NoError(t, err)
			_, err = tx.Exec(ctx, "INSERT INTO books VALUES (1)")
			assert.NoError(t, errors.Join(err, r.SucceedPgx(ctx, tx)))
			if open = append(open, tx); run.Attempt == 1 {
				return errBoom // and leaves its transaction open, which holds up no retry
			}
			assert.Error(t, open[0].Commit(ctx))
			return errors.Join(tx.Commit(ctx), errBoom)
		})
		r.put(jobs.Job{Name: "pay", Handler: "pay", Attempts: 3})
		r.enqueue(jobs.Request{Job: "pay"})
		r.clock.Advance(time.Hour)
		run := r.runs("pay")[0]
		assert.Equal(t, []any{jobs.Succeeded, 2, 1, 0}, []any{run.State, run.Attempt, r.rowsIn("books"), r.rowsIn("punctual_successes")}, level)
	}
}
