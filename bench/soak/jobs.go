package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

const (
	jobCount  = 10_000
	jobPeriod = 10 * time.Second
	retention = 8 * time.Second // short, so that the database has time to level off
	handler   = "work"
)

func soakJobs(ctx context.Context, st *storage) error {
	node := func(ctx context.Context) error {
		return st.withScheduler(ctx, func(s *jobs.Scheduler) error {
			s.Handle(handler, func(ctx context.Context, _ jobs.Run) error { return work(ctx) })
			return unlessDrained(s.Run(ctx))
		})
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return node(ctx) })
	group.Go(func() error { return restart(ctx, node) })
	group.Go(func() error { return manageJobs(ctx, st, "") })
	group.Go(func() error { return sendRequests(ctx, st, "") })
	return group.Wait()
}

// unlessDrained drops the error of a stop that had to interrupt runs, as most do here.
func unlessDrained(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

func (st *storage) withScheduler(ctx context.Context, use func(*jobs.Scheduler) error) error {
	store, err := sqlstore.Open(context.WithoutCancel(ctx), st.target)
	if err != nil {
		return err
	}
	s := jobs.NewScheduler(store, jobs.WithLogger(quiet), jobs.WithRetention(retention, 0), jobs.WithDrainTimeout(timeout/10))
	return errors.Join(use(s), store.Close())
}

// manageJobs puts the jobs. Then it keeps replacing them with others of new names, and cancels runs.
func manageJobs(ctx context.Context, st *storage, app string) error {
	const batch = 10
	name := func(i int) string { return fmt.Sprint("job-", i) }
	newJobs := func(from, count int) (list []jobs.Job) {
		for i := range count {
			list = append(list, jobs.Job{
				Name: name(from + i), App: app, Handler: handler, Attempts: 2, Timeout: jobs.Duration(timeout),
				Triggers: []jobs.Trigger{{Every: jobs.Duration(jobPeriod), StartAt: time.Now().Add(rand.N(jobPeriod))}},
			})
		}
		return list
	}
	return st.withScheduler(ctx, func(s *jobs.Scheduler) error {
		if err := s.Put(ctx, newJobs(0, jobCount)...); err != nil {
			return err
		}
		return repeat(ctx, 100*time.Millisecond, func(n int) error {
			var oldest []string
			for i := range batch {
				oldest = append(oldest, name(n*batch+i))
			}
			return errors.Join(s.Delete(ctx, oldest...), s.Put(ctx, newJobs(jobCount+n*batch, batch)...), cancelOne(ctx, s))
		})
	})
}

func cancelOne(ctx context.Context, s *jobs.Scheduler) error {
	page, err := s.Runs(ctx, jobs.RunQuery{States: []jobs.State{jobs.Running}, Limit: 1})
	if err != nil || len(page.Runs) == 0 {
		return err
	}
	if err := s.Cancel(ctx, page.Runs[0].ID); !errors.Is(err, jobs.ErrEnded) {
		return err
	}
	return nil
}
