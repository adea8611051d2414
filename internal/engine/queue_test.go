package engine

import (
	"container/heap"
	"math/rand/v2"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/internal/indexed"
	_ "github.com/punctual/punctual/internal/seeded"
)

func entryAt(due time.Duration, order uint64) *Entry {
	e := &Entry{due: due}
	e.home.Store(&Home{order: order})
	return e
}

// The wheel and the ready queue together must behave as one plain heap.
func TestQueueAgainstAPlainHeap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			w      wheel
			q      readyQueue
			oracle indexed.Heap[*Entry] // of twins, as an entry has one index
			real   = map[*Entry]*Entry{}
			now    time.Duration
			order  uint64
			wake   = never
		)
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		scale := func() time.Duration { return 1 << rapid.IntRange(0, 54).Draw(t, "scale") }
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				base, spread := now+time.Duration(random.Int64N(int64(scale()))), scale()
				for range rapid.SampledFrom([]int{1, 2, 60, 3 * crowded}).Draw(t, "count") {
					order++
					e := entryAt(base+time.Duration(random.Int64N(int64(spread))), order)
					if random.IntN(200) == 0 {
						e.due = never
					}
					twin := entryAt(e.due, order)
					real[twin] = e
					heap.Push(&oracle, twin)
					if w.file(e, e.due, 0) {
						wake = min(wake, w.wake(e))
					} else {
						q.push(e)
					}
				}
			},
			"remove": func(t *rapid.T) {
				for range rapid.IntRange(0, len(oracle)).Draw(t, "count") {
					twin := oracle[random.IntN(len(oracle))]
					heap.Remove(&oracle, int(twin.index))
					if e := real[twin]; e.place == unparked {
						q.remove(e)
					} else {
						w.remove(e)
					}
				}
			},
			"move": func(t *rapid.T) {
				spread := scale()
				for range rapid.IntRange(0, len(oracle)).Draw(t, "count") {
					twin := oracle[random.IntN(len(oracle))]
					due := now + time.Duration(random.Int64N(int64(spread)))
					if e := real[twin]; e.place != unparked && w.file(e, due, wake) {
						twin.due = due
						heap.Fix(&oracle, int(twin.index))
					}
				}
			},
			"advance": func(t *rapid.T) {
				if rapid.Bool().Draw(t, "to the wake-up") && wake < 1<<60 {
					now = max(now, wake)
				} else {
					now += time.Duration(random.Int64N(int64(scale())))
				}
				if wake <= now {
					pulled, _ := w.pull(now, rapid.IntRange(1, cascadeStep).Draw(t, "budget"), false, nil)
					q.pushAll(pulled)
					var earliest time.Duration
					earliest, wake = w.bounds()
					require.Greater(t, earliest, now)
					w.each(func(e *Entry) {
						if e.due < earliest || e.due < wake {
							t.Fatalf("%v is parked, before the bounds %v and %v", e.due, earliest, wake)
						}
					})
				}
				for len(oracle) > 0 && oracle[0].due <= now {
					if got := q.peek(); got != real[oracle[0]] {
						t.Fatalf("got %+v, want %+v", got, real[oracle[0]])
					}
					q.remove(q.peek())
					heap.Pop(&oracle)
				}
			},
			"": func(t *rapid.T) {
				size := 0
				q.each(func(*Entry) { size++ })
				w.each(func(*Entry) { size++ })
				require.Len(t, oracle, size)
			},
		})
	})
}

func TestACrowdedBucketIsEmptiedInStepsAheadOfTime(t *testing.T) {
	var w wheel
	const n = 20 * cascadeStep
	for range n {
		w.file(new(Entry), time.Minute, 0)
	}
	pulls := 0
	for earliest, wake := w.bounds(); earliest != never; earliest, wake = w.bounds() {
		if out, _ := w.pull(wake, cascadeStep, false, nil); len(out) > 0 {
			require.Len(t, out, n)
		} else {
			require.Less(t, wake, time.Minute)
		}
		pulls++
	}
	require.GreaterOrEqual(t, pulls, 2*n/cascadeStep)
}

func TestABurstLeavesTheWheelInStepsOnceItIsDue(t *testing.T) {
	var w wheel
	var q readyQueue
	const n, due = 4 * burstSize, 20 * tick
	for i := range time.Duration(n) {
		w.file(entryAt(0, 0), due+i%4, 0)
	}
	pulled, burst := w.pull(due-1, cascadeStep, true, nil)
	require.False(t, burst)
	require.Empty(t, pulled)

	later := entryAt(due+tick, 0)
	q.push(later)
	taken := map[*Entry]bool{}
	take := func(now time.Duration) {
		for e := q.peek(); e != nil && e.due <= now; e = q.peek() {
			taken[e] = true
			q.remove(e)
		}
	}
	for burst = true; burst; take(due + 1) {
		if pulled, burst = w.pull(due+1, cascadeStep, true, nil); burst {
			require.Len(t, pulled, cascadeStep)
			q.pushBurst(pulled, due+1)
		} else {
			q.pushAll(pulled)
		}
	}
	require.Len(t, taken, n/2, "none that is due hides behind one that is not")
	take(due + 3)
	require.Len(t, taken, n)
	require.Same(t, later, q.peek())
}

func TestAnEntryFitsHalfACacheLine(t *testing.T) {
	require.LessOrEqual(t, unsafe.Sizeof(Entry{}), uintptr(32))
}
