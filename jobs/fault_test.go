package jobs_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A flakyStore loses one write in five before its commit, and the reply to
// another after it, as a dropped connection does.
type flakyStore struct {
	storage.DB
	healed atomic.Bool
	mu     sync.Mutex
	random *rand.Rand
}

func (s *flakyStore) Write(ctx context.Context, write func(storage.Tx) error) error {
	s.mu.Lock()
	fate := s.random.IntN(5)
	s.mu.Unlock()
	if s.healed.Load() || fate > 1 {
		return s.DB.Write(ctx, write)
	}
	_ = s.DB.Write(ctx, func(tx storage.Tx) error {
		if err := write(tx); err != nil || fate == 0 {
			return errBoom
		}
		return nil
	})
	return errBoom
}

func TestDroppedConnectionsLoseAndRepeatNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const jobCount, times = 10, 8
		r.stop()
		manager, first := jobs.NewScheduler(r.store), time.Now()
		var mu sync.Mutex
		calls, active := map[string]int{}, map[string]bool{}
		var stores []*flakyStore
		for seed := range uint64(2) {
			store := &flakyStore{DB: storage.Of(r.store), random: rand.New(rand.NewPCG(seed, 1))}
			s := jobs.NewScheduler(storage.HandleOf(store), quiet, jobs.WithWorkers(4))
			s.Handle("count", func(_ context.Context, run jobs.Run) error {
				mu.Lock()
				assert.False(t, active[run.Job], "overlap")
				calls[fmt.Sprint(run.Job, run.Planned)]++
				active[run.Job] = true
				mu.Unlock()
				_, err := manager.GetRun(ctx, run.ID)
				mu.Lock()
				defer mu.Unlock()
				active[run.Job] = false
				return err
			})
			run(t, s)
			stores = append(stores, store)
		}
		for i := range jobCount {
			require.NoError(t, manager.Put(ctx, jobs.Job{
				Name: fmt.Sprint("job", i), Handler: "count", Missed: jobs.RunAllMissed, AtMostOnce: true,
				Triggers: []jobs.Trigger{{Every: jobs.Duration(10 * time.Millisecond), StartAt: first, Limit: times}},
			}))
		}
		assert.Eventually(t, func() bool {
			return len(allRuns(t, manager, jobs.RunQuery{States: []jobs.State{jobs.Succeeded}})) == jobCount*times
		}, 40*time.Second, 50*time.Millisecond)
		for _, store := range stores {
			store.healed.Store(true)
		}
		mu.Lock()
		defer mu.Unlock()
		assert.Len(t, calls, jobCount*times)
		for call, n := range calls {
			assert.Equal(t, 1, n, call)
		}
	})
}

func TestDrainTimeoutInterruptsAndAnotherNodeResumes(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.stop()
		s := jobs.NewScheduler(r.store, quiet, jobs.WithDrainTimeout(time.Millisecond))
		running, stop := context.WithCancel(ctx)
		defer stop()
		s.Handle("ok", func(ctx context.Context, _ jobs.Run) error { stop(); <-ctx.Done(); return ctx.Err() })
		require.NoError(t, s.Put(ctx, job("long", "ok")))
		queued, err := s.RunNow(ctx, "long")
		require.NoError(t, err)
		err = s.Run(running)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "long")
		assert.Error(t, s.Run(ctx), "a scheduler runs once")

		r.clock.Jump(time.Since(start) + time.Minute)
		r.down(0)
		assert.Equal(t, []jobs.State{jobs.Interrupted, jobs.Succeeded},
			each(r.attempts(queued.ID), func(a jobs.Attempt) jobs.State { return a.State }))
	})
}

func TestRunFailsOnAClosedStore(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		store := openStore(t, r.target)
		require.NoError(t, store.Close())
		s := jobs.NewScheduler(store)
		err := s.Run(ctx)
		assert.ErrorContains(t, err, "closed")
		assert.Equal(t, err, s.WaitStarted(ctx))
		assert.Error(t, s.Ping(ctx))
	})
}
