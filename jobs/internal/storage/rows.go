package storage

import (
	"cmp"
	"time"
)

// MaxTime is later than any time that is stored. Times are kept as nanoseconds
// since 1970, which run out in 2262.
var MaxTime = time.Date(2250, 1, 1, 0, 0, 0, 0, time.UTC)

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
	Version  int64  // the store's own
	Revision int64  // drawn at random whenever the Job row or one of its calendars changes
	Queue    string // says which nodes can run it
	App      string

	WakeAt        time.Time // when a node next has something to do
	Priority      int
	NextAt        time.Time // the next planned time
	Cursors       string    // how far each trigger has come
	TriggersEnded bool      // it has some, and none has a time left
	Latest        time.Time // no planned time that has been dealt with is later

	Running   int       // runs that have started and not ended
	Queued    int       // runs that have yet to start
	QueuedAt  time.Time // no queued run is due earlier
	RetryAt   time.Time // no retry is due earlier
	BusySince time.Time // when the latest run started
	Replacing bool      // new runs wait for the running ones: they were canceled to make way, or a backfill is under way

	Requests    int       // that have yet to start
	RequestAt   time.Time // with RequestHead, the place of the first of them
	RequestHead int64
	RequestSeq  int64     // the last that a request was given
	Serving     int       // requests that hold a slot; they do not count as Running
	ResumeAt    time.Time // no resting request is due earlier

	Failures int
	FailedAt time.Time
}

// Run is a run, open or ended.
type Run struct {
	ID, JobID                       int64
	Job, App, Handler, Params       string
	Cause, State, Message           string
	Node, Worker                    string
	Planned, Started, Ended         time.Time
	Attempt, Shards, Count, Retries int
	LastID                          int   // how many attempt IDs it has used, less one
	Place                           int64 // counts the ended runs; the store sets it

	Parent, RerunOf int64
	Flow            int64     // the ID of its flow's root; 0 for a root
	Ready           time.Time // when it could first start; zero means Planned
	RootZone        string    // empty for a root
	Key             string    // of the request that it came from

	// Only open runs keep these.
	Resting       bool      // a request between two attempts, which holds no slot
	Stuck         bool      // its handler ignores the end of its context
	Lane          int       // tells apart the runs of one job that a worker must not queue behind each other
	Unserved      bool      // waits for a worker
	LaterID       int64     // of the present attempt, unless that is the first
	Backfill      bool      // it or its root is part of a backfill
	Owner         string    // the ID of the node that holds it; empty if waiting or handed off
	DueAt         time.Time // of the present or next attempt
	AttemptAt     time.Time // when the present attempt started
	Canceling     bool
	Interruptions int
	Parts         string // the shards that have yet to succeed, as JSON
}

// AttemptID is the ID of an open run's present attempt.
func (r *Run) AttemptID() int64 { return cmp.Or(r.LaterID, r.ID) }

// Root is the ID of the run's flow.
func (r *Run) Root() int64 { return cmp.Or(r.Flow, r.ID) }

// FirstDue is when the run could first start, which lateness counts from.
func (r *Run) FirstDue() time.Time { return cmp.Or(r.Ready, r.Planned) }

// Member is a run of a flow.
type Member struct {
	ID, Flow   int64
	Job, State string
}

// Attempt is an ended attempt of a run that is more than that one attempt.
type Attempt struct {
	ID, RunID                    int64
	Number, Shard                int
	Node, Worker, State, Message string
	Started, Ended               time.Time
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
