package jobs_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A deadlockedStore rolls back the first transaction that starts a run with the given
// parameters, and tries it again, as the store does after a deadlock.
type deadlockedStore struct {
	storage.DB
	params        string
	betweenTries  func()
	hasRolledBack atomic.Bool
}

func (s *deadlockedStore) Write(ctx context.Context, write func(storage.Tx) error) error {
	err := s.DB.Write(ctx, func(tx storage.Tx) error {
		watched := &watchedTx{Tx: tx}
		err := write(watched)
		if err == nil && slices.Contains(watched.openedParams, s.params) && !s.hasRolledBack.Swap(true) {
			return errBoom
		}
		return err
	})
	if !errors.Is(err, errBoom) {
		return err
	}
	s.betweenTries()
	return s.DB.Write(ctx, write)
}

// A watchedTx notes the parameters of the open runs that it stores.
type watchedTx struct {
	storage.Tx
	openedParams []string
}

func (tx *watchedTx) Save(changes *storage.Changes) {
	for _, run := range changes.NewOpenRuns {
		tx.openedParams = append(tx.openedParams, run.Params)
	}
	tx.Tx.Save(changes)
}

func TestARolledBackTransactionStartsNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		// With more keys in the inbox than one transaction files, the second try may start no request.
		keys := make([]string, 7000)
		for i := range keys {
			keys[i] = strconv.Itoa(i)
		}
		store := &deadlockedStore{DB: storage.Of(r.store), params: "second", betweenTries: func() {
			tx := r.begin()
			assert.NoError(t, r.WithdrawTx(ctx, tx, "j", keys...))
			assert.NoError(t, tx.Commit())
		}}
		r.store = storage.HandleOf(store)
		r.restart()
		r.put(jobs.Job{Name: "j", Handler: "ok", Concurrency: 1})
		r.enqueue(jobs.Request{Job: "j", Params: "first"}, jobs.Request{Job: "j", Params: "second"})
		r.clock.Advance(day)
		assert.True(t, store.hasRolledBack.Load())
		assert.Equal(t, []string{"first", "second"}, each(r.called(), func(run jobs.Run) string { return run.Params }))
	})
}
