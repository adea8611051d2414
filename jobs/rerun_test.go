package jobs_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

func (r *rig) countRuns(query jobs.RunQuery) int {
	r.t.Helper()
	n, err := r.CountRuns(ctx, query)
	require.NoError(r.t, err)
	return n
}

func runsIn(states ...jobs.State) jobs.RunQuery { return jobs.RunQuery{States: states} }

func TestARerunOfARequestIsARequest(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for _, overlap := range []jobs.OverlapPolicy{jobs.WaitOverlap, jobs.AllowOverlap} {
			j := jobs.Job{Name: string(overlap), Handler: "fail", Concurrency: 5, Overlap: overlap}
			r.put(j)
			r.enqueue(slices.Concat(many(j.Name, 5, "hopeless"), many(j.Name, 15, "mended"))...)
			failed := r.runs(j.Name)
			r.handle("picky", func(_ context.Context, run jobs.Run) error { return map[string]error{"hopeless": errBoom}[run.Params] })
			j.Handler, j.Attempts, j.Backoff, j.Paused = "picky", 2, jobs.Duration(time.Hour), true
			r.put(j)
			for _, run := range failed {
				assert.Equal(t, jobs.Queued, r.rerun(run.ID).State, "it waits while the job is paused")
			}
			page, err := r.Requests(ctx, jobs.RequestQuery{Job: j.Name})
			require.NoError(t, err)
			assert.Len(t, page.Requests, 20)
			assert.Equal(t, []int{20, 0}, []int{r.get(j.Name).Requests, r.get(j.Name).Queued})

			require.NoError(t, r.Resume(ctx, j.Name))
			r.enqueue(jobs.Request{Job: j.Name, Params: "new"})
			assert.Equal(t, 16, r.countRuns(jobs.RunQuery{Job: j.Name, States: []jobs.State{jobs.Succeeded}}))
			assert.Equal(t, 5, r.countRuns(jobs.RunQuery{Job: j.Name, States: []jobs.State{jobs.Retrying}}))
			assert.Zero(t, r.get(j.Name).Running, "no slot is held between attempts")
		}
	})
}

func TestARerunHasTheJobsPresentParametersUnlessItHadItsOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.handle("picky", func(_ context.Context, run jobs.Run) error { return map[string]error{"typo": errBoom}[run.Params] })
		r.put(step("root", "ok", "", "load"), step("load", "picky", "typo", "report"), job("report", "ok"))
		root := r.runNow("root")
		r.runNow("load")
		r.enqueue(jobs.Request{Job: "load"})
		r.enqueue(jobs.Request{Job: "load", Params: "typo"})
		_, err := r.RunNowWith(ctx, "load", "typo")
		require.NoError(t, err)
		r.clock.Advance(0)

		r.put(step("load", "picky", "mended", "report"))
		params := each(r.runs("load"), func(run jobs.Run) string { return r.rerun(run.ID).Params })
		assert.Equal(t, []string{"mended", "mended", "mended", "typo", "typo"}, params)
		assert.Equal(t, []string{"root succeeded", "load failed", "load succeeded", "report succeeded"}, r.flow(root.ID))
	})
}

func TestARunIsRerunOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("j", "fail"))
		r.runNow("j")
		r.enqueue(jobs.Request{Job: "j"})
		for _, failed := range r.runs("j") {
			results := make(chan error)
			for range 4 {
				go func() { _, err := r.Rerun(ctx, failed.ID); results <- err }()
			}
			refusals := slices.DeleteFunc([]error{<-results, <-results, <-results, <-results}, func(err error) bool { return err == nil })
			r.clock.Advance(0)
			again := r.getRun(r.getRun(failed.ID).RerunAs)
			assert.Equal(t, failed.ID, again.RerunOf)
			require.Len(t, refusals, 3)
			for _, err := range refusals {
				assert.ErrorIs(t, err, jobs.ErrConflict)
				assert.ErrorContains(t, err, fmt.Sprint(again.ID))
			}
			assert.Equal(t, jobs.Failed, r.rerun(again.ID).State, "the rerun can be rerun")
		}
		assert.Len(t, r.called(), 6)
		assert.Equal(t, 2, r.countRuns(jobs.RunQuery{NotRerun: true}))
	})
}

func TestASkippedJoinIsNotRerunWithoutItsInput(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		mend := r.breakable()
		r.put(step("root", "ok", "", "orders", "users"), step("orders", "breakable", "", "report"), step("users", "ok", "", "report"), join("report"))
		r.runNow("root")
		skipped, failed := r.runs("report")[0], r.runs("orders")[0]
		_, err := r.Rerun(ctx, skipped.ID)
		assert.ErrorIs(t, err, jobs.ErrConflict)
		assert.ErrorContains(t, err, `"orders"`)
		assert.ErrorContains(t, err, fmt.Sprint(failed.ID))
		n, err := r.RerunAll(ctx, runsIn(jobs.Skipped))
		require.NoError(t, err)
		assert.Zero(t, n)

		mend()
		r.rerun(failed.ID)
		_, err = r.Rerun(ctx, skipped.ID)
		assert.ErrorIs(t, err, jobs.ErrConflict, "the flow has run it since")
		r.expect("report", "0s skipped", "0s succeeded")
	})
}

func TestRerunEndsABackoff(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		mend := r.breakable()
		r.put(jobs.Job{Name: "j", Handler: "breakable", Attempts: 2, Backoff: jobs.Duration(time.Hour)})
		r.runNow("j")
		r.enqueue(jobs.Request{Job: "j"}, jobs.Request{Job: "j", Tenant: "acme", Key: "k"})
		r.clock.Advance(time.Minute)
		mend()
		for _, waiting := range r.runs("j") {
			run := r.rerun(waiting.ID)
			assert.Equal(t, []any{waiting.ID, jobs.Succeeded, 2, start.Add(time.Minute)}, []any{run.ID, run.State, run.Attempt, run.Ended})
		}
		r.clock.Advance(day)
		assert.Len(t, r.called(), 6)
	})
}

func TestASuccessClearsNoFailureOfALaterTime(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		mend := r.breakable()
		r.put(job("j", "breakable", jobs.Cron("0 2 * * *")))
		r.clock.Advance(2 * day)
		older, today := r.runs("j")[0], r.runs("j")[1]
		assert.Equal(t, today.ID, r.get("j").FailedRun)

		_, err := r.Backfill(ctx, "j", start.Add(-day), start)
		require.NoError(t, err)
		r.clock.Advance(time.Minute)
		assert.Equal(t, r.runs("j")[0].ID, r.get("j").FailedRun, "the cause is the failure that ended last")

		mend()
		r.rerun(older.ID)
		assert.Equal(t, []string{"j"}, names(r.Failing(ctx, nil, 10)))
		r.rerun(today.ID)
		assert.Empty(t, names(r.Failing(ctx, nil, 10)))
		assert.Zero(t, r.get("j").FailedRun)
	})
}

func TestRerunAllAndCancelAllRepeatNothing(t *testing.T) {
	const total = 1100 // over two of their pages
	onBoth(t, func(t *testing.T, r *rig) {
		twice := func(change func(context.Context, jobs.RunQuery) (int, error), query jobs.RunQuery) (counts []int) {
			for range 2 {
				n, err := change(ctx, query)
				require.NoError(t, err)
				counts = append(counts, n)
			}
			return counts
		}
		r.put(jobs.Job{Name: "j", Handler: "fail", Concurrency: total}, job("other", "fail"))
		r.enqueue(append(many("j", total, ""), jobs.Request{Job: "j", Tenant: "acme"}, jobs.Request{Job: "other"})...)
		require.NoError(t, r.Pause(ctx, "j"))

		for _, blank := range []jobs.RunQuery{{Tenant: " "}, {Job: "\t"}} {
			_, err := r.RerunAll(ctx, blank)
			assert.ErrorIs(t, err, jobs.ErrInvalid)
			_, err = r.CancelAll(ctx, blank)
			assert.ErrorIs(t, err, jobs.ErrInvalid)
		}
		assert.Equal(t, []int{1, 0}, twice(r.RerunAll, jobs.RunQuery{Tenant: "acme"}))
		assert.Equal(t, []int{0, 0}, twice(r.RerunAll, jobs.RunQuery{Apps: []string{"billing"}}))
		assert.Equal(t, []int{total, 0}, twice(r.RerunAll, jobs.RunQuery{Job: "j", States: []jobs.State{jobs.Failed}, Limit: 1}))
		assert.Equal(t, total+1, r.get("j").Requests)
		assert.Equal(t, []int{0, 0}, twice(r.CancelAll, runsIn(jobs.Failed)))
		assert.Equal(t, []int{total + 1, 0}, twice(r.CancelAll, jobs.RunQuery{Job: "j", Limit: 1}))
		assert.Zero(t, r.get("j").Requests)

		require.NoError(t, r.Resume(ctx, "j"))
		r.clock.Advance(time.Hour)
		assert.Len(t, r.called(), total+2)
		assert.Equal(t, total+1, r.countRuns(runsIn(jobs.Canceled)))
	})
}

func TestFindingRunsByTheirEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("j", "sleep"))
		request := func(key string, at time.Duration, takes string) jobs.Request {
			return jobs.Request{Job: "j", Key: key, At: start.Add(at), Params: takes}
		}
		r.enqueue(
			request("long overdue", -30*day, "61m"),
			request("too early", 0, "59m"),
			request("slow", time.Minute, "90m"),
			request("at the first bound", 59*time.Minute+30*time.Second, "30s"),
			request("prompt", 70*time.Minute, "1s"),
			request("slow, and too late", 80*time.Minute, "1h"),
			request("at the last bound", 119*time.Minute, "1m"),
			request("open", 0, "100h"),
		)
		r.clock.Advance(3 * time.Hour)
		keys := func(query jobs.RunQuery) []string {
			runs := allRuns(t, r.Scheduler, query)
			assert.Len(t, runs, r.countRuns(query))
			return each(runs, func(run jobs.Run) string { return run.Key })
		}
		from, to := start.Add(time.Hour), start.Add(2*time.Hour)
		within := []string{"long overdue", "slow", "at the first bound", "prompt"}
		assert.Equal(t, within, keys(jobs.RunQuery{EndedFrom: from, EndedTo: to}))
		assert.Equal(t, within, keys(jobs.RunQuery{EndedFrom: from, EndedTo: to, Job: "j", States: []jobs.State{jobs.Succeeded}, Limit: 1}))
		assert.Equal(t, within[1:], keys(jobs.RunQuery{EndedFrom: from, EndedTo: to, From: start}))
		assert.Equal(t, []string{"too early"}, keys(jobs.RunQuery{EndedTo: from}))
		assert.Equal(t, []string{"slow, and too late", "at the last bound"}, keys(jobs.RunQuery{EndedFrom: to}))

		require.NoError(t, r.Pause(ctx, "j"))
		n, err := r.RerunAll(ctx, jobs.RunQuery{EndedFrom: from, EndedTo: to})
		require.NoError(t, err)
		assert.Equal(t, len(within), n)
	})
}
