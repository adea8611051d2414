package modeltest

import (
	"database/sql"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

// callAPI makes one random call, and checks its answer against the model's.
func (t *trial) callAPI() {
	pick(t,
		t.enqueueSome, t.enqueueSome, t.enqueueSome, t.enqueueSome, t.enqueueSome, t.enqueueSome, t.enqueueSome,
		t.withdrawSome, t.withdrawSome,
		t.rerun, t.rerun, t.rerun, t.rerunAll,
		t.cancel, t.cancel, t.cancelSome,
		t.runNow, t.runNow, t.backfill, t.succeedTx,
		t.edit, t.edit, t.pauseOrResume, t.pauseOrResume, t.delete,
	)()
}

// A way is how a request or a withdrawal arrives.
type way string

const (
	directly   way = "directly"
	committed  way = "in a transaction"
	rolledBack way = "in a transaction that is rolled back"
)

func (t *trial) drawWay() way {
	return pick(t, directly, directly, directly, committed, committed, committed, rolledBack)
}

// accepted checks the error of a call that fails only if one of its jobs is gone.
func (t *trial) accepted(err error, involved ...*job) bool {
	if slices.ContainsFunc(involved, func(j *job) bool { return j.deleted }) {
		require.ErrorIs(t, err, jobs.ErrNotFound)
		return false
	}
	require.NoError(t, err)
	return true
}

func (t *trial) enqueueSome() {
	var requests []jobs.Request
	for range pick(t, 1, 2, 5) {
		requests = append(requests, t.drawRequest(t.drawJob()))
	}
	t.enqueue(requests, t.drawWay())
}

func (t *trial) enqueue(requests []jobs.Request, how way) {
	var involved []*job
	for _, r := range requests {
		t.Logf("enqueue %s: %+v", how, r)
		involved = append(involved, t.m.jobs[r.Job])
	}
	var err error
	if how == directly {
		err = t.api().Enqueue(ctx, requests...)
	} else {
		err = t.transact(how == committed, func(tx *sql.Tx) error { return t.api().EnqueueTx(ctx, tx, requests...) })
	}
	if t.accepted(err, involved...) && how != rolledBack {
		for _, r := range requests {
			t.m.enqueue(r, how == committed)
		}
	}
}

func (t *trial) withdrawSome() {
	t.withdraw(t.drawJob(), []string{pick(t, keys...), pick(t, keys...)}, t.drawWay())
}

func (t *trial) withdraw(j *job, keys []string, how way) {
	t.Logf("withdraw %s: %q of %s", how, keys, j.Name)
	if how == directly {
		if count, err := t.api().Withdraw(ctx, j.Name, keys...); t.accepted(err, j) {
			require.Equal(t, t.m.withdraw(j, keys), count, "the count of Withdraw")
		}
		return
	}
	err := t.transact(how == committed, func(tx *sql.Tx) error { return t.api().WithdrawTx(ctx, tx, j.Name, keys...) })
	if t.accepted(err, j) && how == committed {
		t.m.withdraw(j, keys)
	}
}

func (t *trial) succeedTx() {
	r, commits := t.drawRun((*run).isRunning), !t.oneIn(4)
	if r == nil {
		return
	}
	t.Logf("SucceedTx for %v; commits: %v", r, commits)
	if err := t.succeedIn(t.handlers[r.id], commits); r.committed {
		require.ErrorIs(t, err, jobs.ErrEnded)
	} else {
		require.NoError(t, err)
		r.committed = commits
	}
}

func (t *trial) runNow() {
	j := t.drawJob()
	t.Logf("run %s now", j.Name)
	var queued jobs.Run
	var err error
	params := pick(t, "", t.newParams())
	if params == "" {
		queued, err = t.api().RunNow(ctx, j.Name)
	} else {
		queued, err = t.api().RunNowWith(ctx, j.Name, params)
	}
	if t.accepted(err, j) {
		r := t.m.newRun(j, jobs.ByHand, t.m.now)
		r.id, r.params, r.ownParams = queued.ID, params, params != ""
		r.takeJobParams()
	}
}

func (t *trial) backfill() {
	to := t.m.now.Truncate(period).Add(-pick[time.Duration](t, 0, 3) * period)
	from := to.Add(-pick[time.Duration](t, 0, 1, 2) * period)
	t.Logf("backfill from %v to %v", from, to)
	count, err := t.api().Backfill(ctx, "nightly", from, to)
	require.NoError(t, err)
	require.Equal(t, t.m.backfill(t.m.jobs["nightly"], from, to), count, "the count of Backfill")
}

func (t *trial) rerun() {
	states := pick(t, jobs.States(), []jobs.State{jobs.Retrying}, []jobs.State{jobs.Failed, jobs.Canceled, jobs.Skipped})
	old := t.drawRun(func(r *run) bool { return slices.Contains(states, r.state) })
	if old == nil {
		return
	}
	t.Logf("rerun %v", old)
	got, err := t.api().Rerun(ctx, old.id)
	r, refusal := t.m.rerun(old)
	require.ErrorIs(t, err, refusal)
	if r == old {
		require.Equal(t, old.id, got.ID, "a run that is retrying goes on itself")
	} else if r != nil {
		r.id = got.ID
	}
}

func (t *trial) rerunAll() {
	query := t.drawQuery()
	t.Logf("rerun all of %+v", query)
	count, err := t.api().RerunAll(ctx, query)
	require.NoError(t, err)
	require.Equal(t, t.m.rerunAll(query), count, "the count of RerunAll")
}

func (t *trial) cancel() {
	// A run that has only just ended is of interest, since a transaction may have ended it.
	r := t.drawRun(func(r *run) bool { return r.isOpen() || r.ended.Equal(t.m.now) })
	if r != nil {
		t.Logf("cancel %v", r)
		require.ErrorIs(t, t.api().Cancel(ctx, r.id), t.m.cancel(r))
	}
}

func (t *trial) cancelSome() { t.cancelAll(t.drawQuery()) }

func (t *trial) cancelAll(query jobs.RunQuery) {
	t.Logf("cancel all of %+v", query)
	count, err := t.api().CancelAll(ctx, query)
	require.NoError(t, err)
	require.Equal(t, t.m.cancelAll(query), count, "the count of CancelAll")
}

// putJobs starts a trial.
func (t *trial) putJobs() {
	t.busy = pick(t, []string{"mail"}, []string{"mail"}, []string{"mail", "hook"}, []string{"hook", "nightly"}, []string{"nightly"})
	var specs []jobs.Job
	for _, name := range jobNames {
		overlap := pick(t, jobs.WaitOverlap, jobs.AllowOverlap)
		if name == "hook" && t.workers > fewWorkers && t.oneIn(2) { // a full node skips nothing
			overlap = jobs.SkipOverlap
		}
		specs = append(specs, t.drawSpec(name, overlap))
	}
	t.put(specs...)
}

func (t *trial) put(specs ...jobs.Job) {
	require.NoError(t, t.api().Put(ctx, specs...))
	for _, s := range specs {
		t.Logf("put %s: params %q, overlap %s, %d attempts, concurrency %d, rate %q, for a tenant %d and %q",
			s.Name, s.Params, s.Overlap, s.Attempts, s.Concurrency, s.Rate, s.TenantConcurrency, s.TenantRate)
		t.m.put(s)
	}
}

func (t *trial) edit() {
	j := t.drawJob()
	t.put(t.drawSpec(j.Name, j.Overlap))
}

// pauseOrResume resumes more often than it pauses, or little would run.
func (t *trial) pauseOrResume() {
	if paused := filter(jobNames, func(name string) bool { return t.m.jobs[name].Paused }); len(paused) > 0 && !t.oneIn(4) {
		t.setPaused(t.m.jobs[pick(t, paused...)], false)
	} else {
		t.setPaused(t.drawJob(), true)
	}
}

func (t *trial) setPaused(j *job, paused bool) {
	t.Logf("%s is paused: %v", j.Name, paused)
	call := t.api().Resume
	if paused {
		call = t.api().Pause
	}
	if t.accepted(call(ctx, j.Name), j) {
		t.m.setPaused(j, paused)
	}
}

// delete often puts the job again at once.
func (t *trial) delete() {
	j := t.m.jobs[pick(t, "mail", "hook")]
	t.Logf("delete %s", j.Name)
	if t.accepted(t.api().Delete(ctx, j.Name), j) {
		t.m.delete(j)
	}
	if !t.oneIn(3) {
		t.put(t.drawSpec(j.Name, j.Overlap))
	}
}
