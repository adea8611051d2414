package jobs_test

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
)

func step(name, handler, params string, children ...string) jobs.Job {
	return jobs.Job{Name: name, Handler: handler, Params: params, Children: children}
}

func join(name string, children ...string) jobs.Job {
	return jobs.Job{Name: name, Handler: "ok", Join: true, Children: children}
}

// breakable adds the handler "breakable", which fails until it is mended.
func (r *rig) breakable() (mend func()) {
	var mended atomic.Bool
	r.handle("breakable", func(context.Context, jobs.Run) error {
		if mended.Load() {
			return nil
		}
		return errBoom
	})
	return func() { mended.Store(true) }
}

func (r *rig) rerun(id int64) jobs.Run {
	r.t.Helper()
	run, err := r.Rerun(ctx, id)
	require.NoError(r.t, err)
	r.clock.Advance(0)
	return r.getRun(run.ID)
}

func (r *rig) flow(id int64) []string {
	r.t.Helper()
	runs, err := r.Flow(ctx, id)
	require.NoError(r.t, err)
	return each(runs, func(run jobs.Run) string { return fmt.Sprint(run.Job, " ", run.State) })
}

func TestJoinRunsOnceInEachFlow(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		root, slow := step("root", "ok", "", "quick", "slow"), step("slow", "sleep", "90m", "report", "each")
		root.Triggers, slow.Overlap = hourly, jobs.AllowOverlap // so that two flows are open at once
		r.put(root, slow, step("quick", "ok", "", "report", "each"), join("report"), job("each", "ok"), step("stranger", "ok", "", "report"))
		r.clock.Advance(3*time.Hour + 45*time.Minute)
		r.expect("report", "1h succeeded from 2h30m", "2h succeeded from 3h30m")
		assert.Len(t, r.runs("each"), 5, "a child that is no join runs for each parent")

		report := r.runs("report")[0]
		assert.Equal(t, r.runs("slow")[0].ID, report.Parent)
		assert.Equal(t, r.runs("root")[0].ID, report.Flow)
		assert.Equal(t, report.Started, report.Due)
		assert.Equal(t, []string{"root succeeded", "quick succeeded", "slow succeeded", "each succeeded", "each succeeded", "report succeeded"}, r.flow(report.ID))
		buckets, err := r.Stats(ctx, jobs.StatsQuery{})
		require.NoError(t, err)
		for _, bucket := range buckets {
			assert.Zero(t, bucket.MaxLateness, "waiting for a parent is not lateness")
		}

		stranger := r.runNow("stranger")
		assert.Equal(t, []string{"stranger succeeded", "report succeeded"}, r.flow(stranger.ID), "only the parents in the flow count")
	})
}

func TestSkippedJoinRunsAfterARerun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		mend := r.breakable()
		r.put(step("root", "ok", "", "orders", "users"), step("orders", "breakable", "eu", "report"),
			step("users", "sleep", "1m", "report", "mail"), join("report", "mail"), join("mail"))
		root := r.runNow("root")
		r.clock.Advance(time.Hour)
		failed := r.runs("orders")[0]
		r.expect("report", "0s skipped")
		r.expect("mail", "0s skipped")
		assert.Equal(t, fmt.Sprintf(`its parent "orders" failed (run %d)`, failed.ID), r.runs("report")[0].Message)
		assert.Contains(t, r.runs("mail")[0].Message, `its parent "report" was skipped`)

		r.put(step("orders", "breakable", "changed since", "report"))
		again := r.rerun(failed.ID)
		r.expect("report", "0s skipped")
		mend()
		mended := r.rerun(again.ID)
		assert.Equal(t, []any{jobs.ByRerun, again.ID, root.ID, root.ID, "changed since", root.Planned},
			[]any{mended.Cause, mended.RerunOf, mended.Parent, mended.Flow, mended.Params, mended.Planned})
		r.expect("report", "0s skipped", "0s succeeded from 1h")
		r.expect("mail", "0s skipped", "0s succeeded from 1h")
		assert.Equal(t, mended.ID, r.runs("report")[1].Parent)

		r.rerun(mended.ID)
		assert.Len(t, r.runs("report"), 2, "once in a flow")
		second := r.rerun(root.ID)
		r.clock.Advance(time.Minute)
		assert.Equal(t, []string{"root succeeded", "orders succeeded", "users succeeded", "report succeeded", "mail succeeded"}, r.flow(second.ID))
	})
}

func TestJoinIsSkippedHoweverItsParentIsLost(t *testing.T) {
	for name, c := range map[string]struct {
		lose   func(r *rig)
		reason string
	}{
		"paused":          {func(r *rig) { require.NoError(r.t, r.Pause(ctx, "second")) }, `"second" was skipped`},
		"canceled before": {func(r *rig) { require.NoError(r.t, r.Cancel(ctx, r.runs("first")[0].ID)) }, `"second" did not run`},
		"overlapping":     {func(r *rig) { _, _ = r.RunNowWith(ctx, "second", "1h") }, `"second" was skipped`},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, r *rig) {
				second := step("second", "sleep", "1m", "report")
				second.Overlap = jobs.SkipOverlap
				r.put(step("root", "ok", "", "first", "report"), step("first", "sleep", "1m", "second"), second, join("report"))
				r.runNow("root")
				r.expect("report")
				c.lose(r)
				r.clock.Advance(10 * time.Minute)
				r.expect("report", "0s skipped")
				assert.Contains(t, r.runs("report")[0].Message, c.reason)
			})
		})
	}
}

func TestFlowOfRemoteRuns(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		gateway := remote.For(r.Scheduler)
		gateway.Handle(func(ctx context.Context, d *remote.Dispatch) error {
			assert.Equal(t, start, d.Run.Planned)
			_, err := d.HandOff(ctx, "worker")
			return err
		})
		finish := func(state jobs.State, want int) {
			held, err := gateway.HandedOff(ctx, remote.HandedOffQuery{})
			require.NoError(t, err)
			require.Len(t, held, want)
			r.clock.Advance(time.Minute)
			_, err = gateway.Complete(ctx, each(held, func(a remote.Held) remote.Result { return remote.Result{AttemptID: a.ID, State: state} })...)
			require.NoError(t, err)
			r.clock.Advance(0)
		}
		list := []jobs.Job{step("root", "h", "", "a", "b"), step("a", "h", "", "report"), step("b", "h", "", "report"), join("report")}
		for i := range list {
			list[i].App = "billing"
		}
		r.put(list...)
		r.runNow("root")
		finish(jobs.Succeeded, 1)
		finish(jobs.Failed, 2)
		r.rerun(r.runs("a")[0].ID)
		r.rerun(r.runs("b")[0].ID)
		finish(jobs.Succeeded, 2)
		finish(jobs.Succeeded, 1)
		r.expect("report", "0s skipped", "0s succeeded from 3m")
	})
}

func TestTheFlowOfARequestLosesNoStepToAFullQueue(t *testing.T) {
	const full = 10_000
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(
			jobs.Job{Name: "order", Handler: "ok", Children: []string{"pack", "mail"}},
			jobs.Job{Name: "pack", Handler: "ok", Children: []string{"mail"}},
			job("mail", "on no node", jobs.Cron("* * * * *")),
		)
		_, err := r.Backfill(ctx, "mail", start.Add(-full*time.Minute), start.Add(-time.Minute))
		require.NoError(t, err)
		mails := func(state jobs.State) int {
			return r.countRuns(jobs.RunQuery{Job: "mail", States: []jobs.State{state}})
		}

		r.enqueue(many("order", 3, "")...)
		assert.Equal(t, full+6, mails(jobs.Queued))
		r.runNow("order")
		assert.Equal(t, 2, mails(jobs.Skipped), "other flows keep to the limit")

		require.NoError(t, r.Delete(ctx, "order", "pack", "mail"))
		assert.Equal(t, full+6, mails(jobs.Canceled))
	})
}

func TestADeletedJobsRunsDoNotGoOnInANewJobOfItsName(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		outcomes := map[string]error{"succeeds": nil, "fails": errBoom, "postpones": jobs.Postpone(time.Second)}
		r.handle("old", func(ctx context.Context, run jobs.Run) error {
			return cmp.Or(executor.Sleep(ctx, time.Minute), outcomes[run.Params])
		})
		r.put(jobs.Job{Name: "j", Handler: "old", Attempts: 3})
		for params := range outcomes {
			r.enqueue(jobs.Request{Job: "j", Params: params})
		}
		require.NoError(t, r.Delete(ctx, "j"))
		r.put(jobs.Job{Name: "j", Handler: "ok", Attempts: 3, Children: []string{"child"}}, job("child", "ok"))
		r.clock.Advance(time.Hour)

		states := map[string]jobs.State{}
		for _, run := range r.runs("j") {
			states[run.Params] = run.State
		}
		assert.Equal(t, map[string]jobs.State{"succeeds": jobs.Succeeded, "fails": jobs.Failed, "postpones": jobs.Canceled}, states)
		assert.Len(t, r.called(), 3)
		assert.Zero(t, r.get("j").Failures)
	})
}

func TestAJoinLearnsOfAParentWhoseJobWasDeletedAndPutAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		root := jobs.Job{Name: "root", Handler: "ok", Children: []string{"slow", "quick"}}
		slow := jobs.Job{Name: "slow", Handler: "sleep", Params: "1m", Children: []string{"join", "between"}}
		r.put(root, slow,
			jobs.Job{Name: "quick", Handler: "sleep", Params: "1s", Children: []string{"join", "far join"}},
			jobs.Job{Name: "between", Handler: "ok", Children: []string{"far join"}},
			jobs.Job{Name: "join", Handler: "ok", Join: true},
			jobs.Job{Name: "far join", Handler: "ok", Join: true},
		)
		r.runNow("root")
		require.NoError(t, r.Delete(ctx, "root", "slow"))
		r.put(root, slow)
		r.clock.Advance(time.Hour)
		r.expect("join", "0s succeeded from 1m")
		r.expect("between")
		r.expect("far join", "0s skipped")
	})
}

func TestRerunRefuses(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(step("long", "sleep", "1m"))
		run := r.runNow("long")
		_, err := r.Rerun(ctx, run.ID)
		assert.ErrorIs(t, err, jobs.ErrConflict)
		_, err = r.Rerun(ctx, 7)
		assert.ErrorIs(t, err, jobs.ErrNotFound)
		r.clock.Advance(time.Minute)
		require.NoError(t, r.Delete(ctx, "long"))
		_, err = r.Rerun(ctx, run.ID)
		assert.ErrorIs(t, err, jobs.ErrNotFound)
	})
}

func TestPruningSparesAnOpenFlow(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.restart(jobs.WithRetention(time.Hour, 1))
		r.put(step("root", "ok", "", "quick", "slow"), step("quick", "ok", "", "report"), step("slow", "sleep", "210m", "report"),
			join("report"), job("noise", "ok", hourly...))
		r.runNow("root")
		r.clock.Advance(211 * time.Minute)
		r.expect("report", "0s succeeded from 3h30m")
		r.clock.Advance(3 * time.Hour)
		r.expect("quick")
	})
}

func TestFlowAgreesOnTheDate(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for _, zone := range []string{"Asia/Shanghai", "GMT+8"} {
			root := step(zone, "ok", "", "child")
			root.Triggers = []jobs.Trigger{{Cron: "0 2 * * *", Zone: zone, Limit: 1}}
			r.put(root, step("child", "ok", "", "report"), join("report"))
		}
		r.clock.Advance(day)
		r.rerun(r.runs("report")[0].ID)
		require.Len(t, r.called(), 7)
		for _, run := range r.called() {
			assert.Equal(t, "2027-01-05 02:00:00", run.Planned.Format(time.DateTime), run.Job)
		}
	})
}
