package jobs_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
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

type Reminder struct {
	Booking int64
	Email   string
}

const remind jobs.Typed[Reminder] = "remind"

// book stores a booking and its reminder, or neither.
func book(ctx context.Context, db *sql.DB, s *jobs.Scheduler, email string, at time.Time) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()

	var id int64
	err = tx.QueryRowContext(ctx, "INSERT INTO bookings (email) VALUES ($1) RETURNING id", email).Scan(&id)
	if err != nil {
		return err
	}
	request, err := remind.Request(Reminder{Booking: id, Email: email})
	if err != nil {
		return err
	}
	request.At = at.Add(-24 * time.Hour)
	request.Key = fmt.Sprint("booking-", id)
	if err := s.EnqueueTx(ctx, tx, request); err != nil {
		return err
	}
	return tx.Commit()
}

func ExampleScheduler_EnqueueTx() {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "app.db")
	store, err := sqlstore.Open(ctx, file)
	check(err)
	defer store.Close()
	db, err := sql.Open("sqlite", file+"?_pragma=busy_timeout(5000)&_txlock=immediate")
	check(err)
	defer db.Close()
	_, err = db.Exec("CREATE TABLE bookings (id INTEGER PRIMARY KEY, email TEXT)")
	check(err)

	clock := fakeclock.New(time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(store, jobs.WithClock(clock))
	remind.Handle(s, func(_ context.Context, run jobs.Run, r Reminder) error {
		fmt.Println(run.Planned.Format("Mon 15:04"), "reminding", r.Email, "of booking", r.Booking)
		return nil
	})
	check(s.Put(ctx, jobs.Job{Name: "remind", Handler: "remind", Attempts: 5}))
	defer startNode(s)()

	check(book(ctx, db, s, "guest@example.com", time.Date(2027, 1, 8, 19, 0, 0, 0, time.UTC)))
	clock.Advance(7 * 24 * time.Hour)
	// Output: Thu 19:00 reminding guest@example.com of booking 1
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
