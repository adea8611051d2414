package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// A nightly flow: one night fails and is run again, and earlier nights are filled in.
func ExampleScheduler_Rerun() {
	store, remove := temporaryStore()
	defer remove()
	ctx := context.Background()
	clock := fakeclock.New(time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(store, jobs.WithClock(clock), jobs.WithErrorHandler(func(errorhandling.Failure) {}))

	shopIsDown := true
	s.Handle("load", func(_ context.Context, run jobs.Run) error {
		if run.Params == "orders" && shopIsDown {
			return errors.New("the shop does not answer")
		}
		return nil
	})
	s.Handle("report", func(_ context.Context, run jobs.Run) error {
		fmt.Println("report for", run.Planned.Format(time.DateOnly))
		return nil
	})
	check(s.Put(ctx,
		jobs.Job{
			Name: "nightly", Handler: "load", Params: "calendar",
			Triggers: []jobs.Trigger{jobs.Cron("0 2 * * *")}, Children: []string{"orders", "users"},
		},
		jobs.Job{Name: "orders", Handler: "load", Params: "orders", Children: []string{"report"}},
		jobs.Job{Name: "users", Handler: "load", Params: "users", Children: []string{"report"}},
		jobs.Job{Name: "report", Handler: "report", Join: true},
	))
	running, stop := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- s.Run(running) }()
	check(s.WaitStarted(ctx))
	clock.Advance(9 * time.Hour)

	failed, err := s.Runs(ctx, jobs.RunQuery{States: []jobs.State{jobs.Failed}})
	check(err)
	flow, err := s.Flow(ctx, failed.Runs[0].ID)
	check(err)
	for _, run := range flow {
		fmt.Println(run.Job, run.State)
	}

	shopIsDown = false
	_, err = s.Rerun(ctx, failed.Runs[0].ID)
	check(err)
	clock.Advance(time.Minute)

	newYear := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	_, err = s.Backfill(ctx, "nightly", newYear, newYear.AddDate(0, 0, 2))
	check(err)
	clock.Advance(time.Minute)
	stop()
	check(<-done)
	// Output:
	// nightly succeeded
	// orders failed
	// users succeeded
	// report skipped
	// report for 2027-01-04
	// report for 2027-01-01
	// report for 2027-01-02
}
