package model

import "time"

// State is how far a run or an attempt has come.
type State string

// A run is open in the first three states and has ended in the others.
const (
	Queued    State = "queued"   // asked for, and yet to start
	Running   State = "running"  // on a node, or handed off to workers
	Retrying  State = "retrying" // between two attempts
	Succeeded State = "succeeded"
	Failed    State = "failed" // the last attempt failed, timed out or was lost
	Canceled  State = "canceled"
	Skipped   State = "skipped" // Count runs were held back, for the reason in the message
	Missed    State = "missed"  // Count planned times, from Planned on, got no run

	// Interrupted is the state of an attempt whose node or worker died or stopped. No run has it.
	Interrupted State = "interrupted"
)

// States lists the states of a run, the open ones first.
func States() []State {
	return []State{Queued, Running, Retrying, Succeeded, Failed, Canceled, Skipped, Missed}
}

// Open reports whether the outcome is still to come.
func (s State) Open() bool { return s == Queued || s == Running || s == Retrying }

// Cause is why a run exists.
type Cause string

// The causes of a run.
const (
	ByTrigger  Cause = "trigger"
	ByHand     Cause = "manual"
	ByRequest  Cause = "request"
	ByParent   Cause = "parent"
	ByRerun    Cause = "rerun"
	ByBackfill Cause = "backfill"
)

// Run is the record of one planned time of one job, over all its attempts.
// Its times are in UTC, except that a handler gets Planned in the zone of the
// job's first trigger that names one, and a child's handler in its root's.
type Run struct {
	ID        int64     `json:"id"` // the same for every attempt; a remote worker has it as xxl.Run.RunID
	Job       string    `json:"job"`
	App       string    `json:"app,omitempty"`
	Handler   string    `json:"handler"`
	Params    string    `json:"params,omitempty"`
	Key       string    `json:"key,omitempty"`    // of the [Request] that it came from
	Tenant    string    `json:"tenant,omitempty"` // likewise
	Cause     Cause     `json:"cause"`
	Planned   time.Time `json:"planned"`          // the time that the work is for: a child has its root's, a rerun the original's
	Due       time.Time `json:"due"`              // when it could first start, which lateness counts from
	Started   time.Time `json:"started,omitzero"` // of the first attempt
	Ended     time.Time `json:"ended,omitzero"`
	Attempt   int       `json:"attempt"` // the latest, counted from 1; 0 if none has started
	State     State     `json:"state"`
	Message   string    `json:"message,omitempty"`
	Node      string    `json:"node,omitempty"`      // that started the latest attempt
	Worker    string    `json:"worker,omitempty"`    // that it was handed off to, unless it has shards
	Shards    int       `json:"shards,omitempty"`    // 0 unless the run was split
	Count     int       `json:"count"`               // how many planned times it stands for: 1, unless missed or skipped
	RetryAt   time.Time `json:"retryAt,omitzero"`    // while retrying
	Canceling bool      `json:"canceling,omitempty"` // asked to stop, and still running
	Stuck     bool      `json:"stuck,omitempty"`     // its handler ignores the end of its context
	Unserved  bool      `json:"unserved,omitempty"`  // waits for a worker of its app

	Parent  int64 `json:"parent,omitempty"`  // the run whose end started it
	Flow    int64 `json:"flow,omitempty"`    // the root that it descends from; 0 for a root
	RerunOf int64 `json:"rerunOf,omitempty"` // the run that this one repeats
	RerunAs int64 `json:"rerunAs,omitempty"` // the run that repeats this one
}

// Attempt is one try at a run, or at one shard of it.
type Attempt struct {
	ID        int64     `json:"id"` // unique in the store; a run's first attempt has the run's ID
	RunID     int64     `json:"runId"`
	JobID     int32     `json:"jobId"`
	Job       string    `json:"job"`
	App       string    `json:"app,omitempty"`
	Number    int       `json:"number"` // counts from 1
	Shard     int       `json:"shard"`  // counts from 0
	Shards    int       `json:"shards"` // 1 unless the run was split
	Node      string    `json:"node"`
	Worker    string    `json:"worker,omitempty"`
	Started   time.Time `json:"started"` // fixed from hand-off on
	Ended     time.Time `json:"ended,omitzero"`
	State     State     `json:"state"`
	Message   string    `json:"message,omitempty"`
	Canceling bool      `json:"canceling,omitempty"`
}
