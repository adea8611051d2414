package jobs_test

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

type Reminder struct {
	Booking string
	Email   string
}

const remind jobs.Typed[Reminder] = "remind"

// book stores a new or moved booking and its reminder, or neither.
func book(ctx context.Context, db *sql.DB, s *jobs.Scheduler, id, email string, at time.Time) error {
	request, err := remind.Request(Reminder{Booking: id, Email: email})
	if err != nil {
		return err
	}
	request.At = at.Add(-24 * time.Hour)
	request.Key = id

	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	_, err = tx.ExecContext(ctx, "INSERT INTO bookings (id, at) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET at = $2", id, at)
	if err != nil {
		return err
	}
	if err := s.EnqueueTx(ctx, tx, request); err != nil {
		return err
	}
	return tx.Commit()
}

// cancelBooking removes a booking and its reminder, or neither.
func cancelBooking(ctx context.Context, db *sql.DB, s *jobs.Scheduler, id string) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, "DELETE FROM bookings WHERE id = $1", id); err != nil {
		return err
	}
	if err := s.WithdrawTx(ctx, tx, "remind", id); err != nil {
		return err
	}
	return tx.Commit()
}

// A reminder that moves with its booking.
func ExampleScheduler_EnqueueTx() {
	store, remove := temporaryStore()
	defer remove()
	db := store.OpenDB()
	defer db.Close()
	_, err := db.Exec("CREATE TABLE bookings (id TEXT PRIMARY KEY, at TIMESTAMP)")
	check(err)

	clock := fakeclock.New(time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(store, jobs.WithClock(clock))
	remind.Handle(s, func(_ context.Context, run jobs.Run, r Reminder) error {
		fmt.Println(run.Planned.Format("Mon 15:04"), "reminding", r.Email, "of booking", r.Booking)
		return nil
	})
	check(s.Put(ctx, jobs.Job{Name: "remind", Handler: "remind", Attempts: 5}))
	defer startNode(s)()

	friday := time.Date(2027, 1, 8, 19, 0, 0, 0, time.UTC)
	check(book(ctx, db, s, "B-1", "guest@example.com", friday))
	check(book(ctx, db, s, "B-2", "other@example.com", friday))
	check(book(ctx, db, s, "B-1", "guest@example.com", friday.AddDate(0, 0, 1)))
	check(cancelBooking(ctx, db, s, "B-2"))
	clock.Advance(7 * 24 * time.Hour)
	// Output: Fri 19:00 reminding guest@example.com of booking B-1
}
