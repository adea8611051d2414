package modeltest

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

// storedRuns returns all runs, in the order of their IDs.
func (t *trial) storedRuns() []jobs.Run {
	page, err := t.api().Runs(ctx, jobs.RunQuery{Limit: jobs.MaxPage})
	require.NoError(t, err)
	require.Empty(t, page.Next)
	slices.SortFunc(page.Runs, func(a, b jobs.Run) int { return int(a.ID - b.ID) })
	return page.Runs
}

// learnIDs gives the model the IDs of the runs that no call has returned.
func (t *trial) learnIDs(stored []jobs.Run) {
	for _, s := range stored {
		i := slices.IndexFunc(t.m.runs, func(r *run) bool {
			return r.id == 0 && r.job.Name == s.Job && r.cause == s.Cause && r.planned.Equal(s.Planned) &&
				idOf(r.root) == s.Flow && idOf(r.rerunOf) == s.RerunOf
		})
		if i >= 0 && t.m.runWithID(s.ID) == nil {
			t.m.runs[i].id = s.ID
		}
	}
}

func (t *trial) compareRuns(stored []jobs.Run) {
	t.learnIDs(stored)
	for _, s := range stored {
		r := t.m.runWithID(s.ID)
		require.NotNil(t, r, "the model has no run like %+v", s)
		if r.jitter > 0 && s.State == jobs.Retrying {
			require.WithinRange(t, s.RetryAt, r.due, r.due.Add(r.jitter), "the backoff of %v", r)
			r.due, r.jitter = s.RetryAt, 0
		}
		if want := r.appliedTo(s); want != s {
			require.Equal(t, want, s)
		}
	}
	require.Empty(t, filter(t.m.runs, func(r *run) bool { return r.id == 0 }), "runs that the store lacks")
	require.Equal(t, len(t.m.runs), len(stored), "the number of runs")
}

// appliedTo returns a stored run with the model's values in all fields that the model knows.
func (r *run) appliedTo(s jobs.Run) jobs.Run {
	s.Job, s.Cause, s.Planned, s.Count = r.job.Name, r.cause, r.planned, r.count
	s.Key, s.Tenant, s.Params = r.key, r.tenant, r.params
	s.State, s.Attempt, s.Canceling, s.Ended = r.state, r.attempt, r.canceling, r.ended
	s.Flow, s.RerunOf, s.RerunAs = idOf(r.root), idOf(r.rerunOf), idOf(r.rerunAs)
	if r.message != "" {
		s.Message = r.message
	}
	if s.RetryAt = (time.Time{}); r.state == jobs.Retrying {
		s.RetryAt = r.due
	}
	return s
}

// compareTotals checks the queries that count and list. Any of them may be the first,
// which finds the inbox as transactions have left it.
func (t *trial) compareTotals() {
	checks := []func(){t.compareJobs, t.compareCounts, t.compareBacklogs, t.compareWaiting, t.compareRequests, t.compareRunCount}
	t.Logf("query")
	for i := range checks {
		checks[(i+t.m.round)%len(checks)]()
	}
}

func (t *trial) compareJobs() {
	type totals struct {
		Running, Queued, Requests, Failures int
		FailedRun                           int64
		Paused                              bool
	}
	page, err := t.api().List(ctx, jobs.JobQuery{})
	require.NoError(t, err)
	want, got := map[string]totals{}, map[string]totals{}
	for _, info := range page.Jobs {
		got[info.Name] = totals{info.Running, info.Queued, info.Requests, info.Failures, info.FailedRun, info.Paused}
	}
	for name, j := range t.m.jobs {
		if !j.deleted {
			slots := len(t.m.openRuns(j, (*run).holdsSlot))
			want[name] = totals{slots, t.m.queued(j), len(t.m.unstarted(j)), j.failures, idOf(j.failedRun), j.Paused}
		}
	}
	require.Equal(t, want, got, "List")
}

func (t *trial) compareCounts() {
	got, err := t.api().Counts(ctx, nil)
	require.NoError(t, err)
	want := jobs.Counts{Stuck: got.Stuck} // the model does not time how long a handler ignores its context
	for _, j := range t.m.jobs {
		if !j.deleted {
			want.Jobs++
		}
		if j.Paused {
			want.Paused++
		}
		want.Failing += min(j.failures, 1)
		want.Running += len(t.m.openRuns(j, func(r *run) bool { return r.state != jobs.Queued }))
		want.Queued += t.m.queued(j)
		want.Requests += len(t.m.unstarted(j))
	}
	require.Equal(t, want, got, "Counts")
}

// compareBacklogs relies on each job having a handler of its own name.
func (t *trial) compareBacklogs() {
	backlogs, err := t.api().Backlogs(ctx)
	require.NoError(t, err)
	want, got := map[string]backlog{}, map[string]backlog{}
	for _, b := range filter(backlogs, func(b jobs.Backlog) bool { return b.Due > 0 }) {
		got[b.Handler] = backlog{Due: b.Due, Oldest: b.Oldest}
	}
	for name, j := range t.m.jobs {
		if b := t.m.backlog(j); b.Due > 0 {
			want[name] = backlog{Due: b.Due, Oldest: b.Oldest}
		}
	}
	require.Equal(t, want, got, "Backlogs")
}

func (t *trial) compareWaiting() {
	j := t.drawJob()
	got, err := t.api().Waiting(ctx, j.Name)
	if !t.accepted(err, j) {
		return
	}
	require.Equal(t, t.m.backlog(j), backlog{got.Due, got.Oldest, got.Holds[jobs.HeldByKey], got.Holds[jobs.HeldByPause]}, "Waiting for %s", j.Name)
	if !t.isHeld && t.m.hasFreeWorker() {
		require.Zero(t, got.Holds[jobs.HeldByWorker], "the work of %s that is said to wait for the nodes, which are at rest", j.Name)
	}
	var loads []jobs.TenantLoad
	for _, tenant := range tenants {
		if requests := filter(t.m.unstarted(j), func(r jobs.Request) bool { return r.Tenant == tenant }); len(requests) > 0 {
			loads = append(loads, jobs.TenantLoad{Tenant: tenant, Requests: len(requests), Running: t.m.serving(j, tenant)})
		}
	}
	require.ElementsMatch(t, loads, got.Tenants, "the tenants of %s", j.Name)
}

func (t *trial) compareRequests() {
	j := t.drawJob()
	query := jobs.RequestQuery{Job: j.Name, Tenant: pick(t, "", "", "ant"), Key: pick(t, "", "", "k"), Limit: pick(t, 3, 100)}
	var got []jobs.Request
	for more := true; more; more = query.After != "" {
		page, err := t.api().Requests(ctx, query)
		if !t.accepted(err, j) {
			return
		}
		got, query.After = append(got, page.Requests...), page.Next
	}
	want := filter(t.m.unstarted(j), func(r jobs.Request) bool {
		return (query.Tenant == "" || query.Tenant == r.Tenant) && strings.HasPrefix(r.Key, query.Key)
	})
	require.ElementsMatch(t, want, got, "Requests for %+v", query)
}

func (t *trial) compareRunCount() {
	query := t.drawQuery()
	count, err := t.api().CountRuns(ctx, query)
	require.NoError(t, err)
	require.Equal(t, len(t.m.matching(query)), count, "CountRuns for %+v", query)
}
