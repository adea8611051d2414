package replica_test

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const sec = time.Second

// backEnd hands a locker to a replica whose clock is ahead by skew.
type backEnd interface {
	client(skew time.Duration) gocron.Locker
}

type skewedClock struct {
	clockwork.Clock
	skew time.Duration
}

func (c skewedClock) Now() time.Time                  { return time.Now().Add(c.skew) }
func (c skewedClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c skewedClock) Until(t time.Time) time.Duration { return t.Sub(c.Now()) }

// fleet is several replicas in a synctest bubble, and what they did.
type fleet struct {
	t        *testing.T
	replicas []*facade.Schedule

	mu       sync.Mutex
	runs     []*run
	failures []error
	log      bytes.Buffer
}

type run struct {
	replica               int
	planned, began, ended time.Time
}

func newFleet(t *testing.T, b backEnd, skews ...time.Duration) *fleet {
	f := &fleet{t: t}
	for _, skew := range skews {
		f.join(b, skew)
	}
	return f
}

func (f *fleet) join(b backEnd, skew time.Duration, opts ...facade.Option) {
	f.replicas = append(f.replicas, facade.New(append(opts,
		facade.WithClock(skewedClock{clockwork.NewRealClock(), skew}),
		facade.WithLocker(b.client(skew)),
		facade.WithLogger(slog.New(slog.NewTextHandler(f, nil))),
		facade.WithErrorHandler(func(failure errorhandling.Failure) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.failures = append(f.failures, failure.Err)
		}),
	)...))
}

func (f *fleet) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.Write(line)
}

func (f *fleet) task(replica int, takes time.Duration) facade.Task {
	return func(ctx context.Context) error {
		r := &run{replica: replica, planned: executor.Planned(ctx), began: time.Now()}
		f.mu.Lock()
		f.runs = append(f.runs, r)
		f.mu.Unlock()
		_ = executor.Sleep(ctx, takes)
		r.ended = time.Now()
		return nil
	}
}

func (f *fleet) every(period, takes time.Duration, opts ...facade.TaskOption) {
	for i, s := range f.replicas {
		_, err := s.AddEvery(period, f.task(i, takes), append(opts, facade.Name("a"))...)
		require.NoError(f.t, err)
	}
}

func (f *fleet) fixedDelay(delay, takes time.Duration) {
	for i, s := range f.replicas {
		_, err := s.AddFixedDelay(delay, f.task(i, takes), facade.Name("a"))
		require.NoError(f.t, err)
	}
}

// stopAfter lets d pass, shuts the replicas down, and checks that no planned
// time ran twice and that no runs overlapped.
func (f *fleet) stopAfter(d time.Duration) {
	time.Sleep(d)
	for _, s := range f.replicas {
		s.Stop()
	}
	for _, s := range f.replicas {
		require.NoError(f.t, s.Shutdown(context.Background()))
	}
	time.Sleep(2 * time.Minute) // for the last claims to be unlocked
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, r := range f.runs {
		assert.False(f.t, slices.ContainsFunc(f.runs[:i], func(o *run) bool { return o.planned.Equal(r.planned) }), "%v ran twice", r.planned)
		if i > 0 {
			assert.False(f.t, r.began.Before(f.runs[i-1].ended), "the run for %v overlapped", r.planned)
		}
	}
}

// rests returns the time between each run and the next.
func (f *fleet) rests() (rests []time.Duration) {
	for i, r := range f.runs[1:] {
		rests = append(rests, r.began.Sub(f.runs[i].ended))
	}
	return rests
}

func (f *fleet) expectTold(texts ...string) {
	told := slices.IndexFunc(f.failures, func(err error) bool { return strings.Contains(err.Error(), texts[0]) })
	require.GreaterOrEqual(f.t, told, 0, "%q is not in %v", texts[0], f.failures)
	assert.ErrorIs(f.t, f.failures[told], facade.ErrLocker)
	for _, text := range texts[1:] {
		assert.ErrorContains(f.t, f.failures[told], text)
	}
}
