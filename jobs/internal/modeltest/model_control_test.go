package modeltest

import (
	"cmp"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
)

// period is the time between the times of a job that has a trigger.
const period = 10 * time.Second

// put adds a job, or edits it. A job that was deleted keeps the runs that have yet to
// end, and they go on counting against its limits.
func (m *model) put(spec jobs.Job) {
	j := m.jobs[spec.Name]
	if j == nil {
		j = &job{tenants: map[string]*tenant{}, next: m.now.Truncate(period).Add(period)}
		m.jobs[spec.Name] = j
	}
	if j.deleted && len(m.openRuns(j, (*run).isRunning)) == 0 {
		j.starts, j.tenants = nil, map[string]*tenant{}
	}
	if spec.Rate.Starts == 0 {
		j.starts = nil
	}
	if spec.TenantRate != j.TenantRate || spec.TenantConcurrency != j.TenantConcurrency {
		for _, t := range j.tenants {
			if spec.TenantRate.Starts == 0 {
				t.sureStarts = nil
			}
			t.turn = turn{earliest: anyPlace, latest: m.round}
		}
	}
	spec.Paused = j.Paused
	j.Job, j.deleted = spec, false
}

func (m *model) delete(j *job) {
	j.deleted, j.Paused, j.requests = true, false, nil
	j.clearFailures()
	for _, r := range m.openRuns(j, (*run).isWaiting) {
		m.end(r, jobs.Canceled, "")
	}
	for _, r := range m.openRuns(j, (*run).isRunning) {
		r.orphaned = true
	}
}

func (m *model) setPaused(j *job, paused bool) {
	wasPaused := j.Paused
	j.Paused = paused
	if wasPaused && m.triggerIsDue(j) {
		m.passTimes(j, m.now, jobs.Skipped)
	}
}

func (m *model) triggerIsDue(j *job) bool {
	return len(j.Triggers) > 0 && !j.Paused && m.hasCome(j.next)
}

// passTimes makes one record of the trigger's times up to last, if there are any.
func (m *model) passTimes(j *job, last time.Time, state jobs.State) {
	if j.next.After(last) {
		return
	}
	r := m.newRun(j, jobs.ByTrigger, j.next)
	r.count = int(last.Sub(j.next)/period) + 1
	j.next = last.Truncate(period).Add(period)
	m.end(r, state, "")
}

func (m *model) backfill(j *job, from, to time.Time) (count int) {
	var before *run
	for at := from; !at.After(to); at = at.Add(period) {
		r := m.newRun(j, jobs.ByBackfill, at)
		r.behind, before = before, r
		count++
	}
	return count
}

func (m *model) cancel(r *run) error {
	switch {
	case !r.isOpen():
		return jobs.ErrEnded
	case r.isRunning():
		r.canceling = true
	default:
		m.end(r, jobs.Canceled, "")
	}
	return nil
}

func (m *model) cancelAll(query jobs.RunQuery) (count int) {
	for _, r := range m.matching(query) {
		if !r.canceling && m.cancel(r) == nil {
			count++
		}
	}
	return count
}

// rerun returns the run that does the work again.
func (m *model) rerun(old *run) (*run, error) {
	switch {
	case old.state == jobs.Retrying:
		old.takeJobParams()
		if old.due.After(m.now) {
			old.due = m.now
		}
		return old, nil
	case old.isOpen() || old.rerunAs != nil || m.joinMayNotBeRerun(old):
		return nil, jobs.ErrConflict
	case old.job.deleted:
		return nil, jobs.ErrNotFound
	}
	r := m.newRun(old.job, jobs.ByRerun, old.planned)
	r.rerunOf, old.rerunAs = old, r
	r.root, r.isRequest, r.key, r.tenant = old.root, old.isRequest, old.key, old.tenant
	r.params, r.ownParams = old.params, old.ownParams
	r.takeJobParams()
	return r, nil
}

func (r *run) takeJobParams() {
	if !r.ownParams {
		r.params = r.job.Params
	}
}

// rerunAll goes from the oldest run to the newest.
func (m *model) rerunAll(query jobs.RunQuery) (count int) {
	ended := filter(m.matching(query), func(r *run) bool { return !r.isOpen() })
	slices.SortStableFunc(ended, func(a, b *run) int { return cmp.Or(a.planned.Compare(b.planned), byID(a, b)) })
	for _, r := range ended {
		if _, err := m.rerun(r); err == nil {
			count++
		}
	}
	return count
}

func (m *model) matching(q jobs.RunQuery) []*run {
	return filter(m.runs, func(r *run) bool {
		return (q.Job == "" || q.Job == r.job.Name) &&
			(q.Tenant == "" || q.Tenant == r.tenant) &&
			(q.States == nil || slices.Contains(q.States, r.state)) &&
			(q.EndedFrom.IsZero() || !r.ended.Before(q.EndedFrom)) &&
			(!q.NotRerun || r.rerunAs == nil)
	})
}
