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

	"github.com/punctual/punctual/internal/clocks"
)

type calling struct{}

func (calling) Run(w *Worker) { w.Ran(w.Task(w.Call)) }
func (calling) Name() string  { return "" }

// newSystemEngine has the alarm, the shards and the unordered pool of the system
// clock, which New does not choose in a synctest bubble.
func newSystemEngine() *Engine {
	e := New(Config{}, GroupConfig{})
	e.Clocks.System = true
	e.root = nil
	e.root = e.newGroup(GroupConfig{Driver: calling{}})
	e.groups = map[*Group]bool{e.root: true}
	e.alarm = newAlarm(e)
	e.alarm.(*systemAlarm).nudge.Ring = nil // a timerfd does not follow the bubble's time
	e.SetWorkers(0)
	return e
}

type modelEntry struct {
	*Entry
	due      time.Duration
	canceled bool
	runs     atomic.Int32
	ranAt    atomic.Int64
}

// Each entry must run once, no earlier than it is due and no later than the
// least gap between alarms after that, whatever blocks, bursts or moves around it.
func TestTheSystemAlarmAndThePoolAgainstAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			e := newSystemEngine()
			defer func() {
				e.root.Abort()
				<-e.root.Done()
			}()
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			span := func() time.Duration { return time.Duration(random.Int64N(1 << rapid.IntRange(1, 36).Draw(t, "scale"))) }
			var pending []*modelEntry
			add := func(delay, takes time.Duration) {
				m := &modelEntry{due: e.Clocks.In(delay)}
				m.Entry = &Entry{task: func(ctx context.Context) error {
					m.runs.Add(1)
					m.ranAt.Store(int64(e.Clocks.In(0)))
					return Sleep(ctx, takes)
				}}
				m.home.Store(&e.root.shards[random.IntN(2)].home)
				if err := m.Submit(Plan{When: clocks.When{At: m.due}}, e.Clocks.In(0)); err != nil {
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
						case runs == 0 && now-m.due < leastGap:
							left = append(left, m)
						case runs != 1 || m.canceled || late < 0 || late > leastGap:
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
