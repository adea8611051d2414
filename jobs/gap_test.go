package jobs_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

const year = 365 * day

// To count these times one by one would take hours, and the test would time out.
func TestLongGapsAreCountedByArithmetic(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const gap = 30 * day
		var list []jobs.Job
		for i := range 200 {
			list = append(list, job(fmt.Sprint("down", i), "ok", jobs.Cron("* * * * * *").In("Europe/Berlin")))
			list = append(list, jobs.Job{Name: fmt.Sprint("held", i), Group: "held", Handler: "ok", Triggers: list[0].Triggers})
		}
		r.put(append(list, job("bounded", "ok", jobs.Trigger{Every: jobs.Duration(time.Second), EndAt: start.Add(20 * day)}))...)
		require.NoError(t, r.PauseGroup(ctx, "held"))
		r.down(gap)
		require.NoError(t, r.ResumeGroup(ctx, "held"))
		r.expect("down199", "1s missed x2591999", "720h succeeded")
		r.expect("held199", "1s skipped x2592000")
		r.expect("bounded", "1s missed x1727999", "480h succeeded from 720h")
	})
}

func TestCountOfManyTriggersIsExactOrSaysSo(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		many := job("many", "ok")
		for i := range 1000 {
			many.Triggers = append(many.Triggers, jobs.Cron(fmt.Sprintf("%d-59 %d-59 * * * *", i%60, i/60)))
		}
		r.put(job("few", "ok", jobs.Cron("*/2 * * * *"), jobs.Cron("*/3 * * * *")))
		r.down(7 * day)
		r.expect("few", "2m missed x6719", "168h succeeded")

		r.put(many)
		r.down(day)
		runs := r.runs("many")
		require.Len(t, runs, 2)
		assert.Equal(t, r.Now(), runs[1].Planned)
		assert.Equal(t, 86399, runs[0].Count, "the busiest trigger has every time")
		assert.Contains(t, runs[0].Message, "too many times to count")
	})
}

func TestBacklogDoesNotHoldUpItsOwnHandler(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		list := []jobs.Job{{Name: "fresh", Handler: "sleep", Params: "1s", Triggers: []jobs.Trigger{jobs.At(start.Add(day))}}}
		for i := range 50 {
			list = append(list, jobs.Job{Name: fmt.Sprint("old", i), Handler: "sleep", Params: "1s", Triggers: []jobs.Trigger{jobs.At(start.Add(time.Hour))}})
		}
		r.put(list...)
		r.stop()
		r.clock.Advance(day)
		r.restart(jobs.WithWorkers(20))
		r.clock.Advance(time.Minute)
		r.expect("fresh", "24h succeeded")
		r.expect("old49", "1h succeeded from 24h0m2s")
	})
}

func TestThresholdBoundsACatchUp(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		bounded := job("bounded", "ok", hourly...)
		bounded.Missed, bounded.MissedThreshold = jobs.RunAllMissed, jobs.Duration(2*time.Hour)
		r.put(bounded)
		r.down(10 * time.Hour)
		r.expect("bounded", "1h missed x7", "8h succeeded from 10h", "9h succeeded from 10h", "10h succeeded")
		assert.Equal(t, "over 2h late", r.runs("bounded")[0].Message)
	})
}

func TestAFixedDelayGoesOnAfterARunFromAClockThatWasAhead(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.clock.Jump(year)
		retried := job("retried", "fail", jobs.FixedDelay(time.Hour))
		retried.Attempts, retried.Backoff = 2, jobs.Duration(time.Minute)
		r.put(retried)
		r.clock.Advance(time.Hour)
		r.stop()
		r.clock.Jump(-year)
		r.restart()
		r.clock.Advance(0)
		assert.Equal(t, start.Add(2*time.Hour), r.get("retried").Next)
	})
}

func TestClockThatWasAheadIsPutRight(t *testing.T) {
	for name, putRight := range map[string]func(r *rig, opts ...jobs.Option){
		"under a node": func(r *rig, _ ...jobs.Option) { r.clock.Jump(-year) },
		"with no node": func(r *rig, opts ...jobs.Option) {
			r.stop()
			r.clock.Jump(-year)
			r.restart(opts...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, r *rig) {
				var log strings.Builder
				logged := jobs.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))
				r.restart(logged)
				distant := start.Add(2 * year)
				r.put(job("cron", "ok", hourly...), job("every", "ok", jobs.Every(time.Hour)), job("delay", "ok", jobs.FixedDelay(time.Hour)),
					job("distant", "ok", jobs.At(distant), jobs.Trigger{Every: jobs.Duration(time.Hour), StartAt: distant}), job("queued", "later"))
				kept := r.runNow("cron")
				r.clock.Jump(year)
				r.put(job("new", "ok", jobs.Every(time.Hour)))
				queued := r.runNow("queued")
				r.clock.Advance(time.Minute)
				putRight(r, logged)
				r.handle("later", succeed)
				r.clock.Advance(2*time.Hour + 30*time.Minute)

				for name, first := range map[string]time.Duration{"cron": 60, "every": 60, "delay": 61, "new": 61} {
					runs := allRuns(t, r.Scheduler, jobs.RunQuery{Job: name, From: start.Add(1), To: start.Add(day), States: []jobs.State{jobs.Succeeded}})
					runs = slices.DeleteFunc(runs, func(run jobs.Run) bool { return run.Started.After(start.Add(day)) })
					assert.Equal(t, []time.Time{start.Add(first * time.Minute), start.Add(first*time.Minute + time.Hour)},
						each(runs, func(run jobs.Run) time.Time { return run.Planned }), name)
				}
				assert.Equal(t, distant, r.get("distant").Next)
				assert.Equal(t, jobs.Succeeded, r.getRun(queued.ID).State)
				assert.Equal(t, jobs.Succeeded, r.getRun(kept.ID).State, "history was not taken for a year old")
				r.stop()
				assert.Contains(t, log.String(), `jobs are planned again from the new time" jobs=4`)
			})
		})
	}
}

func TestAJobWithAnyWaitingRequestHasNotEnded(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		once := jobs.At(start.Add(time.Minute))
		r.put(job("committed", "ok", once), job("postponed", "later", once), job("withdrawn", "later", once))
		r.handle("later", func(_ context.Context, run jobs.Run) error {
			if run.Cause == jobs.ByRequest {
				return jobs.Postpone(day)
			}
			return nil
		})
		r.enqueue(jobs.Request{Job: "postponed"}, jobs.Request{Job: "withdrawn", Key: "k"})
		r.clock.Advance(time.Hour)
		_, err := r.Withdraw(ctx, "withdrawn", "k")
		require.NoError(t, err)
		r.stop() // so that no node takes in the commit
		tx := r.begin()
		require.NoError(t, r.EnqueueTx(ctx, tx, jobs.Request{Job: "committed"}))
		require.NoError(t, tx.Commit())

		deleted, err := r.DeleteEnded(ctx, jobs.JobQuery{})
		require.NoError(t, err)
		assert.Equal(t, []string{"withdrawn"}, deleted)
	})
}

func TestEndedJobsAreListedAndDeleted(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		once := jobs.At(start.Add(time.Minute))
		busy, grouped := job("busy", "sleep", once), job("grouped", "ok", once)
		busy.Params, grouped.Group = "1000h", "g"
		r.put(job("once", "ok", once), job("limited", "ok", jobs.Trigger{Cron: "* * * * *", Limit: 2}), job("child", "ok", once),
			job("paused", "ok", jobs.At(start.Add(time.Minute))), job("off", "ok", jobs.Cron("-")), job("mixed", "ok", once, hourly[0]),
			job("awaited", "ok", once), step("manual", "ok", "", "child"), busy, grouped)
		require.NoError(t, r.Pause(ctx, "paused"))
		require.NoError(t, r.Enqueue(ctx, jobs.Request{Job: "awaited", At: start.Add(day)}))
		r.clock.Advance(10 * time.Minute)
		require.NoError(t, r.Pause(ctx, "limited"))

		page, err := r.List(ctx, jobs.JobQuery{Ended: true})
		require.NoError(t, err)
		assert.Equal(t, []string{"child", "grouped", "limited", "once"}, each(page.Jobs, func(j jobs.JobInfo) string { return j.Name }))
		_, refusal := r.DeleteEnded(ctx, jobs.JobQuery{Group: " "})
		require.ErrorIs(t, refusal, jobs.ErrInvalid)
		deleted, err := r.DeleteEnded(ctx, jobs.JobQuery{Group: "g"})
		require.NoError(t, err)
		assert.Equal(t, []string{"grouped"}, deleted)
		deleted, err = r.DeleteEnded(ctx, jobs.JobQuery{})
		require.NoError(t, err)
		assert.Equal(t, []string{"limited", "once"}, deleted)
		r.expect("once", "1m succeeded")
	})
}
