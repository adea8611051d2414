package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

const work jobs.Typed[payload] = "work"

type punctualQueue struct {
	*jobs.Scheduler
	setup
	store *sqlstore.Store
	app   *sql.DB // the application's own connections
}

func openPunctual(target string, s setup) (queue, error) {
	store, err := sqlstore.Open(ctx, target)
	if err != nil {
		return nil, err
	}
	quiet := jobs.WithLogger(slog.New(slog.DiscardHandler))
	q := &punctualQueue{Scheduler: jobs.NewScheduler(store, quiet), setup: s, store: store, app: store.OpenDB()}
	q.app.SetMaxIdleConns(poolSize)
	list := make([]jobs.Job, max(s.jobs, 1))
	for i := range list {
		list[i] = jobs.Job{
			Name: q.jobOf(i), Handler: string(work), Attempts: 2, Backoff: jobs.Duration(time.Millisecond),
			Concurrency: s.concurrency, TenantConcurrency: s.tenantConcurrency, Rate: s.rate,
		}
	}
	return q, q.Put(ctx, list...)
}

func (q *punctualQueue) jobOf(user int) string { return "job-" + strconv.Itoa(user%max(q.jobs, 1)) }

func (q *punctualQueue) requests(items []payload) []jobs.Request {
	requests := make([]jobs.Request, len(items))
	for i, item := range items {
		r, _ := work.Request(item) // a payload always encodes
		r.Job, r.At, r.Tenant = q.jobOf(item.User), item.Due, q.tenantOf(item)
		if q.keyed {
			r.Key = fmt.Sprint("user-", item.User)
		}
		requests[i] = r
	}
	return requests
}

func (q *punctualQueue) add(items ...payload) error { return q.Enqueue(ctx, q.requests(items)...) }

func (q *punctualQueue) addInTransaction(items ...payload) error {
	tx, err := q.app.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := q.EnqueueTx(ctx, tx, q.requests(items)...); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (q *punctualQueue) addHistory(count int) error {
	if err := q.addEnded(count, jobs.Succeeded); err != nil {
		return err
	}
	_, err := q.app.ExecContext(ctx, "VACUUM ANALYZE")
	return err
}

// addEnded stores so many ended runs of the first job, 10 ms apart.
func (q *punctualQueue) addEnded(count int, state jobs.State) error {
	_, err := q.app.ExecContext(ctx, `WITH RECURSIVE times(n, at) AS (
			SELECT CAST($1 AS BIGINT), CAST($2 AS BIGINT) UNION ALL SELECT n - 1, at - 10000000 FROM times WHERE n > 1
		)
		INSERT INTO punctual_runs
		(id, job_id, job, app, state, planned_at, started_at, ended_at, attempt, shards, last_id, times, cause, handler, node, worker, message, params)
		SELECT n, 1, 'job-0', '', CAST($3 AS TEXT), at, at, at, 1, 0, 0, 1, 'request', 'work', 'node', '', '', '{"user":' || n || '}'
		FROM times ORDER BY n`, count, time.Now().UnixNano(), string(state))
	return err
}

func (q *punctualQueue) work(handle func(payload), during func() error) (err error) {
	work.Handle(q.Scheduler, func(_ context.Context, run jobs.Run, item payload) error {
		if q.failsOnce && run.Attempt == 1 {
			return errFirstAttempt
		}
		handle(item)
		return nil
	})
	runErr := runUntil(q.Scheduler, func() {
		if err = q.WaitStarted(ctx); err == nil {
			err = during()
		}
	})
	return errors.Join(runErr, err)
}

func (q *punctualQueue) running() (running bool, err error) {
	err = q.app.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM punctual_open_runs)").Scan(&running)
	return running, err
}

func (q *punctualQueue) close() error { return errors.Join(q.app.Close(), q.store.Close()) }
