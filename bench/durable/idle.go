package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

// idleCost is how much of each second a node with nothing due spends in its store.
func idleCost(target string) (time.Duration, error) {
	const settle, window = time.Second / 2, 2 * time.Second
	store, err := sqlstore.Open(ctx, target)
	if err != nil {
		return 0, err
	}
	var busy, spent atomic.Int64
	s := jobs.NewScheduler(newTimed(store, store.Read, store.Write, store.WriteLease, &busy))
	s.Handle("idle", func(context.Context, jobs.Run) error { return nil })
	err = runUntil(s, func() {
		time.Sleep(settle)
		before := busy.Load()
		time.Sleep(window)
		spent.Store(busy.Load() - before)
	})
	return time.Duration(spent.Load()) / (window / time.Second), errors.Join(err, store.Close())
}

type call[F any] = func(context.Context, F) error

// timed is a store that adds up how long its calls take. Its parameters stand
// for types that are internal to package jobs.
type timed[R, W any] struct {
	*sqlstore.Store
	read         call[R]
	write, lease call[W]
	busy         *atomic.Int64
}

func newTimed[R, W any](store *sqlstore.Store, read call[R], write, lease call[W], busy *atomic.Int64) timed[R, W] {
	return timed[R, W]{store, read, write, lease, busy}
}

func (t timed[R, W]) add(began time.Time) { t.busy.Add(int64(time.Since(began))) }

func (t timed[R, W]) Read(ctx context.Context, f R) error {
	defer t.add(time.Now())
	return t.read(ctx, f)
}

func (t timed[R, W]) Write(ctx context.Context, f W) error {
	defer t.add(time.Now())
	return t.write(ctx, f)
}

func (t timed[R, W]) WriteLease(ctx context.Context, f W) error {
	defer t.add(time.Now())
	return t.lease(ctx, f)
}
