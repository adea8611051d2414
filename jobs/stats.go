package jobs

import (
	"cmp"
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// StatsQuery selects a stretch of history.
type StatsQuery struct {
	Apps     []string      // as in [JobQuery]
	From, To time.Time     // From is rounded down to a whole step; To is now, and From a day before, if zero
	Step     time.Duration // whole minutes, which are kept for two days, or whole hours; an hour if zero
}

// Bucket sums up the runs that ended in one step. Lateness is from Run.Due to the start of
// the first attempt, and counts as a day at most.
type Bucket struct {
	Start        time.Time `json:"start"`
	Succeeded    int64     `json:"succeeded"`
	Failed       int64     `json:"failed"`
	Canceled     int64     `json:"canceled"`
	Skipped      int64     `json:"skipped"`
	Missed       int64     `json:"missed"`
	MeanLateness Duration  `json:"meanLateness"`
	MaxLateness  Duration  `json:"maxLateness"`
}

const maxBuckets = 10_000

// Stats gives one bucket per step, the empty ones included, oldest first.
func (s *Scheduler) Stats(ctx context.Context, query StatsQuery) ([]Bucket, error) {
	step, to := cmp.Or(query.Step, time.Hour), cmp.Or(query.To, s.Now().Add(1)).UTC()
	if step < 0 || step%time.Minute != 0 {
		return nil, check.Invalid("step", "is %v; it must be whole minutes or hours", step)
	}
	from := cmp.Or(query.From, to.Add(-24*time.Hour)).UTC().Truncate(step)
	span := to.Sub(from)
	if span < 0 || span/step >= maxBuckets || span > check.MaxDuration {
		return nil, check.Invalid("from", "must be before to, by less than %d steps and 100 years", maxBuckets)
	}
	width, apps := time.Minute, check.Lookups(query.Apps)
	if step%time.Hour == 0 {
		width = time.Hour
	}
	if apps == nil {
		apps = []string{storage.AllApps}
	}
	return read(ctx, s, func(r storage.Reader) ([]Bucket, error) {
		sums := make([]storage.Rollup, (span+step-1)/step)
		for _, rollup := range r.Rollups(width, apps, from, to) {
			sums[rollup.Start.Sub(from)/step].Add(rollup)
		}
		buckets := make([]Bucket, len(sums))
		for i, sum := range sums {
			buckets[i] = Bucket{
				Start:     from.Add(time.Duration(i) * step),
				Succeeded: sum.Succeeded, Failed: sum.Failed, Canceled: sum.Canceled, Skipped: sum.Skipped, Missed: sum.Missed,
				MeanLateness: Duration(sum.LatenessSum/max(sum.Started, 1)) * Duration(time.Microsecond),
				MaxLateness:  Duration(sum.LatenessMax) * Duration(time.Microsecond),
			}
		}
		return buckets, nil
	})
}
