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
)

// riverQueue has the workers and the cooldown of River's own benchmark, and a
// short poll and a large pool, so that neither holds it back.
type riverQueue struct {
	pool   *pgxpool.Pool
	client *river.Client[pgx.Tx]
	handle func(due time.Time)
}

func (payload) Kind() string { return "work" }

func openRiver(target string) (queue, error) {
	config, err := pgxpool.ParseConfig(target)
	if err != nil {
		return nil, err
	}
	config.MaxConns = 50
	q := &riverQueue{}
	if q.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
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
		q.handle(job.Args.Due)
		return nil
	}))
	q.client, err = river.NewClient(driver, &river.Config{
		Logger: logger, Workers: workers,
		FetchCooldown: 2 * time.Millisecond, FetchPollInterval: 20 * time.Millisecond,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workersAtOnce}},
	})
	return q, err
}

func (q *riverQueue) add(items ...payload) error {
	if len(items) == 1 {
		_, err := q.client.Insert(ctx, items[0], &river.InsertOpts{ScheduledAt: items[0].Due})
		return err
	}
	params := make([]river.InsertManyParams, len(items))
	for i, item := range items {
		params[i] = river.InsertManyParams{Args: item, InsertOpts: &river.InsertOpts{ScheduledAt: item.Due}}
	}
	_, err := q.client.InsertManyFast(ctx, params)
	return err
}

func (q *riverQueue) addInTransaction(item payload) error {
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		_, err := q.client.InsertTx(ctx, tx, item, nil)
		return err
	})
}

func (q *riverQueue) work(handle func(due time.Time), during func() error) error {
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
