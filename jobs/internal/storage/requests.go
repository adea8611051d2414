package storage

import "time"

// Request is a piece of work that waits for its first attempt. Only whoever holds
// its job's schedule may add or remove it.
type Request struct {
	JobID int64
	Place
	Job         string // only in the inbox, which knows jobs by name
	Key, Params string
	Planned     time.Time
	Added       time.Time
}

// Place orders the requests of a job.
type Place struct {
	DueAt time.Time // Planned, or MaxTime while a run with its key is under way
	Seq   int64     // counts the job's requests, so that equal times keep their order
}

// RequestFilter selects a job's requests: by key if KeyPrefix is set, else by place.
type RequestFilter struct {
	JobID     int64
	From      Place // included
	KeyPrefix string
	AfterKey  string
	Limit     int
}

// Backlog is work that is due and has not started, and runs that will not end.
type Backlog struct {
	Queue, App string
	Due        int
	Oldest     time.Time
	Stuck      int
}

// Exec runs a statement in a transaction that is not the store's.
type Exec func(query string, args ...any) (affected int64, err error)

// Deposit is requests on their way to the inbox.
type Deposit struct {
	Requests []*Request // a zero Planned means Now
	Now      time.Time  // zero means the server's time

	// If there are any, these jobs must be seen to exist, each with at most so many requests.
	IfJobs   []string
	IfAtMost int
}

// RequestReader is the part of [Reader] for requests.
type RequestReader interface {
	FindRequests(RequestFilter) []*Request
	// InboxJobs names the jobs that have requests in the inbox, where those of a
	// caller's transaction wait until someone who holds the schedule files them.
	InboxJobs() []string
	// Backlogs may give several for one queue and app. It counts at most limit
	// requests of each job.
	Backlogs(now time.Time, limit int) []Backlog
}

// RequestTx is the part of [Tx] for requests.
type RequestTx interface {
	LockSchedulesNamed(jobs []string) []*Schedule
	AddRequests([]*Request)
	RemoveRequests(jobID int64, first, last Place)
	RemoveKeys(jobID int64, keys []string) []*Request
	// RemoveAhead removes the requests that were for "now" when that was after horizon.
	RemoveAhead(jobID int64, horizon time.Time) []*Request
	// TakeInbox removes the oldest of a job's requests from the inbox.
	TakeInbox(job string, limit int) []*Request
}
