package storage

import "time"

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
	Revision int64  // changes whenever the Job row or one of its calendars does
	Queue    string // says which nodes can run it
	App      string

	WakeAt   time.Time // when a node next has something to do
	Priority int
	NextAt   time.Time // the next planned time
	Cursors  string    // how far each trigger has come
	Latest   time.Time // no planned time that has been dealt with is later

	Running   int       // runs that have started and not ended
	Queued    int       // runs that have yet to start
	QueuedAt  time.Time // no queued run is due earlier
	RetryAt   time.Time // no retry is due earlier
	BusySince time.Time // when the latest run started
	Replacing bool      // the running runs have been canceled to make way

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
	LastID                          int // how many attempt IDs it has used, less one

	// Only open runs keep these.
	Owner         string    // the ID of the node that holds it; empty if waiting or handed off
	DueAt         time.Time // of the present or next attempt
	AttemptAt     time.Time // when the present attempt started
	Canceling     bool
	Interruptions int
	Parts         string // the shards that have yet to succeed, as JSON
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
