package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

// workersAtOnce is what River's own benchmark uses.
const workersAtOnce = 2000

// A payload is one piece of work. Both queues carry it as JSON.
type payload struct {
	User int       `json:"user"`
	Due  time.Time `json:"due,omitzero"`
}

// A queue is Punctual or River, on a database of its own.
type queue interface {
	add(...payload) error
	addInTransaction(payload) error
	// work runs handlers for as long as during takes.
	work(handle func(due time.Time), during func() error) error
	// running reports whether any outcome is yet to be stored.
	running() (bool, error)
	close() error
}

const work jobs.Typed[payload] = "work"

type punctualQueue struct {
	*jobs.Scheduler
	store *sqlstore.Store
	app   *sql.DB // the application's own connections
	keyed bool
}

func openPunctual(driver, target string, concurrency int) (*punctualQueue, error) {
	store, err := sqlstore.Open(ctx, target)
	if err != nil {
		return nil, err
	}
	q := &punctualQueue{Scheduler: jobs.NewScheduler(store), store: store}
	if driver == "sqlite" {
		target += "?_pragma=busy_timeout(5000)"
	}
	if q.app, err = sql.Open(driver, target); err != nil {
		return nil, err
	}
	return q, q.Put(ctx, jobs.Job{Name: string(work), Handler: string(work), Concurrency: concurrency})
}

func (q *punctualQueue) add(items ...payload) (err error) {
	requests := make([]jobs.Request, len(items))
	for i, item := range items {
		if requests[i], err = work.Request(item); err != nil {
			return err
		}
		requests[i].At = item.Due
		if q.keyed {
			requests[i].Key = fmt.Sprint("user-", item.User)
		}
	}
	return q.Enqueue(ctx, requests...)
}

func (q *punctualQueue) addInTransaction(item payload) error {
	request, err := work.Request(item)
	if err != nil {
		return err
	}
	tx, err := q.app.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := q.EnqueueTx(ctx, tx, request); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (q *punctualQueue) work(handle func(due time.Time), during func() error) (err error) {
	work.Handle(q.Scheduler, func(_ context.Context, _ jobs.Run, item payload) error {
		handle(item.Due)
		return nil
	})
	runErr := runUntil(q.Scheduler, func() { err = during() })
	return errors.Join(runErr, err)
}

func (q *punctualQueue) running() (bool, error) {
	job, err := q.Get(ctx, string(work))
	return job.Running > 0, err
}

func (q *punctualQueue) close() error { return errors.Join(q.app.Close(), q.store.Close()) }
