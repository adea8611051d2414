package sqlstore

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// A counter gives out IDs that do not come again when an older copy of the
// database is restored: it jumps ahead to where the clock has come, and past all
// that this process has seen.
type counter struct {
	name string
	// The clock gives one ID for each tick since the epoch.
	epoch time.Time
	tick  time.Duration
	seen  atomic.Int64
}

var (
	// Microseconds since 1970 stay exact in JavaScript until after when.Max.
	runIDs = &counter{name: "punctual_run_ids", epoch: time.Unix(0, 0), tick: time.Microsecond}
	// Seconds since 2026 fit 32 bits for 68 years.
	jobIDs = &counter{name: "punctual_job_ids", epoch: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), tick: time.Second}
)

// maxJobIDGap bounds the random gap before the first job that a store adds. Jobs
// can be added faster than their clock ticks, and until it has caught up, the gap
// keeps a new process from the IDs that a restore has lost.
const maxJobIDGap = 4096

func (t *session) NewRunIDs(n int) []int64 { return t.newIDs(runIDs, n, 0) }

func (t *session) NewJobIDs(n int) []int64 {
	gap := 0
	if n > 0 && !t.store.addedJobs.Swap(true) {
		gap = rand.N(maxJobIDGap)
	}
	return t.newIDs(jobIDs, n, gap)
}

// newIDs returns n values even after an error.
func (t *session) newIDs(c *counter, n, gap int) []int64 {
	ids := make([]int64, n)
	if n == 0 {
		return ids
	}
	now := time.Now().Add(time.Duration(t.store.clockOffset.Load()))
	last := t.draw(c.name, gap+n, max(int64(now.Sub(c.epoch)/c.tick), c.seen.Load()+1))
	for seen := c.seen.Load(); seen < last && !c.seen.CompareAndSwap(seen, last); {
		seen = c.seen.Load()
	}
	for i := range ids {
		ids[i] = last - int64(n-1-i)
	}
	return ids
}

// draw takes n consecutive values of a sequence, none below lowest, and returns the last.
func (t *session) draw(sequence string, n int, lowest int64) int64 {
	return t.number(t.store.dialect.draw, sequence, n, lowest)
}
