package facade_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	start   = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
	errBoom = errors.New("boom")
)

const sec = time.Second

func nothing(context.Context) error { return nil }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture needs no lock during an Advance, when one task runs at a time.
type fixture struct {
	*facade.Schedule
	clock          *fakeclock.Clock
	log            bytes.Buffer
	handling       sync.Mutex // for failures that come outside one
	failures       []errorhandling.Failure
	events         []facade.Event
	began, planned []float64 // in seconds since start
}

func setup(t *testing.T, opts ...facade.Option) *fixture {
	return setupOn(t, fakeclock.New(start), opts...)
}

func setupOn(t *testing.T, clock *fakeclock.Clock, opts ...facade.Option) (f *fixture) {
	listener := facade.WithListener(func(event facade.Event) { f.events = append(f.events, event) })
	return setupUnheard(t, clock, append([]facade.Option{listener}, opts...)...)
}

// setupUnheard has no listener.
func setupUnheard(t *testing.T, clock *fakeclock.Clock, opts ...facade.Option) *fixture {
	f := &fixture{clock: clock}
	f.Schedule = facade.New(append([]facade.Option{
		facade.WithClock(clock), facade.WithLocation(time.UTC),
		facade.WithLogger(slog.New(slog.NewTextHandler(&f.log, nil))),
		facade.WithErrorHandler(func(failure errorhandling.Failure) {
			f.handling.Lock()
			defer f.handling.Unlock()
			f.failures = append(f.failures, failure)
		}),
	}, opts...)...)
	t.Cleanup(func() {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		_ = f.Shutdown(ended) // cuts short whatever the test left asleep
		require.NoError(t, f.Shutdown(context.Background()))
	})
	return f
}

// taking returns a task that notes its start, and whose runs take the given times in turn.
func (f *fixture) taking(durations ...time.Duration) facade.Task {
	return func(ctx context.Context) error {
		f.began = append(f.began, f.clock.Since(start).Seconds())
		f.planned = append(f.planned, executor.Planned(ctx).Sub(start).Seconds())
		if len(durations) == 0 {
			return nil
		}
		d := durations[0]
		durations = durations[1:]
		return executor.Sleep(ctx, d)
	}
}

func (f *fixture) failing(err error) facade.Task {
	return func(ctx context.Context) error { return errors.Join(f.taking()(ctx), err) }
}

// count adds up the events of a kind.
func (f *fixture) count(kind facade.EventKind) (n int) {
	for _, event := range f.events {
		if event.Kind == kind {
			n += event.Count
		}
	}
	return n
}

var isDone = simtime.Closed

type ruleFunc func(time.Time) time.Time

func (f ruleFunc) Next(after time.Time) time.Time { return f(after) }
