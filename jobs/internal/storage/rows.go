package storage

import (
	"cmp"
	"math"
	"time"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/model"
)

// Job is the part of a job that running it does not change.
type Job struct {
	ID               int64
	Name, Group, App string
	Paused           bool
	GroupPaused      bool
	Deleted          bool // kept only until its last run has ended
	Version          int64
	Created, Updated time.Time
	Search           string // the text that a search looks in
	Refs             string // the children and calendars that it names
	Spec             string // the definition, as JSON
}

// Schedule is the part of a job that changes with every run.
type Schedule struct {
	JobID    int64
	Version  int64  // counts the row's updates on PostgreSQL; only sqlstore uses it
	Revision int64  // drawn at random whenever the Job row or one of its calendars changes
	Queue    string // says which nodes can run it
	App      string

	WakeAt        time.Time // when a node next has something to do
	Priority      int
	NextAt        time.Time // the next planned time
	CursorText    string    // how far each trigger has come
	TriggersEnded bool      // it has some, and none has a time left
	Latest        time.Time // no planned time that has been dealt with is later
	Starts        string    // for the job's rate: see package rate

	// These are of the runs that are not requests.
	Running   int       // that have started and not ended
	Queued    int       // that have yet to start
	QueuedAt  time.Time // no queued run is due earlier
	RetryAt   time.Time // no retry that holds a slot is due earlier
	BusySince time.Time // when the latest run started
	Replacing bool      // new runs wait for the running ones, whatever the overlap policy: those were canceled to make way, or a backfill is under way

	Requests  int       // the sum over the job's lines
	Serving   int       // likewise
	LastSeq   int64     // the last Place.Seq that was given out
	Line      Line      // of the empty tenant
	TenantsAt time.Time // no other line has an earlier turn

	Failures  int       // since the last success that cleared them
	FailedFor time.Time // the latest planned time among those failures
	FailedAt  time.Time // when the last of them ended
	FailedRun int64     // and which run that was
}

// Run is a run, open or ended, with what only the scheduler needs of it.
type Run struct {
	model.Run
	JobID        int64
	IsRequest    bool   // it came from a request, or repeats a run that did
	HasJobParams bool   // Params were the job's, and not its own
	RootZone     string // empty for a root
	LaterIDs     int    // how many attempt IDs it has drawn beside its own ID
	Serial       int64  // its number in the order in which runs ended; the store sets it, for pruning

	// Only open runs keep these.
	Owner         string    // the ID of the node that holds it; empty if waiting or handed off
	LaterID       int64     // the ID of the present attempt; 0 for the first, which has the run's ID
	AttemptDue    time.Time // when the present or next attempt is due
	AttemptAt     time.Time // when the latest attempt was claimed or handed off; zero while it is postponed
	Retries       int
	Interruptions int
	Backfill      bool   // it or its root is part of a backfill
	Lane          int    // see ledger.Ledger.TakeLane
	ShardText     string // the shards that have yet to succeed, as JSON
	Trace         string // names the span that asked for it
	Resting       bool   // a request that waits in its line, and holds no slot
	Followed      bool   // a request or a rerun with its key may be parked until it has ended
	Superseded    string // why no attempt may follow the present one: its key was replaced or withdrawn, or a new job took the name of its deleted one
	Committed     bool   // its handler has committed its success; read only with OpenFilter.Lock
}

// Public returns the run as users see it.
func (r *Run) Public() model.Run {
	run := r.Run
	if run.State == model.Retrying {
		run.RetryAt = r.AttemptDue
	}
	return run
}

// Describe returns a stored attempt of the run with the facts that it shares with the run.
func (r *Run) Describe(a model.Attempt) model.Attempt {
	a.RunID = r.ID
	a.JobID, a.Job, a.App = ShortID(r.JobID), r.Job, r.App
	a.Shards = max(r.Shards, 1)
	a.Canceling = r.Canceling && a.State == model.Running
	return a
}

// ShortID is a job's ID as users and workers see it. It wraps round, so that a store
// never runs out of them.
func ShortID(jobID int64) int32 { return int32((jobID-1)%math.MaxInt32 + 1) }

// AttemptID is the ID of an open run's present attempt.
func (r *Run) AttemptID() int64 { return cmp.Or(r.LaterID, r.ID) }

// Root is the ID of the run's flow.
func (r *Run) Root() int64 { return cmp.Or(r.Flow, r.ID) }

// LogEnd is the end of an attempt's log. It is kept as long as the run.
type LogEnd struct {
	AttemptID, RunID int64
	Text             string
}

// Member is a run of a flow.
type Member struct {
	ID, Flow int64
	Job      string
	State    model.State
}

// AllApps is the App of a Rollup over all jobs. No app has this name.
const AllApps = " "

// Rollup sums up the runs that ended within Width of Start.
type Rollup struct {
	Width                                        time.Duration
	App                                          string
	Start                                        time.Time
	Succeeded, Failed, Canceled, Skipped, Missed int64
	Started                                      int64 // how many runs the lateness is of
	LatenessSum, LatenessMax                     int64 // in microseconds
}

// Node is a running scheduler and its lease.
type Node struct {
	ID, Name       string
	Queues         string // one a line
	Started, Seen  time.Time
	Expires        time.Time
	Draining, Dead bool
}

// Record is an entry of the key-value table.
type Record struct {
	Namespace, Key string
	Value          []byte
	Version        int64
	Expires        time.Time
}

// Add adds the figures of other to r.
func (r *Rollup) Add(other *Rollup) {
	r.Succeeded += other.Succeeded
	r.Failed += other.Failed
	r.Canceled += other.Canceled
	r.Skipped += other.Skipped
	r.Missed += other.Missed
	r.Started += other.Started
	r.LatenessSum += other.LatenessSum
	r.LatenessMax = max(r.LatenessMax, other.LatenessMax)
}

// JobIDs returns the IDs of the rows, in their order.
func JobIDs(rows []*Job) []int64 {
	return each.Map(rows, func(row *Job) int64 { return row.ID })
}
