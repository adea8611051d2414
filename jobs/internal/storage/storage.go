// Package storage is the contract between jobs, which holds all the scheduling
// logic, and sqlstore, which holds all the SQL.
//
// A job's [Schedule] row is its lock: whoever changes the job or any of its
// open runs holds that row until the commit.
package storage

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/model"
)

// DB is an open database. Each method returns the first error of the database,
// else that of its function.
type DB interface {
	CallerTx

	// Read calls read, perhaps more than once. Each query sees the latest commits.
	Read(ctx context.Context, read func(Reader) error) error
	// Write commits what write does, or nothing. It may call write more than
	// once. After an error of the database, the commit may still have happened.
	Write(ctx context.Context, write func(Tx) error) error
	// WriteLease is Write on a connection that other work cannot use up.
	WriteLease(ctx context.Context, write func(Tx) error) error
	// IsServer reports whether the database is across a network, and has a clock
	// of its own.
	IsServer() bool
	// Identity is the same for two stores that were opened on the same database.
	Identity() string
	// CheckWritable commits a small write.
	CheckWritable(ctx context.Context) error
	// Blocker finds a long transaction that is in the way.
	Blocker(ctx context.Context) (Blocker, error)
}

// Reader reads rows. After an error every method returns zero values, so
// callers check Err only before they keep something beyond the call.
type Reader interface {
	RequestReader

	Err() error
	Now() time.Time // on the database's clock

	Jobs(ids []int64) []*Job
	JobsByName(names []string) []*Job // the deleted included
	FindJobs(JobFilter) []*Job        // by name
	CountJobs(JobFilter) int
	Groups(limit int) []string
	Apps(limit int) []string
	Counts(apps []string) Counts

	Schedules(jobIDs []int64) []*Schedule
	// JobsAhead finds the jobs that were changed or run after horizon. If waiting, it also
	// finds those that have had requests, or whose next time or retry is after horizon.
	JobsAhead(horizon time.Time, waiting bool) []int64
	Failing(apps []string, limit int) []*Schedule
	Upcoming(apps []string, limit int) []*Schedule
	Queues(limit int) []string                               // those that have a wake
	Wakes(queues []string) []Wake                            // the first of each queue that has one, earliest first
	CountWakes(queues []string, at time.Time, limit int) int // of those at that very time

	OpenRuns(OpenFilter) []*Run
	CommittedRuns(ids []int64) map[int64]bool // the open ones whose handlers have committed their success
	FindRuns(RunFilter) []RunKey              // open or ended
	CountRuns(RunFilter) int
	Runs(ids []int64) []*Run                    // open or ended, in no order
	Members(flows []int64) []Member             // open or ended, with the roots, by ID
	Attempts(runID int64) []*model.Attempt      // those that have ended
	RunsOfAttempts(ids []int64) map[int64]int64 // may lack a run's first attempt
	LogEnd(attemptID int64) string              // empty if none is stored
	Rollups(width time.Duration, apps []string, from, to time.Time) []*Rollup

	Nodes() []*Node
	RunningByNode() map[string]int
	Records(RecordFilter) []*Record
}

// Tx is a transaction.
type Tx interface {
	Reader
	RequestTx

	// LockCatalog keeps out all others who would add, change or delete a job, a
	// calendar or a group's pause. It comes before any other lock.
	LockCatalog()
	// LockSchedules locks the jobs that have one of the IDs or names, in the order of their IDs.
	LockSchedules(jobIDs []int64, names ...string) []*Schedule
	// LockDue locks a queue's due schedules from its first wake on, passing over locked ones.
	LockDue(first Wake, now time.Time, limit int) []*Schedule
	JobsOfOpenRuns(runIDs []int64) []int64
	// NewJobIDs and NewRunIDs never give an ID again, even after a restore.
	NewJobIDs(n int) []int64
	NewRunIDs(n int) []int64
	Save(*Changes)
	// LinkReruns stores in each ended run that one of reruns repeats which run that is.
	LinkReruns(reruns []*Run)

	// LastRestore says when the database was last restored. Only nodes may call it: the
	// first call on a restored copy stores now as Restore.Resumed.
	LastRestore(now time.Time) Restore
	// MarkAsCopy makes the database count as just restored.
	MarkAsCopy()

	AddNode(*Node)
	// RenewNode reports false if the node has been declared dead, or if its last
	// renewal is lost: the database is then an older copy, and so are its runs.
	RenewNode(node *Node, lastSeen time.Time) bool
	// HoldNode keeps a node from being declared dead until the commit, or reports false if
	// it has been. If alone, it first waits for the other transactions that hold the node,
	// so that the caller sees whatever they have claimed.
	HoldNode(id string, alone bool) bool
	DeclareDead(now time.Time) // every node whose lease has expired, or is from a clock that was ahead
	DeleteNode(id string)

	// PutRecord stores a record with the next version, and returns that. With a
	// version to expect (0 for none stored), it returns 0 if that is not met.
	PutRecord(r *Record, expect *int64, now time.Time) int64
	// SetRecords is PutRecord, with no version to expect, for many different keys.
	SetRecords([]*Record)
	DeleteRecord(namespace, key string)

	// Prune deletes some of what has expired, and reports whether more may be left.
	Prune(Expiry) bool
}

// Changes are the rows that one transaction writes.
type Changes struct {
	NewJobs, Jobs           []*Job
	NewSchedules, Schedules []*Schedule
	DeletedJobs             []int64 // with their schedules
	NewOpenRuns, OpenRuns   []*Run
	ClosedRuns              []int64 // their open rows are deleted, before any is added
	EndedRuns               []*Run
	BegunAttempts           []*model.Attempt // only ID and RunID
	Attempts                []*model.Attempt
	LogEnds                 []*LogEnd
	Rollups                 []*Rollup // added to the stored sums
}

// Expiry says what Prune deletes.
type Expiry struct {
	Now        time.Time
	RunsBefore time.Time
	KeepRuns   int64
	Rollups    map[time.Duration]time.Time // by width, the earliest to keep
}

// Blocker keeps PostgreSQL from removing the old versions of rows.
type Blocker struct {
	Name  string        // empty if there is none
	Age   time.Duration // zero if the database does not tell
	Locks bool          // it has also locked rows or tables of the store
}

// Wake is when a queue next needs a node.
type Wake struct {
	Queue    string
	At       time.Time
	Priority int
}

// Counts are totals over jobs.
type Counts struct {
	Jobs, Paused, Failing, Requests, Stuck int
	Running, Queued                        int // open runs; the first counts those between attempts too
}
