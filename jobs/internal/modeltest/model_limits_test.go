package modeltest

import (
	"time"

	"github.com/punctual/punctual/jobs"
)

// starts is the times at which attempts have started, the oldest first.
type starts []time.Time

// allow reports whether a rate lets one more attempt start at now.
func (s starts) allow(rate jobs.Rate, now time.Time) bool {
	inWindow := filter(s, func(at time.Time) bool { return now.Sub(at) < rate.Per })
	return rate.Starts == 0 || len(inWindow) < rate.Starts
}

type tenant struct {
	// A rate that is removed may forget its starts. So
	// the tenant's rate counts at least sureStarts, and at most allStarts.
	sureStarts, allStarts starts
	turn                  turn
}

func (j *job) tenant(name string) *tenant {
	if j.tenants[name] == nil {
		j.tenants[name] = &tenant{turn: notReady}
	}
	return j.tenants[name]
}

// countStart counts an attempt against the rates that are set.
func (m *model) countStart(r *run) {
	j := r.job
	if j.Rate.Starts > 0 {
		j.starts = append(j.starts, m.now)
	}
	if t := j.tenant(r.tenant); r.isRequest && j.TenantRate.Starts > 0 {
		t.sureStarts, t.allStarts = append(t.sureStarts, m.now), append(t.allStarts, m.now)
	}
}

func (m *model) hasFreeWorker() bool {
	return len(filter(m.runs, (*run).isRunning)) < nodeCount*m.workers
}

func (m *model) hasFreeSlot(j *job) bool {
	return j.Concurrency == 0 || len(m.openRuns(j, (*run).holdsSlot)) < j.Concurrency
}

// jobAdmitsRequests reports whether the job's own limits let a request start.
func (m *model) jobAdmitsRequests(j *job) bool {
	return !j.Paused && m.hasFreeSlot(j) && j.starts.allow(j.Rate, m.now)
}

// tenantAdmits reports whether a tenant's own limits let a request start, if its rate counts the given starts.
func (m *model) tenantAdmits(j *job, tenant string, counted starts) bool {
	hasFreeSlot := j.TenantConcurrency == 0 || m.serving(j, tenant) < j.TenantConcurrency
	return hasFreeSlot && counted.allow(j.TenantRate, m.now)
}

func (m *model) serving(j *job, tenant string) int {
	return len(m.openRuns(j, func(r *run) bool { return r.isRequest && r.tenant == tenant && r.isRunning() }))
}

// overlaps reports whether a run that is no request has started and has yet to end.
func (m *model) overlaps(j *job) bool {
	return len(m.openRuns(j, func(r *run) bool { return !r.isRequest && r.holdsSlot() })) > 0
}

// admitsNewRun reports whether a run that is no request may have its first attempt.
func (m *model) admitsNewRun(j *job) bool {
	return m.hasFreeSlot(j) && j.starts.allow(j.Rate, m.now) && (j.Overlap == jobs.AllowOverlap || !m.overlaps(j))
}

// nextEvent is the first time after now at which something comes due or a rate opens,
// or limit if that is earlier.
func (m *model) nextEvent(limit time.Time) time.Time {
	consider := func(at time.Time) {
		if at.After(m.now) && at.Before(limit) {
			limit = at
		}
	}
	for _, r := range filter(m.runs, (*run).isWaiting) {
		consider(r.due)
	}
	for _, j := range m.jobs {
		if len(j.Triggers) > 0 {
			consider(j.next)
		}
		for _, r := range j.requests {
			consider(r.At)
		}
		for _, at := range j.starts {
			consider(at.Add(j.Rate.Per))
		}
		for _, t := range j.tenants {
			for _, at := range t.allStarts {
				consider(at.Add(j.TenantRate.Per))
			}
		}
	}
	return limit
}
