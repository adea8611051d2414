package engine

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type calling struct{}

func (calling) Run(w *Worker) { w.Ran(w.Task(w.Run)) }

// newSystemEngine has the alarm, the shards and the unordered pool of the system
// clock, which New does not choose in a synctest bubble.
func newSystemEngine() *Engine {
	e := New(Config{}, GroupConfig{})
	e.Clocks.System = true
	e.root = nil
	e.root = e.newGroup(GroupConfig{Driver: calling{}})
	e.groups = map[*Group]bool{e.root: true}
	e.alarm = newAlarm(e)
	e.SetWorkers(0)
	return e
}

// watchedAlarm notes when due work was last left to a solo worker.
type watchedAlarm struct {
	*systemAlarm
	leftAt atomic.Int64
}

func (a *watchedAlarm) setLocked(next time.Duration, order uint64) {
	if e := a.engine; e.solo && e.leader != nil && next <= e.now {
		a.leftAt.Store(int64(e.now))
	}
	a.systemAlarm.setLocked(next, order)
}

// slack returns how late an entry may start: one gap between alarms, and two more
// to notice that a solo worker is held up.
func (a *watchedAlarm) slack(due time.Duration) time.Duration {
	if time.Duration(a.leftAt.Load()) >= due {
		return 3 * leastGap
	}
	return leastGap
}

type modelEntry struct {
	*Entry
	due      time.Duration
	canceled bool
	runs     atomic.Int32
	ranAt    atomic.Int64
}

// Each entry must run once, no earlier than it is due and no later than the
// alarm's slack after that, whatever blocks, bursts or moves around it.
func TestTheSystemAlarmAndThePoolAgainstAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			e := newSystemEngine()
			defer func() {
				e.root.Abort()
				<-e.root.Done()
			}()
			alarm := &watchedAlarm{systemAlarm: e.alarm.(*systemAlarm)}
			alarm.leftAt.Store(-1)
			e.alarm = alarm
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			span := func() time.Duration { return time.Duration(random.Int64N(1 << rapid.IntRange(1, 36).Draw(t, "scale"))) }
			var pending []*modelEntry
			add := func(delay, takes time.Duration) {
				m := &modelEntry{due: e.Clocks.In(delay)}
				m.Entry = &Entry{due: m.due, flags: Movable, task: func(ctx context.Context) error {
					m.runs.Add(1)
					m.ranAt.Store(int64(e.Clocks.In(0)))
					return Sleep(ctx, takes)
				}}
				m.home.Store(&e.root.shards[random.IntN(2)].home)
				if err := m.Submit("", e.Clocks.In(0)); err != nil {
					t.Fatal(err)
				}
				pending = append(pending, m)
			}
			some := func(do func(*modelEntry)) {
				for range min(len(pending), rapid.IntRange(1, 30).Draw(t, "count")) {
					do(pending[random.IntN(len(pending))])
					synctest.Wait()
				}
			}
			hasBurst := false
			t.Repeat(map[string]func(*rapid.T){
				"add":   func(*rapid.T) { add(span(), 0) },
				"block": func(*rapid.T) { add(span(), span()) },
				"burst": func(t *rapid.T) {
					if hasBurst || random.IntN(40) > 0 {
						t.Skip("bursts take long")
					}
					hasBurst = true
					delay := nearby + span()
					for range 3 * burstSize {
						add(delay+time.Duration(random.IntN(3)), 0)
					}
				},
				"cancel": func(t *rapid.T) {
					some(func(m *modelEntry) {
						waits := !m.canceled && m.runs.Load() == 0
						require.Equal(t, waits, m.Cancel(false))
						m.canceled = m.canceled || waits
					})
				},
				"reset": func(t *rapid.T) {
					some(func(m *modelEntry) {
						delay, waits := span(), !m.canceled && m.runs.Load() == 0
						require.Equal(t, waits, m.Reset(delay))
						if waits {
							m.due = e.Clocks.In(delay)
						}
					})
				},
				"crowd": func(*rapid.T) {
					delay := span()
					for i := range time.Duration(200) {
						takes := time.Duration(0)
						if i == 150 {
							takes = span()
						}
						add(delay+i*5*time.Microsecond, takes)
					}
				},
				"wait": func(*rapid.T) { time.Sleep(span()) },
				"": func(t *rapid.T) {
					synctest.Wait()
					now, left := e.Clocks.In(0), pending[:0]
					for _, m := range pending {
						switch runs, late := m.runs.Load(), time.Duration(m.ranAt.Load())-m.due; {
						case runs == 0 && m.canceled:
						case runs == 0 && now-m.due < alarm.slack(m.due):
							left = append(left, m)
						case runs != 1 || m.canceled || late < 0 || late > alarm.slack(m.due):
							t.Fatalf("due at %v, canceled %v: by %v, %d runs, %v late", m.due, m.canceled, now, runs, late)
						}
					}
					pending = left
					require.Equal(t, len(pending), e.Stats().Pending)
					synctest.Wait() // Stats reads the clock, and so starts what was waiting for the next alarm
				},
			})
		})
	})
}

// Simulated time stands still while workers are busy, so the backlog is set up by hand.
func TestHelpComesWhenTheSoloWorkerIsHeldUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newSystemEngine()
		defer func() {
			e.root.Abort()
			<-e.root.Done()
		}()
		_, err := e.root.After(0, func(ctx context.Context) error { return Sleep(ctx, time.Hour) })
		require.NoError(t, err)
		synctest.Wait()
		e.mu.Lock()
		e.solo, e.alarm.(*systemAlarm).rang = true, e.now
		e.mu.Unlock()

		began := time.Now()
		next, err := e.root.After(0, func(context.Context) error { return nil })
		require.NoError(t, err)
		<-next.Done()
		require.Equal(t, leastGap, time.Since(began))
	})
}
