package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

// sendRequests enqueues for ever new tenants, half of the time in transactions of its own.
// It withdraws some of the requests, and reruns those that have failed.
func sendRequests(ctx context.Context, st *storage, app string) error {
	const job, batch, tenantsPerBatch = "requests", 50, 5
	store, err := sqlstore.Open(context.WithoutCancel(ctx), st.target)
	if err != nil {
		return err
	}
	defer store.Close()
	db := store.OpenDB()
	defer db.Close()
	s := jobs.NewScheduler(store, jobs.WithLogger(quiet))
	err = s.Put(ctx, jobs.Job{
		Name: job, App: app, Handler: handler, Timeout: jobs.Duration(timeout),
		Rate:              jobs.Rate{Starts: 1000, Per: time.Second},
		TenantRate:        jobs.Rate{Starts: 5, Per: time.Second},
		TenantConcurrency: 3,
	})
	if err != nil {
		return err
	}
	inTransaction := func(requests []jobs.Request) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		if err := errors.Join(s.EnqueueTx(ctx, tx, requests...), s.WithdrawTx(ctx, tx, job, requests[0].Key)); err != nil {
			return errors.Join(err, tx.Rollback())
		}
		return tx.Commit()
	}
	return repeat(ctx, 200*time.Millisecond, func(n int) error {
		requests := make([]jobs.Request, batch)
		for i := range requests {
			requests[i] = jobs.Request{Job: job, Key: fmt.Sprint(n/2, "-", i), Tenant: fmt.Sprint(n, "-", i%tenantsPerBatch)}
		}
		if n%2 == 0 {
			return inTransaction(requests)
		}
		_, err := s.RerunAll(ctx, jobs.RunQuery{Job: job, States: []jobs.State{jobs.Failed}})
		return errors.Join(err, s.Enqueue(ctx, requests...))
	})
}
