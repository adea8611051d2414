package main

import (
	"crypto/rand"
	"log/slog"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// dbosQueue has a short poll and a large pool, so that neither holds it back. Its
// workflows have no steps. It does only what the limits part needs.
type dbosQueue struct {
	queue // nil: the rest is not called
	setup
	pool    *pgxpool.Pool
	context dbos.Context
	handle  func(payload)
}

const dbosName = "work"

func openDBOS(target string, s setup) (queue, error) {
	pool, err := newPool(target)
	if err != nil {
		return nil, err
	}
	q := &dbosQueue{setup: s, pool: pool}
	config := dbos.Config{AppName: "bench", ApplicationVersion: "1", ExecutorID: rand.Text(), SystemDBPool: pool, Logger: slog.New(slog.DiscardHandler)}
	if q.context, err = dbos.NewContext(ctx, config); err != nil {
		return nil, err
	}
	dbos.RegisterWorkflow(q.context, func(_ dbos.Context, item payload) (bool, error) {
		q.handle(item)
		return true, nil
	}, dbos.WithWorkflowName(dbosName))

	options := []dbos.QueueOption{dbos.WithQueueBasePollingInterval(20 * time.Millisecond), dbos.WithWorkerConcurrency(s.concurrency)}
	if s.tenantConcurrency > 0 {
		options = append(options, dbos.WithPartitionConcurrency(s.tenantConcurrency))
	}
	if s.rate.Starts > 0 {
		options = append(options, dbos.WithRateLimiter(&dbos.RateLimiter{Limit: s.rate.Starts, Period: s.rate.Per}))
	}
	_, err = dbos.RegisterQueue(q.context, dbosName, options...)
	return q, err
}

// add puts many in one transaction, as DBOS has no call for a batch.
func (q *dbosQueue) add(items ...payload) error {
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		for _, item := range items {
			options := []dbos.EnqueueOption{dbos.WithEnqueueTransaction(tx)}
			if q.tenantConcurrency > 0 {
				options = append(options, dbos.WithEnqueueQueuePartitionKey(q.tenantOf(item)))
			}
			if _, err := dbos.Enqueue[bool](q.context, dbosName, dbosName, item, options...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (q *dbosQueue) work(handle func(payload), during func() error) error {
	q.handle = handle
	if err := dbos.Launch(q.context); err != nil {
		return err
	}
	return during()
}

func (q *dbosQueue) close() error {
	err := dbos.Shutdown(q.context, 30*time.Second)
	q.pool.Close()
	return err
}
