package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

type Payment struct {
	Account string
	Cents   int64
}

const credit jobs.Typed[Payment] = "credit"

// A payment that must be booked once, though the reply to its commit is lost.
func ExampleScheduler_SucceedTx() {
	store, remove := temporaryStore()
	defer remove()
	db := store.OpenDB()
	defer db.Close()
	_, err := db.Exec("CREATE TABLE accounts AS SELECT 'A-1' AS name, 0 AS cents")
	check(err)
	clock := fakeclock.New(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(store, jobs.WithClock(clock))

	bookPayment := func(ctx context.Context, _ jobs.Run, p Payment) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		_, err = tx.ExecContext(ctx, "UPDATE accounts SET cents = cents + $1 WHERE name = $2", p.Cents, p.Account)
		if err != nil {
			return err
		}
		if err := s.SucceedTx(ctx, tx); err != nil {
			return err
		}
		return tx.Commit()
	}
	credit.Handle(s, func(ctx context.Context, run jobs.Run, p Payment) error {
		return errors.Join(bookPayment(ctx, run, p), errors.New("connection reset"))
	})
	check(s.Put(ctx, jobs.Job{Name: "credit", Handler: "credit", Attempts: 10}))
	defer startNode(s)()

	request, err := credit.Request(Payment{Account: "A-1", Cents: 2500})
	check(err)
	check(s.Enqueue(ctx, request))
	clock.Advance(time.Hour)

	var cents int64
	check(db.QueryRow("SELECT cents FROM accounts").Scan(&cents))
	page, err := s.Runs(ctx, jobs.RunQuery{Job: "credit"})
	check(err)
	fmt.Println(cents, "cents; the run has", page.Runs[0].State, "in attempt", page.Runs[0].Attempt)
	// Output: 2500 cents; the run has succeeded in attempt 1
}
