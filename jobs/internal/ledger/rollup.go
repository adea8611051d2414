package ledger

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// maxLateness keeps sums from overflowing when one-off times are long past.
const maxLateness = 24 * time.Hour

// rollUp sums ended runs by minute and by hour, for each app and for all.
func rollUp(runs []*storage.Run, now time.Time) (rollups []*storage.Rollup) {
	byApp := map[string]*storage.Rollup{}
	for _, run := range runs {
		one := rollupOf(run)
		for _, app := range [...]string{run.App, storage.AllApps} {
			if byApp[app] == nil {
				byApp[app] = &storage.Rollup{App: app}
			}
			byApp[app].Add(&one)
		}
	}
	for _, sum := range byApp {
		for _, sum.Width = range [...]time.Duration{time.Minute, time.Hour} {
			sum.Start = now.Truncate(sum.Width)
			rollups = append(rollups, new(*sum))
		}
	}
	return rollups
}

func rollupOf(run *storage.Run) (r storage.Rollup) {
	switch count := int64(max(run.Count, 1)); run.State {
	case model.Succeeded:
		r.Succeeded = count
	case model.Failed:
		r.Failed = count
	case model.Canceled:
		r.Canceled = count
	case model.Skipped:
		r.Skipped = count
	default:
		r.Missed = count
	}
	if !run.Started.IsZero() {
		lateness := min(max(run.Started.Sub(run.Due), 0), maxLateness).Microseconds()
		r.Started, r.LatenessSum, r.LatenessMax = 1, lateness, lateness
	}
	return r
}
