package executor_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	start   = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
	errBoom = errors.New("boom")
)

func nothing(context.Context) error { return nil }

func forever(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// list is a slice that tasks may append to.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *list[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *list[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

func (l *list[T]) adding(item T) executor.Task {
	return func(context.Context) error { l.add(item); return nil }
}

type fixture struct {
	*executor.ScheduledExecutor
	clock    *fakeclock.Clock
	failures list[errorhandling.Failure]
	log      bytes.Buffer
	began    list[time.Duration] // since start, by the wall clock
}

// onSystemClock is for synctest bubbles, and for tests of the real thing.
func onSystemClock(t *testing.T, opts ...executor.Option) *fixture {
	f := new(fixture)
	f.ScheduledExecutor = executor.New(append([]executor.Option{
		executor.WithErrorHandler(f.failures.add), executor.WithLogger(slog.New(slog.NewTextHandler(&f.log, nil))),
	}, opts...)...)
	t.Cleanup(func() {
		f.ShutdownNow()
		require.NoError(t, f.Shutdown(context.Background()))
	})
	return f
}

func onFakeClock(t *testing.T, opts ...executor.Option) *fixture {
	clock := fakeclock.New(start)
	f := onSystemClock(t, append(opts, executor.WithClock(clock))...)
	f.clock = clock
	return f
}

// taking returns a task that notes its start, and whose runs take the given times in turn.
func (f *fixture) taking(durations ...time.Duration) executor.Task {
	return func(ctx context.Context) error {
		f.began.add(f.clock.Since(start))
		if len(durations) == 0 {
			return nil
		}
		d := durations[0]
		durations = durations[1:]
		return executor.Sleep(ctx, d)
	}
}

func seconds(counts ...int) (durations []time.Duration) {
	for _, n := range counts {
		durations = append(durations, time.Duration(n)*time.Second)
	}
	return durations
}

var isDone = simtime.Closed

type ruleFunc func(time.Time) time.Time

func (f ruleFunc) Next(after time.Time) time.Time { return f(after) }
