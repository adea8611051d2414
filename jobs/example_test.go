package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func temporaryStore() (store *sqlstore.Store, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	store, err = sqlstore.Open(context.Background(), filepath.Join(dir, "jobs.db"))
	check(err)
	return store, func() { check(errors.Join(store.Close(), os.RemoveAll(dir))) }
}

func Example() {
	store, remove := temporaryStore()
	defer remove()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	s := jobs.NewScheduler(store)
	s.Handle("report", func(ctx context.Context, run jobs.Run) error {
		fmt.Println(run.Job, run.Params, "attempt", run.Attempt)
		stop()
		return nil
	})
	check(s.Put(ctx, jobs.Job{Name: "nightly", Handler: "report", Params: "eu",
		Triggers: []jobs.Trigger{jobs.Cron("0 2 * * *").In("Europe/Berlin")}}))
	_, err := s.RunNowWith(ctx, "nightly", "us")
	check(err)
	check(s.Run(ctx))
	// Output: nightly us attempt 1
}

// Three days pass in an instant, on a real store.
func ExampleWithClock() {
	store, remove := temporaryStore()
	defer remove()

	clock := fakeclock.New(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(store, jobs.WithClock(clock))
	s.Handle("report", func(ctx context.Context, run jobs.Run) error {
		fmt.Println(run.Planned.Format("Mon 15:04"))
		return nil
	})
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()

	check(s.Put(ctx, jobs.Job{Name: "nightly", Handler: "report", Triggers: []jobs.Trigger{jobs.Cron("0 2 * * *")}}))
	clock.Advance(3 * 24 * time.Hour)
	stop()
	check(<-done)
	// Output:
	// Fri 02:00
	// Sat 02:00
	// Sun 02:00
}

func ExampleScheduler_PutCalendar() {
	store, remove := temporaryStore()
	defer remove()
	s := jobs.NewScheduler(store, jobs.WithClock(fakeclock.New(time.Date(2027, 12, 23, 0, 0, 0, 0, time.UTC))))

	check(s.PutCalendar(ctx, jobs.Calendar{Name: "closed", Weekdays: []string{"sat", "sun"}, Dates: []string{"12-24"}}))
	preview, err := s.Preview(ctx, jobs.Trigger{Cron: "0 9 * * *", Zone: "Europe/Berlin", Calendar: "closed"}, 2)
	check(err)
	for _, at := range preview.Times {
		fmt.Println(at.Format("Mon Jan 2 15:04 MST"))
	}
	// Output:
	// Thu Dec 23 09:00 CET
	// Mon Dec 27 09:00 CET
}

func ExampleFieldError() {
	store, remove := temporaryStore()
	defer remove()

	err := jobs.NewScheduler(store).Put(ctx, jobs.Job{Name: "sync", Handler: "sync", Children: []string{"index"}})
	if fault, ok := errors.AsType[*jobs.FieldError](err); ok {
		fmt.Println(fault.Field)
		fmt.Println(fault)
	}
	// Output:
	// children[0]
	// job "sync": children[0]: there is no job "index"
}
