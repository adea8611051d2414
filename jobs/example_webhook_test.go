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

// Webhooks for many customers: one has a burst, and another's server is down for two days.
func ExampleScheduler_RerunAll() {
	store, remove := temporaryStore()
	defer remove()
	clock := fakeclock.New(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(store, jobs.WithClock(clock), jobs.WithErrorHandler(func(errorhandling.Failure) {}))
	isDown := map[string]bool{"initech": true}
	s.Handle("deliver", func(_ context.Context, run jobs.Run) error {
		if isDown[run.Tenant] {
			return errors.New("connection refused")
		}
		return nil
	})
	defer startNode(s)()

	check(s.Put(ctx, jobs.Job{
		Name: "webhook", Handler: "deliver", Timeout: jobs.Duration(30 * time.Second),
		Concurrency: 200, Rate: jobs.Rate{Starts: 500, Per: time.Second},
		TenantConcurrency: 5, TenantRate: jobs.Rate{Starts: 10, Per: time.Second},
		Attempts: 20, Backoff: jobs.Duration(5 * time.Second), MaxBackoff: jobs.Duration(3 * time.Hour),
	}))
	send := func(customer, event string) error {
		return s.Enqueue(ctx, jobs.Request{Job: "webhook", Tenant: customer, Params: event})
	}
	for range 50 {
		check(send("acme", "order.created"))
	}
	check(send("globex", "invoice.paid"))
	check(send("initech", "invoice.paid"))
	clock.Advance(0)

	waiting, err := s.Waiting(ctx, "webhook")
	check(err)
	fmt.Println(waiting.Due, "due, held by", waiting.Holds)
	if len(waiting.Tenants) > 0 {
		fmt.Println("most are for", waiting.Tenants[0].Tenant)
	}

	clock.Advance(48 * time.Hour)
	isDown["initech"] = false
	n, err := s.RerunAll(ctx, jobs.RunQuery{
		Job: "webhook", Tenant: "initech", States: []jobs.State{jobs.Failed},
		EndedFrom: s.Now().Add(-48 * time.Hour),
	})
	check(err)
	clock.Advance(time.Second)
	delivered, err := s.CountRuns(ctx, jobs.RunQuery{States: []jobs.State{jobs.Succeeded}})
	check(err)
	fmt.Println(n, "sent again, and", delivered, "delivered in all")
	// Output:
	// 40 due, held by map[rate:40]
	// most are for acme
	// 1 sent again, and 52 delivered in all
}
