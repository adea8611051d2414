package book

import (
	"context"
	"math"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/requests"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// Enqueue stores all of the requests or none.
func (b *Book) Enqueue(ctx context.Context, list []model.Request) error {
	batch, err := requests.NewBatch(list, b.traceIn(ctx))
	if err != nil || len(list) == 0 {
		return err
	}
	// Calls that share a transaction are filed together, after the last of them.
	_, err = submitOne(ctx, b, stepFor(batch), func(l *ledger.Ledger) (struct{}, error) { return struct{}{}, requests.Accept(l, batch) })
	return err
}

// Withdraw takes back the requests with the given keys, and returns how many were waiting.
func (b *Book) Withdraw(ctx context.Context, job string, keys []string) (int, error) {
	batch, err := requests.NewWithdrawal(job, keys)
	if err != nil {
		return 0, err
	}
	return submitOne(ctx, b, stepFor(batch), func(l *ledger.Ledger) (int, error) {
		if err := requests.Accept(l, batch); err != nil {
			return 0, err
		}
		return requests.File(l), nil
	})
}

func stepFor(batch requests.Batch) Step {
	return Step{JobNames: batch.Jobs(), Inbox: WholeInbox, requests: len(batch.Requests)}
}

// EnqueueIn is [Book.Enqueue] in a transaction of the application's.
func (b *Book) EnqueueIn(ctx context.Context, exec storage.Exec, list []model.Request) error {
	batch, err := requests.NewBatch(list, b.traceIn(ctx))
	if err != nil || len(list) == 0 {
		return err
	}
	return b.deposit(ctx, exec, batch, check.MaxRequests-len(list))
}

// WithdrawIn is [Book.Withdraw] in a transaction of the application's.
func (b *Book) WithdrawIn(ctx context.Context, exec storage.Exec, job string, keys []string) error {
	batch, err := requests.NewWithdrawal(job, keys)
	if err != nil {
		return err
	}
	return b.deposit(ctx, exec, batch, math.MaxInt)
}

// deposit adds a batch to the inbox, if its jobs exist and none has over atMost requests.
// Unless something is amiss, it needs no connection but the caller's.
func (b *Book) deposit(ctx context.Context, exec storage.Exec, batch requests.Batch, atMost int) error {
	d := storage.Deposit{Requests: batch.Requests, IfJobs: batch.Jobs(), IfAtMost: atMost}
	if !b.FollowsServer() {
		d.Now = b.Clock.Now()
	}
	stored, err := b.Store.Deposit(exec, d)
	if err == nil && !stored {
		// Find out which job is missing or full. If none is, the job may have been put after
		// the caller's transaction took its snapshot.
		if err = b.Store.Read(ctx, batch.CheckJobs); err == nil {
			d.IfAtMost, d.OrOldSnapshot = math.MaxInt, true
			stored, err = b.Store.Deposit(exec, d)
		}
	}
	if err == nil && !stored && len(batch.Requests) > 0 {
		return check.Invalid("tx", "does not see a job that the store has: it must be a transaction on the store's database")
	}
	b.Announce(ledger.News{Deposited: stored})
	return err
}
