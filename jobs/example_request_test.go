package jobs_test

import (
	"context"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func ExampleScheduler_Enqueue() {
	store, remove := temporaryStore()
	defer remove()
	clock := fakeclock.New(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(store, jobs.WithClock(clock))
	s.Handle("expire", func(_ context.Context, run jobs.Run) error {
		fmt.Println(run.Planned.Format("15:04"), "emptying cart", run.Params)
		return nil
	})
	defer startNode(s)()

	check(s.Put(ctx, jobs.Job{Name: "expire-cart", Handler: "expire", Concurrency: 20}))
	touch := func(cart string) error {
		return s.Enqueue(ctx, jobs.Request{Job: "expire-cart", Key: cart, Params: cart, At: s.Now().Add(time.Hour)})
	}
	check(touch("17"))
	check(touch("18"))
	clock.Advance(30 * time.Minute)
	check(touch("17"))
	_, err := s.Withdraw(ctx, "expire-cart", "18")
	check(err)
	clock.Advance(24 * time.Hour)
	// Output: 10:30 emptying cart 17
}

func ExamplePostpone() {
	store, remove := temporaryStore()
	defer remove()
	clock := fakeclock.New(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(store, jobs.WithClock(clock))
	reopens := clock.Now().Add(10 * time.Minute)
	s.Handle("sync", func(_ context.Context, run jobs.Run) error {
		if wait := clock.Until(reopens); wait > 0 {
			return jobs.Postpone(wait)
		}
		fmt.Println(clock.Now().Format("15:04"), "attempt", run.Attempt)
		return nil
	})
	defer startNode(s)()

	check(s.Put(ctx, jobs.Job{Name: "sync", Handler: "sync"}))
	check(s.Enqueue(ctx, jobs.Request{Job: "sync"}))
	clock.Advance(time.Hour)
	// Output: 09:10 attempt 1
}

func startNode(s *jobs.Scheduler) (stop func()) {
	running, cancel := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- s.Run(running) }()
	check(s.WaitStarted(ctx))
	return func() {
		cancel()
		check(<-done)
	}
}
