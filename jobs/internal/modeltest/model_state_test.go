package modeltest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
)

// A model is what the store should hold.
type model struct {
	now     time.Time
	round   int // counts how often the cluster has come to rest
	workers int // how many runs a node may hold
	jobs    map[string]*job
	runs    []*run // in the order in which they were made
}

type job struct {
	jobs.Job
	deleted  bool
	next     time.Time  // the first time of its trigger that has no record yet
	requests []*request // that have no run yet, in the order of adding
	starts   starts
	tenants  map[string]*tenant

	failures  int
	failedFor time.Time // the latest planned time among the failures
	failedRun *run
}

type request struct {
	jobs.Request
	// justCommitted is set in the round in which a transaction has added the request.
	// A node need not have seen it yet, so others may overtake it.
	justCommitted bool
}

type run struct {
	id          int64 // zero until the store has told it
	job         *job
	cause       jobs.Cause
	planned     time.Time
	isRequest   bool
	key, tenant string
	params      string
	ownParams   bool // false if params came from the job

	state   jobs.State
	message string    // empty where the rules name none
	count   int       // of the planned times that it stands for
	due     time.Time // of its next attempt
	jitter  time.Duration
	ended   time.Time

	attempt, failedAttempts int
	node                    string
	postponed               bool
	canceling               bool
	orphaned                bool   // its job was deleted during its attempt
	committed               bool   // by SucceedTx
	displacedAs             string // why no attempt may follow the one that is under way

	root             *run // nil for a root
	rerunOf, rerunAs *run
	behind           *run // the run for the time before, in the same backfill
}

func (m *model) newRun(j *job, cause jobs.Cause, planned time.Time) *run {
	r := &run{job: j, cause: cause, planned: planned, params: j.Params, state: jobs.Queued, count: 1, due: m.now}
	m.runs = append(m.runs, r)
	return r
}

func (r *run) String() string { return fmt.Sprintf("run %d of %s", r.id, r.job.Name) }

func (r *run) isOpen() bool    { return r.state.Open() }
func (r *run) isRunning() bool { return r.state == jobs.Running }
func (r *run) isWaiting() bool { return r.isOpen() && !r.isRunning() }

// holdsSlot is true of a request during an attempt, and of any other run from its
// first attempt to its last.
func (r *run) holdsSlot() bool { return r.isRunning() || r.state == jobs.Retrying && !r.isRequest }

// idOf is 0 for no run.
func idOf(r *run) int64 {
	if r == nil {
		return 0
	}
	return r.id
}

// byID puts last the runs that are too new for their IDs to be known.
func byID(a, b *run) int {
	return cmp.Compare(cmp.Or(a.id, math.MaxInt64), cmp.Or(b.id, math.MaxInt64))
}

func (m *model) hasCome(at time.Time) bool { return !at.After(m.now) }

// openRuns lists those of a job's open runs that match.
func (m *model) openRuns(j *job, matches func(*run) bool) []*run {
	return filter(m.runs, func(r *run) bool { return r.job == j && r.isOpen() && matches(r) })
}

func (m *model) runWithID(id int64) *run {
	if i := slices.IndexFunc(m.runs, func(r *run) bool { return r.id == id }); i >= 0 {
		return m.runs[i]
	}
	return nil
}

func filter[T any](values []T, keep func(T) bool) (kept []T) {
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
}
