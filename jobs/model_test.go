package jobs_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/punctual/punctual/internal/seeded"
	"github.com/punctual/punctual/jobs"
)

// Whatever the policies, however long runs take and however they end, every
// planned time is accounted for exactly once, and runs overlap only if allowed.
func TestEveryPlannedTimeIsAccountedFor(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		round := 0
		rapid.Check(t, func(t *rapid.T) {
			round++
			seconds := func(label string, least, most int) time.Duration {
				return time.Duration(rapid.IntRange(least, most).Draw(t, label)) * time.Second
			}
			now, planned := r.Now(), map[time.Time]bool{}
			j := jobs.Job{
				Name: fmt.Sprint("job", round), Handler: "sleep", Params: seconds("length", 0, 25).String(),
				Missed:  rapid.SampledFrom([]jobs.MissedPolicy{jobs.RunLatestMissed, jobs.RunAllMissed, jobs.SkipMissed}).Draw(t, "missed"),
				Overlap: rapid.SampledFrom([]jobs.OverlapPolicy{jobs.WaitOverlap, jobs.SkipOverlap, jobs.AllowOverlap, jobs.ReplaceOverlap}).Draw(t, "overlap"),
				Timeout: jobs.Duration(seconds("timeout", 0, 30)), Attempts: rapid.IntRange(1, 2).Draw(t, "attempts"),
			}
			for range rapid.IntRange(1, 2).Draw(t, "triggers") {
				trigger := jobs.Trigger{
					Every:   jobs.Duration(seconds("period", 10, 20)),
					StartAt: now.Add(seconds("start", -30, 10)), EndAt: now.Add(20 * time.Second),
				}
				for at := trigger.StartAt; !at.After(trigger.EndAt); at = at.Add(time.Duration(trigger.Every)) {
					planned[at] = true
				}
				j.Triggers = append(j.Triggers, trigger)
			}
			require.NoError(t, r.Put(ctx, j))
			r.clock.Advance(15 * time.Minute)

			accounted, idleFrom := 0, now
			for _, run := range r.runs(j.Name) {
				require.True(t, planned[run.Planned], "unplanned or repeated: %+v", run)
				require.False(t, run.State.Open())
				planned[run.Planned] = false
				if accounted += run.Count; run.Attempt > 0 && j.Overlap != jobs.AllowOverlap {
					require.False(t, run.Started.Before(idleFrom), "overlap: %+v", run)
					idleFrom = run.Ended
				}
			}
			require.Equal(t, len(planned), accounted)
			require.Zero(t, r.get(j.Name).Running)
		})
	})
}
