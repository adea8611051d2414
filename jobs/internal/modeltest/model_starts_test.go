package modeltest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs"
)

// startAll takes note of handlers' calls. Handlers that are claimed together begin in no
// fixed order, so it is enough that the rules allow the calls in some order.
func (m *model) startAll(calls []jobs.Run) error {
	for len(calls) > 0 {
		var refused []jobs.Run
		var reasons []error
		for _, called := range calls {
			if err := m.start(called); err != nil {
				refused, reasons = append(refused, called), append(reasons, fmt.Errorf("run %d has started, but %w", called.ID, err))
			}
		}
		if len(refused) == len(calls) {
			return errors.Join(reasons...)
		}
		calls = refused
	}
	return nil
}

// start takes note of one call. If a rule forbids it, it changes nothing and says which.
func (m *model) start(called jobs.Run) error {
	j, r := m.jobs[called.Job], m.runWithID(called.ID)
	var err error
	switch {
	case len(m.runsOn(called.Node)) == m.workers:
		err = errors.New("its node has no free worker")
	case r == nil && called.Cause == jobs.ByRequest:
		r, err = m.startRequest(j, called)
	case r == nil && called.Cause == jobs.ByTrigger:
		r, err = m.startTrigger(j)
	case r == nil || !r.isWaiting():
		err = errors.New("no such run waits")
	case r.isRequest:
		err = m.checkRestingRun(r)
	case !slices.Contains(m.startableRuns(j), r):
		err = errors.New("it is not due, not the first, or held back by a limit or by the overlap policy")
	}
	if err != nil {
		return err
	}
	if r.isRequest && r.attempt == 0 {
		r.takeJobParams()
	}
	if !r.postponed {
		r.attempt++
	}
	r.id, r.state, r.node, r.postponed = called.ID, jobs.Running, called.Node, false
	m.countStart(r)
	return nil
}

// startTrigger runs the latest time that has come. Those before it are missed.
func (m *model) startTrigger(j *job) (*run, error) {
	if !m.triggerMayStart(j) {
		return nil, errors.New("no time has come, or a limit or the overlap policy holds it back")
	}
	latest := m.now.Truncate(period)
	m.passTimes(j, latest.Add(-period), jobs.Missed)
	j.next = latest.Add(period)
	return m.newRun(j, jobs.ByTrigger, latest), nil
}

func (m *model) triggerMayStart(j *job) bool { return m.triggerIsDue(j) && m.admitsNewRun(j) }

// startableRuns lists the runs, other than requests, of which any may start next. Retries
// go before queued runs, and each kind goes by its due times.
func (m *model) startableRuns(j *job) []*run {
	due := func(state jobs.State) []*run {
		return m.openRuns(j, func(r *run) bool { return !r.isRequest && r.state == state && m.hasCome(r.due) })
	}
	runs := due(jobs.Retrying)
	if len(runs) == 0 && m.admitsNewRun(j) {
		runs = due(jobs.Queued)
	}
	if len(runs) == 0 || !j.starts.allow(j.Rate, m.now) {
		return nil
	}
	first := slices.MinFunc(runs, func(a, b *run) int { return a.due.Compare(b.due) })
	return filter(runs, func(r *run) bool { return r.due.Equal(first.due) && (r.behind == nil || r.behind.state != jobs.Queued) })
}

// skipOverlaps applies the overlap policy "skip".
func (m *model) skipOverlaps(j *job) {
	if j.Overlap == jobs.SkipOverlap && m.overlaps(j) {
		for _, r := range m.openRuns(j, func(r *run) bool { return !r.isRequest && r.state == jobs.Queued }) {
			m.end(r, jobs.Skipped, "")
		}
	}
}

// checkRoom says what keeps every request of a tenant from starting, if anything does.
func (m *model) checkRoom(j *job, tenant string) error {
	switch {
	case !m.jobAdmitsRequests(j):
		return errors.New("the job is paused, or at its concurrency or its rate")
	case !m.tenantAdmits(j, tenant, j.tenant(tenant).sureStarts):
		return errors.New("the tenant is at its concurrency or its rate")
	case m.workers == fewWorkers: // a node shares its last workers, so that a job's other runs may wait for one
	case len(m.startableRuns(j)) > 0 || m.triggerMayStart(j):
		return errors.New("a run that is no request should have gone first")
	}
	return nil
}

// dueInLine returns what is due in a tenant's line and not parked. The runs, which are
// retries, postponed runs and reruns, go before the requests.
func (m *model) dueInLine(j *job, tenant string) ([]*run, []*request) {
	runs := m.openRuns(j, func(r *run) bool {
		return r.isRequest && r.tenant == tenant && r.isWaiting() && m.hasCome(r.due) && !m.runIsParked(r)
	})
	slices.SortStableFunc(runs, func(a, b *run) int { return cmp.Or(a.due.Compare(b.due), byID(a, b)) })
	requests := filter(j.requests, func(r *request) bool { return r.Tenant == tenant && m.hasCome(r.At) && !m.requestIsParked(r) })
	slices.SortStableFunc(requests, func(a, b *request) int { return a.At.Compare(b.At) })
	return runs, requests
}

func (m *model) checkRestingRun(r *run) error {
	if runs, _ := m.dueInLine(r.job, r.tenant); slices.Index(runs, r) != 0 {
		return fmt.Errorf("it is not the first of the runs that are due in its line: %v", runs)
	}
	return m.checkRoom(r.job, r.tenant)
}

// startRequest makes the run of the first request in the called run's line.
func (m *model) startRequest(j *job, called jobs.Run) (*run, error) {
	runs, requests := m.dueInLine(j, called.Tenant)
	if len(runs) > 0 {
		return nil, fmt.Errorf("%v should have gone first", runs[0])
	}
	if err := m.checkRoom(j, called.Tenant); err != nil {
		return nil, err
	}
	for _, next := range requests {
		if next.Key == called.Key && next.At.Equal(called.Planned) && cmp.Or(next.Params, j.Params) == called.Params {
			j.requests = filter(j.requests, func(other *request) bool { return other != next })
			r := m.newRun(j, jobs.ByRequest, next.At)
			r.isRequest, r.key, r.tenant = true, next.Key, next.Tenant
			r.params, r.ownParams = next.Params, next.Params != ""
			return r, nil
		}
		if !next.justCommitted {
			return nil, fmt.Errorf("the request %+v should have gone first", next.Request)
		}
	}
	return nil, errors.New("no such request is due, or its key is in use")
}

// checkAtRest says what the nodes have left waiting though it may start.
func (m *model) checkAtRest(j *job) error {
	if !m.hasFreeWorker() {
		return nil
	}
	if runs := m.startableRuns(j); len(runs) > 0 {
		return fmt.Errorf("%v has not started", runs[0])
	}
	if m.triggerMayStart(j) {
		return fmt.Errorf("the trigger of %s has not started a run", j.Name)
	}
	for _, tenant := range tenants {
		if m.jobAdmitsRequests(j) && m.isReady(j, tenant, j.tenant(tenant).allStarts) {
			runs, requests := m.dueInLine(j, tenant)
			return fmt.Errorf("job %s has room, but tenant %q has %d requests and these runs waiting: %v", j.Name, tenant, len(requests), runs)
		}
	}
	return nil
}
