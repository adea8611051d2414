package book

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/requests"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// queryPatience is how long a query waits for its turn to file the inbox. On SQLite,
// its own caller may be the one who has the file locked.
const queryPatience = 5 * time.Second

// ReadFiled is [Read] for users' queries. It first files the inbox, so that a query sees the
// requests of a committed EnqueueTx just as it sees those of Enqueue.
//
// If the store cannot be written, the query goes ahead without those requests, because
// people need to see their jobs and runs most when something is wrong.
func ReadFiled[T any](ctx context.Context, b *Book, query func(storage.Reader) (T, error)) (T, error) {
	var inboxEnd int64
	result, err := Read(ctx, b, func(r storage.Reader) (result T, _ error) {
		if inboxEnd = r.InboxEnd(false); inboxEnd != 0 {
			return result, nil
		}
		return query(r)
	})
	if err != nil || inboxEnd == 0 {
		return result, err
	}
	_ = b.fileInboxUpTo(ctx, inboxEnd, queryPatience)
	return Read(ctx, b, query)
}

// InboxEnd is the position of the last deposit in the inbox, or 0 if there is none.
func (b *Book) InboxEnd(ctx context.Context) (int64, error) {
	return Read(ctx, b, func(r storage.Reader) (int64, error) { return r.InboxEnd(false), nil })
}

// FileInbox files all that the application's transactions have committed so far.
func (b *Book) FileInbox(ctx context.Context) error {
	end, err := b.InboxEnd(ctx)
	if err != nil || end == 0 {
		return err
	}
	return b.fileInboxUpTo(ctx, end, WriteTimeout)
}

// fileInboxUpTo takes a transaction for each batch. It gives up if one of them cannot
// even begin within patience.
func (b *Book) fileInboxUpTo(ctx context.Context, position int64, patience time.Duration) error {
	for {
		intake, err := b.fileOneBatch(ctx, patience)
		if err != nil || intake.Reaches(position) {
			return err
		}
	}
}

func (b *Book) fileOneBatch(ctx context.Context, patience time.Duration) (intake requests.Intake, err error) {
	ctx, cancel := context.WithTimeout(ctx, WriteTimeout)
	defer cancel()
	giveUp := time.AfterFunc(patience, cancel)
	defer giveUp.Stop()
	err = b.Update(ctx, func(l *ledger.Ledger) error {
		giveUp.Stop()
		intake = requests.FileInbox(l, false)
		return nil
	})
	return intake, err
}
