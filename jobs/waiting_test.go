package jobs_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

func (r *rig) waitingOf(job string) jobs.Waiting {
	r.t.Helper()
	waiting, err := r.Waiting(ctx, job)
	require.NoError(r.t, err)
	return waiting
}

func TestAllThatIsDueIsInTheBacklogWhateverHoldsIt(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hourly := jobs.Rate{Starts: 1, Per: time.Hour}
		r.put(
			jobs.Job{Name: "paused", Handler: "ok", Paused: true},
			jobs.Job{Name: "rate", Handler: "ok", Rate: hourly},
			jobs.Job{Name: "tenant rate", Handler: "ok", TenantRate: hourly},
			jobs.Job{Name: "retry", Handler: "fail", Attempts: 2, Rate: hourly},
			jobs.Job{Name: "slots", Handler: "sleep", Params: "1h", Concurrency: 1},
			jobs.Job{Name: "tenant slots", Handler: "sleep", Params: "1h", TenantConcurrency: 1},
			jobs.Job{Name: "overlap", Handler: "sleep", Params: "1h"},
			jobs.Job{Name: "trigger", Handler: "sleep", Params: "1h", Triggers: []jobs.Trigger{jobs.Every(time.Minute)}},
			jobs.Job{Name: "key", Handler: "sleep", Params: "1h"},
			job("no handler", "absent"),
			job("rerun", "fail"),
			job("later", "ok"),
		)
		for _, name := range []string{"paused", "rate", "tenant rate", "slots", "tenant slots", "no handler"} {
			r.enqueue(forTenant("acme", name, 3, "")...)
		}
		r.enqueue(jobs.Request{Job: "retry"}, jobs.Request{Job: "rerun"}, jobs.Request{Job: "later", At: start.Add(day)})
		for range 2 {
			r.runNow("overlap")
			r.enqueue(jobs.Request{Job: "key", Key: "k"})
		}
		require.NoError(t, r.Pause(ctx, "rerun"))
		r.rerun(r.runs("rerun")[0].ID)
		r.clock.Advance(10 * time.Minute)

		total := 0
		for name, holds := range map[string]map[jobs.Hold]int{
			"paused": {jobs.HeldByPause: 3}, "rerun": {jobs.HeldByPause: 1},
			"rate": {jobs.HeldByRate: 2}, "tenant rate": {jobs.HeldByRate: 2}, "retry": {jobs.HeldByRate: 1},
			"slots": {jobs.HeldBySlots: 2}, "tenant slots": {jobs.HeldBySlots: 2},
			"overlap": {jobs.HeldByOverlap: 1}, "trigger": {jobs.HeldByOverlap: 1},
			"key": {jobs.HeldByKey: 1}, "no handler": {jobs.HeldByWorker: 3},
		} {
			waiting := r.waitingOf(name)
			assert.Equal(t, holds, waiting.Holds, name)
			assert.WithinRange(t, waiting.Oldest, start, start.Add(2*time.Minute), name)
			total += waiting.Due
		}
		assert.Equal(t, 19, total)
		assert.Zero(t, r.waitingOf("later").Due)
		backlogs, err := r.Backlogs(ctx)
		require.NoError(t, err)
		assert.Equal(t, []jobs.Backlog{
			{Handler: "absent", Due: 3, Oldest: start}, {Handler: "fail", Due: 2, Oldest: start},
			{Handler: "ok", Due: 7, Oldest: start}, {Handler: "sleep", Due: 7, Oldest: start},
		}, backlogs)
		_, err = r.Waiting(ctx, "absent")
		assert.ErrorIs(t, err, jobs.ErrNotFound)
	})
}

func TestWaitingNamesTheBusiestTenants(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(jobs.Job{Name: "j", Handler: "sleep", Params: "1h", TenantConcurrency: 1})
		requests := slices.Concat(forTenant("big", "j", 9, ""), forTenant("", "j", 5, ""))
		for _, tenant := range "abcdefghijkl" {
			requests = append(requests, forTenant(string(tenant), "j", 2, "")...)
		}
		r.enqueue(requests...)
		tenants := r.waitingOf("j").Tenants
		require.Len(t, tenants, 10)
		assert.Equal(t, []jobs.TenantLoad{{Tenant: "big", Requests: 8, Running: 1}, {Requests: 4, Running: 1}}, tenants[:2])
	})
}

func TestACommittedRequestShowsAtOnceWithNoNode(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.stop()
		r.put(job("j", "ok"))
		for name, count := range map[string]func() (int, error){
			"Get":      func() (int, error) { info, err := r.Get(ctx, "j"); return info.Requests, err },
			"List":     func() (int, error) { page, err := r.List(ctx, jobs.JobQuery{}); return page.Jobs[0].Requests, err },
			"Counts":   func() (int, error) { counts, err := r.Counts(ctx, nil); return counts.Requests, err },
			"Waiting":  func() (int, error) { waiting, err := r.Waiting(ctx, "j"); return waiting.Due, err },
			"Backlogs": func() (int, error) { backlogs, err := r.Backlogs(ctx); return len(backlogs), err },
			"Requests": func() (int, error) {
				page, err := r.Requests(ctx, jobs.RequestQuery{Job: "j"})
				return len(page.Requests), err
			},
		} {
			r.commit(jobs.Request{Job: "j", Key: "k"})
			added, err := count()
			require.NoError(t, err)
			r.commitWithdrawal("j", "k")
			left, err := count()
			require.NoError(t, err)
			assert.Equal(t, []int{1, 0}, []int{added, left}, name)
		}
	})
}
