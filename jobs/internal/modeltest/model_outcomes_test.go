package modeltest

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
)

// An outcome is what a handler returns.
type outcome string

const (
	success          outcome = "success"
	failure          outcome = "failure"
	permanentFailure outcome = "permanent failure"
	postponement     outcome = "postponement"
)

const postponeBy = 2 * time.Second

// finish ends the attempt of a running run.
func (m *model) finish(r *run, o outcome) {
	switch j := r.job; {
	case o == success || r.committed:
		m.end(r, jobs.Succeeded, "")
	case r.canceling:
		m.end(r, jobs.Canceled, "")
	case o == postponement:
		r.postponed = true
		m.callAgain(r, postponeBy, 0)
	case o == permanentFailure || r.failedAttempts+1 >= j.Attempts || r.orphaned:
		m.end(r, jobs.Failed, "")
	default:
		backoff := min(time.Duration(j.Backoff)<<r.failedAttempts, time.Duration(j.MaxBackoff))
		r.failedAttempts++
		m.callAgain(r, backoff, backoff/5)
	}
}

// loseNode interrupts the attempts of a node that has died.
func (m *model) loseNode(node string) {
	for _, r := range slices.SortedFunc(slices.Values(m.runsOn(node)), byID) {
		switch {
		case r.committed:
			m.end(r, jobs.Succeeded, "")
		case r.canceling:
			m.end(r, jobs.Canceled, "")
		case r.job.AtMostOnce:
			m.end(r, jobs.Failed, "")
		default:
			m.callAgain(r, 0, 0)
		}
	}
}

func (m *model) runsOn(node string) []*run {
	return filter(m.runs, func(r *run) bool { return r.isRunning() && r.node == node })
}

// callAgain makes a run wait for its next call, unless none may follow. The store adds
// up to jitter to the wait.
func (m *model) callAgain(r *run, wait, jitter time.Duration) {
	switch {
	case r.orphaned:
		m.end(r, jobs.Canceled, "")
	case r.displacedAs != "":
		m.end(r, jobs.Canceled, r.displacedAs)
	default:
		r.state, r.due, r.jitter = jobs.Retrying, m.now.Add(wait), jitter
	}
}

func (m *model) end(r *run, state jobs.State, message string) {
	r.state, r.message, r.ended, r.canceling = state, message, m.now, false
	switch j := r.job; {
	case j.deleted || r.orphaned:
	case state == jobs.Failed:
		j.failures++
		j.failedRun = r
		if r.planned.After(j.failedFor) {
			j.failedFor = r.planned
		}
	case state == jobs.Succeeded && !r.planned.Before(j.failedFor):
		j.clearFailures()
	}
	m.advanceFlow(r)
}

func (j *job) clearFailures() { j.failures, j.failedFor, j.failedRun = 0, time.Time{}, nil }
