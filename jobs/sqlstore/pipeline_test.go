package sqlstore

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

func TestPostedWrites(t *testing.T) {
	t.Parallel()
	store := open(t, pgtest.URL(t))
	execute(t, store, "CREATE TABLE notes (id bigint PRIMARY KEY, body text)")
	const insert, count = "INSERT INTO notes VALUES ($1, $2)", "SELECT count(*) FROM notes"
	write := func(work func(*session)) error {
		return store.transact(ctx, store.writer, func(s *session) error { work(s); return nil })
	}

	for _, body := range []string{"small", strings.Repeat("large", maxShared)} {
		assert.ErrorContains(t, write(func(s *session) {
			s.post(insert, 1, body)
			assert.EqualValues(t, 1, s.number(count), "a query sees what was posted")
			s.post(insert, 1, body)
			s.post(insert, 2, body)
		}), "duplicate key")
		require.NoError(t, write(func(s *session) { assert.Zero(t, s.number(count), "nothing is left of it") }))
	}

	// No COMMIT follows a refusal, so it is safe to try again.
	execute(t, store, "CREATE FUNCTION deadlock() RETURNS void LANGUAGE plpgsql AS 'BEGIN RAISE deadlock_detected; END'")
	tries := 0
	require.NoError(t, write(func(s *session) {
		s.exec(insert, 1, "")
		if tries++; tries == 1 {
			s.post("SELECT deadlock()")
		}
	}))
	assert.Equal(t, 2, tries)

	// After a connection is lost, nobody can tell.
	tries = 0
	require.Error(t, write(func(s *session) {
		tries++
		s.exec(insert, 2, "")
		s.post("SELECT pg_terminate_backend(pg_backend_pid())")
	}))
	assert.Equal(t, 1, tries)
}

func TestTheTimeThatComesWithALockIsAfterTheWait(t *testing.T) {
	t.Parallel()
	store := open(t, pgtest.URL(t))
	require.NoError(t, jobs.NewScheduler(store).Put(ctx, jobs.Job{Name: "job", Handler: "h"}))
	var released, locked time.Time
	waited := make(chan error, 1)
	require.NoError(t, store.transact(ctx, store.writer, func(holder *session) error {
		holder.LockSchedules(nil, "job")
		go func() {
			waited <- store.transact(ctx, store.writer, func(waiter *session) error {
				waiter.LockSchedules(nil, "job")
				locked = waiter.Now()
				assert.True(t, waiter.Now().After(locked))
				return nil
			})
		}()
		require.Eventually(t, func() bool {
			return holder.number("SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))") > 0
		}, patience, 10*time.Millisecond)
		released = holder.Now()
		return nil
	}))
	require.NoError(t, <-waited)
	assert.True(t, locked.After(released))
}
