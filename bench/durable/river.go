package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

// riverQueue has the workers and the cooldown of River's own benchmark, and a
// short poll and a large pool, so that neither holds it back.
type riverQueue struct {
	pool   *pgxpool.Pool
	client *river.Client[pgx.Tx]
	handle func(payload)
	setup
}

func (payload) Kind() string { return "work" }

// poolSize is how many connections each queue's callers may keep.
const poolSize = 50

func newPool(target string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(target)
	if err != nil {
		return nil, err
	}
	config.MaxConns = poolSize
	return pgxpool.NewWithConfig(ctx, config)
}

// retryAtOnce matches the backoff of our job.
type retryAtOnce struct{}

func (retryAtOnce) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(time.Millisecond) }

func openRiver(target string, s setup) (queue, error) {
	pool, err := newPool(target)
	if err != nil {
		return nil, err
	}
	q := &riverQueue{pool: pool, setup: s}
	driver, logger := riverpgxv5.New(q.pool), slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: logger})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[payload]) error {
		if q.failsOnce && job.Attempt == 1 {
			return errFirstAttempt
		}
		q.handle(job.Args)
		return nil
	}))
	q.client, err = river.NewClient(driver, &river.Config{
		Logger: logger, Workers: workers, RetryPolicy: retryAtOnce{},
		FetchCooldown: 2 * time.Millisecond, FetchPollInterval: 20 * time.Millisecond,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workersAtOnce}},
	})
	return q, err
}

func (q *riverQueue) params(items []payload) []river.InsertManyParams {
	params := make([]river.InsertManyParams, len(items))
	for i, item := range items {
		options := &river.InsertOpts{ScheduledAt: item.Due, UniqueOpts: river.UniqueOpts{ByArgs: q.keyed}}
		params[i] = river.InsertManyParams{Args: item, InsertOpts: options}
	}
	return params
}

// add uses InsertManyFast wherever it can. That call cannot pass over a duplicate of a unique job.
func (q *riverQueue) add(items ...payload) (err error) {
	if len(items) == 1 || q.keyed {
		_, err = q.client.InsertMany(ctx, q.params(items))
	} else {
		_, err = q.client.InsertManyFast(ctx, q.params(items))
	}
	return err
}

func (q *riverQueue) addInTransaction(items ...payload) error {
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) (err error) {
		if len(items) == 1 || q.keyed {
			_, err = q.client.InsertManyTx(ctx, tx, q.params(items))
		} else {
			_, err = q.client.InsertManyFastTx(ctx, tx, q.params(items))
		}
		return err
	})
}

func (q *riverQueue) addHistory(count int) error {
	_, err := q.pool.Exec(ctx, `INSERT INTO river_job (state, attempt, max_attempts, attempted_at, finalized_at, scheduled_at, kind, args)
		SELECT 'completed', 1, 25, at, at, at, 'work', jsonb_build_object('user', n)
		FROM (SELECT n, now() - ($1::bigint - n) * interval '10 ms' AS at FROM generate_series(1, $1::bigint) AS n) AS times`, count)
	if err == nil {
		_, err = q.pool.Exec(ctx, "VACUUM ANALYZE")
	}
	return err
}

func (q *riverQueue) work(handle func(payload), during func() error) error {
	q.handle = handle
	if err := q.client.Start(ctx); err != nil {
		return err
	}
	return errors.Join(during(), q.client.Stop(ctx))
}

func (q *riverQueue) running() (running bool, err error) {
	err = q.pool.QueryRow(ctx, "SELECT EXISTS (SELECT FROM river_job WHERE state = 'running')").Scan(&running)
	return running, err
}

func (q *riverQueue) close() error {
	q.pool.Close()
	return nil
}
