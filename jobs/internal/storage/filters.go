package storage

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/model"
)

// ChildRef begins each child in Job.Refs, where children come before all else.
const ChildRef = "\nchild "

// JobFilter selects jobs that are not deleted. Zero fields select all.
type JobFilter struct {
	Search  string // words that are each part of Job.Search
	Ref     string // part of Job.Refs
	Group   string
	Apps    []string // nil means all
	Paused  *bool
	Failing bool
	Ended   bool // its triggers have ended, and it has no open run or request
	After   string
	Limit   int
}

// OpenFilter selects open runs: with JobID and State by due time, else by ID.
// Zero fields select all.
type OpenFilter struct {
	IDs           []int64
	JobID         int64
	LaterID       int64
	State         model.State // with JobID, resting runs are left out
	Owner         *string
	App           string
	Canceling     bool
	Children      bool     // only those that are in a flow and not its root
	UnservedIn    []string // those that wait for a worker of these apps, in no order
	AttemptBefore time.Time
	WaitingSince  time.Time // only those that began to wait after this
	DueFrom       time.Time // only those due from then on, which lets PostgreSQL skip the index entries of deleted rows
	AfterID       int64
	Limit         int
	Lock          bool // sets their Committed, and keeps their handlers from committing meanwhile
}

// RunFilter selects runs that are in one of States. Other fields select all if zero.
type RunFilter struct {
	States             []model.State
	Job, Tenant        string
	Apps               []string  // nil means all
	From, To           time.Time // of Planned
	EndedFrom, EndedTo time.Time
	NotRerun           bool
	BeforeID           int64 // leaves out the runs that were made after this ID was drawn

	Order RunOrder
	After *RunKey // the last of the page before
	Limit int
}

// RunOrder is the order in which runs are found.
type RunOrder int

// The orders.
const (
	LatestFirst RunOrder = iota // by planned time, and then by ID
	OldestFirst
	ByID // only for open runs, whose planned times have no index
)

// OnlyStates returns the filter with those of its states that are open, or that are not.
func (f RunFilter) OnlyStates(open bool) RunFilter {
	f.States = slices.DeleteFunc(slices.Clone(f.States), func(s model.State) bool { return s.Open() != open })
	return f
}

// RunKey is a run's place in history.
type RunKey struct {
	Planned time.Time
	ID      int64
}

// RecordFilter selects the records of a namespace that have not expired at Now.
type RecordFilter struct {
	Namespace          string
	Key, Prefix, After string
	Reverse            bool
	Now                time.Time
	Limit              int
}
