package modeltest

import (
	"time"

	"github.com/punctual/punctual/jobs"
)

// A backlog is all of a job's work that is due and has not started.
type backlog struct {
	Due    int
	Oldest time.Time

	HeldByKey, HeldByPause int
}

func (m *model) backlog(j *job) (b backlog) {
	add := func(due time.Time, isRequest, isParked bool) {
		if !m.hasCome(due) {
			return
		}
		b.Due++
		if b.Oldest.IsZero() || due.Before(b.Oldest) {
			b.Oldest = due
		}
		if isParked {
			b.HeldByKey++
		} else if isRequest && j.Paused {
			b.HeldByPause++
		}
	}
	for _, r := range j.requests {
		add(r.At, true, m.requestIsParked(r))
	}
	for _, r := range m.openRuns(j, (*run).isWaiting) {
		add(r.due, r.isRequest, m.runIsParked(r))
	}
	if m.triggerIsDue(j) {
		add(j.next, false, false)
	}
	return b
}

// unstarted lists a job's requests that wait for their first attempt, reruns included.
func (m *model) unstarted(j *job) (list []jobs.Request) {
	for _, r := range j.requests {
		list = append(list, r.Request)
	}
	for _, r := range m.openRuns(j, func(r *run) bool { return r.isRequest && r.state == jobs.Queued }) {
		rerun := jobs.Request{Job: j.Name, At: r.planned, Key: r.key, Tenant: r.tenant}
		if r.ownParams {
			rerun.Params = r.params
		}
		list = append(list, rerun)
	}
	return list
}

// queued counts a job's runs, other than requests, that have yet to start.
func (m *model) queued(j *job) int {
	return len(m.openRuns(j, func(r *run) bool { return !r.isRequest && r.state == jobs.Queued }))
}
