package jobs_test

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// A busyStore counts how often it is used.
type busyStore struct {
	storage.DB
	uses atomic.Int64
}

func (s *busyStore) Read(ctx context.Context, read func(storage.Reader) error) error {
	s.uses.Add(1)
	return s.DB.Read(ctx, read)
}

func (s *busyStore) Write(ctx context.Context, write func(storage.Tx) error) error {
	s.uses.Add(1)
	return s.DB.Write(ctx, write)
}

func (s *busyStore) WriteLease(ctx context.Context, write func(storage.Tx) error) error {
	s.uses.Add(1)
	return s.DB.WriteLease(ctx, write)
}

func TestIdleTimeInABubbleCostsNextToNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store := &busyStore{DB: storage.Of(openStore(t, filepath.Join(t.TempDir(), "jobs.db")))}
		clock := fakeclock.New(start)
		s := jobs.NewScheduler(storage.HandleOf(store), jobs.WithClock(clock))
		s.Handle("wait", func(context.Context, jobs.Run) error { time.Sleep(3 * time.Hour); return nil })
		run(t, s)
		require.NoError(t, s.Put(ctx, job("j", "wait")))
		require.NoError(t, s.Enqueue(ctx, jobs.Request{Job: "j", At: start.Add(20 * time.Hour)}))

		clock.Advance(day)
		done := allRuns(t, s, jobs.RunQuery{})[0]
		assert.Equal(t, []any{jobs.Succeeded, 1, start.Add(23 * time.Hour)}, []any{done.State, done.Attempt, done.Ended})
		assert.Less(t, store.uses.Load()/24, int64(50), "transactions in a simulated hour; polling as in real time takes tens of thousands")
	})
}
