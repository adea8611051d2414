package jobs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

func TestBackfillRunsEveryTimeInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for _, overlap := range []jobs.OverlapPolicy{jobs.WaitOverlap, jobs.SkipOverlap, jobs.ReplaceOverlap} {
			name, now := string(overlap), r.Now()
			nightly, child := step(name, "sleep", "1m", name+" child"), step(name+" child", "sleep", "3m")
			nightly.Triggers, nightly.Overlap, child.Overlap = []jobs.Trigger{jobs.Cron("0 12 * * *")}, overlap, overlap
			r.put(nightly, child)
			first := start.Add(12*time.Hour - 3*day)
			count, err := r.Backfill(ctx, name, first, first.Add(2*day))
			require.NoError(t, err)
			assert.Equal(t, 3, count)
			r.clock.Advance(time.Hour)

			roots, children := r.runs(name), r.runs(child.Name)
			require.Len(t, roots, 3)
			require.Len(t, children, 3)
			for i := range time.Duration(3) {
				root := roots[i]
				assert.Equal(t, []any{jobs.ByBackfill, jobs.Succeeded, first.Add(i * day), now, now.Add(i * time.Minute)},
					[]any{root.Cause, root.State, root.Planned, root.Due, root.Started}, name)
				assert.Equal(t, []any{jobs.Succeeded, root.Planned}, []any{children[i].State, children[i].Planned}, name)
			}
			assert.Equal(t, start.Add(12*time.Hour), r.get(name).Next)
		}
	})
}

func TestBackfillKeepsToTheConcurrency(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(jobs.Job{Name: "wide", Handler: "sleep", Params: "1m", Triggers: hourly, Overlap: jobs.AllowOverlap, Concurrency: 2})
		_, err := r.Backfill(ctx, "wide", start.Add(-3*time.Hour), start.Add(-time.Hour))
		require.NoError(t, err)
		r.clock.Advance(10 * time.Minute)
		r.expect("wide", "-3h succeeded from 0s", "-2h succeeded from 0s", "-1h succeeded from 1m")
	})
}

func TestBackfillFindsTheTriggersTimes(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.PutCalendar(ctx, jobs.Calendar{Name: "weekend", Weekdays: []string{"sat", "sun"}}))
		for want, triggers := range map[string][]jobs.Trigger{
			"Thu 02:00 Fri 02:00 Mon 02:00 ":           {{Cron: "0 2 * * *", Zone: "Asia/Tokyo", Calendar: "weekend"}},
			"Thu 06:00 Fri 12:00 Sat 18:00 Mon 00:00 ": {jobs.Every(30 * time.Hour)},
			"Sat 00:00 Sat 06:00 Sun 00:00 Mon 00:00 ": {
				{Cron: "0 0 * * *", StartAt: start.Add(-2 * day)}, {Cron: "0 0 * * MON"}, jobs.At(start.Add(-42 * time.Hour)), jobs.FixedDelay(time.Hour),
			},
		} {
			r.put(job(want, "nobody", triggers...))
			times, err := r.PreviewBackfill(ctx, want, start.Add(-4*day-12*time.Hour), start)
			require.NoError(t, err)
			got := ""
			for _, at := range times {
				got += at.Format("Mon 15:04 ")
			}
			assert.Equal(t, want, got)
		}
		assert.Empty(t, r.runs(""), "a preview stores nothing")
	})
}

func TestBackfillIsAllOrNone(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("minutely", "nobody", jobs.Cron("* * * * *")), job("manual", "ok"))
		refusal := func(name string, from, to time.Time) error {
			count, err := r.Backfill(ctx, name, from, to)
			assert.Zero(t, count)
			return err
		}
		earliest := start.Add(-(10_000 - 1) * time.Minute)
		assert.ErrorContains(t, refusal("minutely", earliest.Add(-time.Minute), start), "more than 10000")
		assert.ErrorContains(t, refusal("minutely", start, start.Add(time.Minute)), "yet to come")
		assert.Equal(t, "to", fieldOf(t, refusal("minutely", start, start.Add(-1))))
		assert.Equal(t, "from", fieldOf(t, refusal("minutely", time.Time{}, start)))
		assert.Equal(t, "triggers", fieldOf(t, refusal("manual", start, start)))
		assert.ErrorIs(t, refusal("absent", start, start), jobs.ErrNotFound)
		assert.NoError(t, refusal("minutely", start.Add(-2), start.Add(-1)))
		r.runNow("minutely")
		assert.ErrorIs(t, refusal("minutely", earliest, start), jobs.ErrQueueFull)
		assert.Equal(t, 1, r.get("minutely").Queued)

		count, err := r.Backfill(ctx, "minutely", earliest.Add(1), start)
		require.NoError(t, err)
		assert.Equal(t, 10_000-1, count)
	})
}

func TestAJobsOwnTimeWaitsForTheLastRunOfABackfill(t *testing.T) {
	for _, overlap := range []jobs.OverlapPolicy{jobs.WaitOverlap, jobs.SkipOverlap, jobs.ReplaceOverlap} {
		t.Run(string(overlap), func(t *testing.T) {
			onBoth(t, func(t *testing.T, r *rig) {
				r.put(jobs.Job{Name: "load", Handler: "sleep", Params: "35m", Overlap: overlap, Triggers: hourly})
				_, err := r.Backfill(ctx, "load", start.Add(-3*time.Hour), start.Add(-time.Hour))
				require.NoError(t, err)
				r.clock.Advance(time.Hour + 50*time.Minute)
				r.expect("load", "-3h succeeded from 0s", "-2h succeeded from 35m", "-1h succeeded from 1h10m", "1h running from 1h45m")
			})
		})
	}
}
