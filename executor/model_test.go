package executor_test

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/executor"
	_ "github.com/punctual/punctual/internal/seeded"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

type modelRun struct {
	ID           int
	Now, Planned time.Duration // since start, by the wall clock
}

type modelTask struct {
	id      int
	due     time.Duration // by the wall clock if onWall
	onWall  bool
	period  time.Duration
	pending bool
	outcome error
	future  *executor.Future
}

// model is a scheduler that scans a slice.
type model struct {
	elapsed, skew time.Duration
	stopped       bool
	tasks         []*modelTask
	runs          []modelRun
}

func (m *model) dueOf(task *modelTask) time.Duration {
	if task.onWall {
		return task.due - m.skew
	}
	return task.due
}

func (m *model) advance(d time.Duration) {
	for end := m.elapsed + d; ; {
		due := slices.DeleteFunc(slices.Clone(m.tasks), func(task *modelTask) bool { return !task.pending || m.dueOf(task) > end })
		if len(due) == 0 {
			m.elapsed = end
			return
		}
		first := slices.MinFunc(due, func(a, b *modelTask) int { return cmp.Compare(m.dueOf(a), m.dueOf(b)) })
		m.elapsed = max(m.elapsed, m.dueOf(first))
		m.runs = append(m.runs, modelRun{first.id, m.elapsed + m.skew, m.dueOf(first) + m.skew})
		first.due, first.pending = first.due+first.period, first.period > 0
	}
}

// world is a clock and the ways to move it.
type world struct {
	clockwork.Clock
	advance, jump func(time.Duration) // jump is nil if it cannot
}

func TestAgainstAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clock := fakeclock.New(start)
		checkAgainstModel(t, world{clock, clock.Advance, clock.Jump})
	})
}

func TestRealWorkersAndTimersAgainstAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			checkAgainstModel(t, world{Clock: clockwork.NewRealClock(), advance: func(d time.Duration) {
				time.Sleep(d)
				synctest.Wait()
			}})
		})
	})
}

func checkAgainstModel(t *rapid.T, clock world) {
	start, workers := clock.Now(), rapid.IntRange(0, 2).Draw(t, "workers")
	e := executor.New(executor.WithClock(clock.Clock), executor.WithLogger(slog.New(slog.DiscardHandler)),
		executor.WithWorkers(workers), executor.WithCapacity(rapid.IntRange(0, 1).Draw(t, "bounded")*1000))
	defer e.ShutdownNow()
	unit := rapid.SampledFrom([]time.Duration{1, 300 * time.Microsecond, 20 * time.Millisecond, time.Second, 7 * time.Hour}).Draw(t, "unit")
	span := func(low, high int) time.Duration {
		return unit * time.Duration(rapid.IntRange(low, high).Draw(t, "span"))
	}
	var m model
	var runs list[modelRun]
	add := func(task *modelTask, schedule func(executor.Task) (*executor.Future, error)) {
		task.id, task.pending = len(m.tasks), true
		var err error
		task.future, err = schedule(func(ctx context.Context) error {
			runs.add(modelRun{task.id, clock.Since(start), executor.Planned(ctx).Sub(start)})
			return nil
		})
		if require.Equal(t, m.stopped, err != nil); err == nil {
			m.tasks = append(m.tasks, task)
		}
	}
	t.Repeat(map[string]func(*rapid.T){
		"delay": func(*rapid.T) {
			d := span(-2, 200)
			add(&modelTask{due: m.elapsed + max(d, 0)}, func(task executor.Task) (*executor.Future, error) { return e.Schedule(d, task) })
		},
		"at": func(*rapid.T) {
			at := m.elapsed + m.skew + span(-2, 200)
			add(&modelTask{due: at, onWall: true}, func(task executor.Task) (*executor.Future, error) { return e.ScheduleAt(start.Add(at), task) })
		},
		"repeat": func(t *rapid.T) {
			d, period := span(0, 50), span(5, 100)
			schedule := rapid.SampledFrom([]func(time.Duration, time.Duration, executor.Task) (*executor.Future, error){
				e.ScheduleAtFixedRate, e.ScheduleWithFixedDelay,
			}).Draw(t, "kind")
			add(&modelTask{due: m.elapsed + d, period: period}, func(task executor.Task) (*executor.Future, error) { return schedule(d, period, task) })
		},
		"cancel": func(t *rapid.T) {
			if len(m.tasks) > 0 {
				task := m.tasks[rapid.IntRange(0, len(m.tasks)-1).Draw(t, "task")]
				if require.Equal(t, task.pending, task.future.Cancel()); task.pending {
					task.pending, task.outcome = false, executor.ErrCanceled
				}
			}
		},
		"advance": func(*rapid.T) {
			d := span(0, 100)
			clock.advance(d)
			m.advance(d)
		},
		"reset": func(t *rapid.T) {
			if len(m.tasks) > 0 {
				task, d := m.tasks[rapid.IntRange(0, len(m.tasks)-1).Draw(t, "task")], span(-2, 200)
				moves := task.pending && task.period == 0
				if require.Equal(t, moves, task.future.Reset(d)); moves {
					task.due, task.onWall = m.elapsed+max(d, 0), false
				}
			}
		},
		"jump": func(t *rapid.T) {
			if clock.jump == nil {
				t.Skip("this clock does not step")
			}
			d := span(-100, 100)
			clock.jump(d)
			m.skew += d
		},
		"stop": func(t *rapid.T) {
			if rapid.IntRange(0, 9).Draw(t, "really") == 9 {
				e.Stop()
				m.stopped = true
				for _, task := range m.tasks {
					if task.pending {
						task.pending, task.outcome = false, executor.ErrShutdown
					}
				}
			}
		},
		"": func(t *rapid.T) {
			clock.advance(0)
			m.advance(0)
			if clock.jump == nil && workers != 1 { // runs that are due together are in no order
				require.ElementsMatch(t, m.runs, runs.all())
			} else {
				require.Equal(t, m.runs, runs.all())
			}
			m.runs, runs.items = nil, nil
			pending := 0
			for _, task := range m.tasks {
				require.Equal(t, !task.pending, isDone(task.future.Done()))
				if task.pending {
					pending++
					require.Equal(t, start.Add(m.dueOf(task)+m.skew), task.future.Next())
				} else {
					require.Equal(t, task.outcome, task.future.Wait(context.Background()))
				}
			}
			require.Equal(t, pending, e.Stats().Pending)
			require.Equal(t, m.stopped, isDone(e.Done()))
		},
	})
}
