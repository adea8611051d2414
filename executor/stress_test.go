package executor_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
)

func TestAddCancelAndShutdownRace(t *testing.T) {
	type accepted struct {
		future    *executor.Future
		runs      atomic.Int32
		prevented atomic.Int32
	}
	for round, opts := range [][]executor.Option{
		nil, nil, nil, nil,
		{executor.WithWorkers(1)},
		{executor.WithWorkers(3), executor.WithDelayedAfterShutdown()},
		{executor.WithCapacity(50), executor.WithRejectionPolicy(executor.Block)},
	} {
		f := onSystemClock(t, opts...)
		var tasks list[*accepted]
		var latest atomic.Pointer[accepted]
		var adders sync.WaitGroup
		for adder := range 4 {
			adders.Go(func() {
				random := rand.New(rand.NewPCG(uint64(round), uint64(adder)))
				for i := 0; ; i++ {
					task := new(accepted)
					var err error
					task.future, err = f.Schedule(time.Duration(random.IntN(6000))*time.Microsecond,
						func(context.Context) error { task.runs.Add(1); return nil })
					if err != nil {
						assert.ErrorIs(t, err, executor.ErrShutdown)
						return
					}
					tasks.add(task)
					if victim := latest.Swap(task); victim != nil && i%3 == 0 && victim.future.Interrupt() {
						victim.prevented.Add(1)
					}
					if i == 2000 && round%2 == 0 {
						f.ShutdownNow()
					} else if i == 2000 {
						f.Stop()
					}
				}
			})
		}
		adders.Wait()
		<-f.Done()
		for _, task := range tasks.all() {
			require.True(t, isDone(task.future.Done()))
			err := task.future.Wait(t.Context())
			require.Equal(t, err == nil, task.runs.Load() == 1)
			require.LessOrEqual(t, task.runs.Load(), int32(1))
			require.Equal(t, errors.Is(err, executor.ErrCanceled), task.prevented.Load() == 1)
		}
		assert.Equal(t, executor.Stats{Completed: f.Stats().Completed}, f.Stats())
	}
}

func TestShortDelaysAllRunAndNoneEarly(t *testing.T) {
	f := onSystemClock(t)
	var early atomic.Int32
	var runs sync.WaitGroup
	for i := range 50_000 {
		delay := 5*time.Microsecond + time.Duration(i)*time.Microsecond/10
		due := time.Now().Add(delay)
		task := func(ctx context.Context) error {
			defer runs.Done()
			if now := time.Now(); now.Before(due) || now.Before(executor.Planned(ctx)) {
				early.Add(1)
			}
			return nil
		}
		if runs.Add(1); i%8 == 0 {
			due = due.Round(0)
			must(f.ScheduleAt(due, task))
		} else {
			must(f.Schedule(delay, task))
		}
	}
	runs.Wait()
	assert.Zero(t, early.Load())
}

func TestOneWorkerKeepsExactOrderOnTheRealClock(t *testing.T) {
	f := onSystemClock(t, executor.WithWorkers(1))
	gate := make(chan struct{})
	must(f.Submit(func(context.Context) error { <-gate; return nil }))
	var order list[int]
	var last *executor.Future
	const n, times = 5000, 20
	base := time.Now().Add(5 * time.Millisecond)
	for i := range n {
		slot := i % times
		last = must(f.ScheduleAt(base.Add(time.Duration(slot)*time.Millisecond), order.adding(slot*n+i)))
	}
	close(gate)
	require.NoError(t, last.Wait(t.Context()))
	assert.Len(t, order.all(), n)
	assert.True(t, slices.IsSorted(order.all()))
}

func TestTasksThatBlockHoldUpNoneOfABurst(t *testing.T) {
	for _, n := range []int{2, 30_000} {
		f := onSystemClock(t)
		due := time.Now().Add(time.Duration(n)*2*time.Microsecond + 5*time.Millisecond)
		var begun, ended sync.WaitGroup
		var early atomic.Int32
		begun.Add(n)
		ended.Add(n)
		for i := range n {
			must(f.Schedule(time.Until(due), func(context.Context) error {
				defer ended.Done()
				if time.Now().Before(due) {
					early.Add(1)
				}
				if begun.Done(); i%5000 == 0 {
					begun.Wait()
				}
				return nil
			}))
		}
		ended.Wait()
		assert.Zero(t, early.Load())
	}
}

func TestCancelRacesWithABurst(t *testing.T) {
	const n = 40_000
	f := onSystemClock(t)
	due := time.Now().Add(n*2*time.Microsecond + 5*time.Millisecond)
	futures, runs, begun := make([]*executor.Future, n), make([]atomic.Int32, n), make(chan struct{})
	begin := sync.OnceFunc(func() { close(begun) })
	for i := range n {
		futures[i] = must(f.Schedule(time.Until(due), func(context.Context) error { runs[i].Add(1); begin(); return nil }))
	}
	<-begun
	prevented := make([]bool, n)
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(n)[:n/2] {
		prevented[i] = futures[i].Cancel()
	}
	for i, future := range futures {
		if err := future.Wait(t.Context()); prevented[i] {
			require.ErrorIs(t, err, executor.ErrCanceled)
			require.Zero(t, runs[i].Load())
		} else {
			require.NoError(t, err)
			require.EqualValues(t, 1, runs[i].Load())
		}
	}
	assert.Zero(t, f.Stats().Pending)
}

// inTime calls add with ever later times until it returns before the time that it
// was given, so that a busy machine makes a test slower and not weaker. The tasks
// of a try that took too long are dropped, and never get past the gate.
func inTime(t *testing.T, add func(f *fixture, due time.Time, gated func(executor.Task) executor.Task)) {
	for lead := 100 * time.Millisecond; lead < time.Minute; lead *= 2 {
		f, due, gate := onSystemClock(t), time.Now().Add(lead), make(chan struct{})
		add(f, due, func(task executor.Task) executor.Task {
			return func(ctx context.Context) error {
				if !isDone(gate) {
					select {
					case <-gate:
					case <-ctx.Done():
						return nil
					}
				}
				return task(ctx)
			}
		})
		if time.Until(due) > 5*time.Millisecond {
			close(gate)
			return
		}
		f.ShutdownNow()
	}
	t.Fatal("the tasks could not be added before they were due")
}

func TestOneWorkerSetDuringABurstKeepsOrderFromThen(t *testing.T) {
	const n = 40_000
	var mu sync.Mutex
	var runs sync.WaitGroup
	var planned []time.Time
	var others int // runs that had been taken when the pool was fixed
	runs.Add(n)
	inTime(t, func(f *fixture, due time.Time, gated func(executor.Task) executor.Task) {
		task := gated(func(ctx context.Context) error {
			defer runs.Done()
			mu.Lock()
			defer mu.Unlock()
			if planned = append(planned, executor.Planned(ctx)); len(planned) == 1 {
				f.SetWorkers(1)
				others = f.Stats().Running
			}
			return nil
		})
		for i := range time.Duration(n) {
			must(f.ScheduleAt(due.Add(i*7919%1000), task))
		}
	})
	runs.Wait()
	require.Less(t, others, n/2)
	assert.True(t, slices.IsSortedFunc(planned[others:], time.Time.Compare))
}

func TestAnIdleExecutorKeepsNothingOfItsLastRuns(t *testing.T) {
	f := onSystemClock(t, executor.WithWorkers(1))
	gate := make(chan struct{})
	must(f.Submit(func(context.Context) error { <-gate; return nil }))
	var futures []weak.Pointer[executor.Future]
	for range 1000 {
		futures = append(futures, weak.Make(must(f.Submit(nothing))))
	}
	close(gate)
	assert.Eventually(t, func() bool {
		runtime.GC()
		return !slices.ContainsFunc(futures, func(p weak.Pointer[executor.Future]) bool { return p.Value() != nil })
	}, time.Minute, time.Millisecond)
}

func TestFarTasksAreCountedAndEndOnceWhoeverTouchesThem(t *testing.T) {
	f := onSystemClock(t)
	const goroutines, each = 4, 5000
	var futures [64]atomic.Pointer[executor.Future]
	var all list[*executor.Future]
	var runs, prevented atomic.Int64
	var users sync.WaitGroup
	for g := range uint64(goroutines) {
		users.Go(func() {
			random := rand.New(rand.NewPCG(g, 0))
			for range each {
				added := must(f.Schedule(time.Hour+time.Duration(random.Int64N(1e12)), func(context.Context) error { runs.Add(1); return nil }))
				all.add(added)
				futures[random.IntN(len(futures))].Store(added)
				other := futures[random.IntN(len(futures))].Load()
				switch action := random.IntN(6); {
				case other == nil:
				case action == 0:
					other.Reset(time.Hour + time.Duration(random.Int64N(1e12)))
				case action == 1:
					other.Reset(time.Duration(random.Int64N(5e6)))
				case action == 2:
					other.Done()
				case action == 3:
					other.Next()
					f.Stats()
				case other.Cancel():
					prevented.Add(1)
				}
			}
		})
	}
	users.Wait()
	far := 0
	for _, future := range all.all() {
		if time.Until(future.Next()) > time.Minute {
			far++
		} else {
			<-future.Done()
		}
	}
	assert.Equal(t, far, f.Stats().Pending)
	assert.Len(t, f.ShutdownNow(), far)
	assert.EqualValues(t, goroutines*each, far+int(runs.Load()+prevented.Load()))
}
