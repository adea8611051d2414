package storage

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// Request is a request that has no run yet. Only whoever holds its job's schedule
// may add or remove it.
type Request struct {
	model.Request
	JobID int64
	Place
	Added time.Time
	Trace string // names the span that enqueued it, if tracing is on

	// Withdraws makes it an order to withdraw the request with its key. Such an order
	// passes through the inbox as requests do, and is never stored among them.
	Withdraws bool
}

// Stamp returns a copy of the request as added at now, which is also its time if it has none.
func (r Request) Stamp(now time.Time) *Request {
	r.Added, r.At = now, cmp.Or(r.At, now)
	return &r
}

// Place orders what waits in a line.
type Place struct {
	DueAt time.Time // or Parked
	Seq   int64     // keeps equal times in the order of adding
}

// Parked is the due time of a request or a rerun that must wait until another run with its
// key has ended. It is later than any real time.
var Parked = when.Max

// Compare orders places as a line does.
func (p Place) Compare(other Place) int {
	return cmp.Or(p.DueAt.Compare(other.DueAt), cmp.Compare(p.Seq, other.Seq))
}

// Line sums up the requests of one tenant of one job. The line of the empty tenant
// is stored in the job's schedule, so that a job without tenants needs no second row.
type Line struct {
	JobID  int64
	Tenant string

	Requests int // that have yet to start
	Resting  int // runs of requests that wait in this line: retries, postponed runs and reruns
	Serving  int // runs of requests that hold a slot

	Head     Place     // of its first stored Request; zero if it has none
	ResumeAt time.Time // none of its resting runs is due earlier
	Turn     Place     // among the job's lines: when it can next start something; zero if it cannot
	Starts   string    // for the tenant's rate: see package rate
	Expires  time.Time // set while the row is kept only for Starts
}

// A Name is a key or a tenant, with the job that it belongs to.
type Name struct {
	JobID int64
	Text  string
}

// A Stretch selects up to Limit consecutive rows of one line, starting at From.
type Stretch struct {
	JobID  int64
	Tenant string
	From   Place
	Limit  int
}

// RequestFilter selects a job's requests that have yet to start, reruns included.
// They come in the order of their keys if KeyPrefix is set, and else of their places.
type RequestFilter struct {
	JobID     int64
	Tenant    string // empty means all
	KeyPrefix string
	FromKey   string // with From.Seq, where a page by key begins
	From      Place  // where a page by place begins
	Limit     int
}

// Backlog counts work of one kind, for one queue and app.
type Backlog struct {
	Kind       BacklogKind
	Queue, App string
	Count      int
	Oldest     time.Time // when the first of it was due
}

// BacklogKind says what a [Backlog] counts.
type BacklogKind int

// All kinds but the last are due and have not started.
const (
	DueRuns      BacklogKind = iota // planned times, and open runs that are not requests
	DueRequests                     // with or without a run
	ParkedOnKeys                    // requests that wait for their key
	UnservedRuns                    // runs that wait for a worker
	StuckRuns
)

// RequestReader is the part of [Reader] for requests. Where a method takes
// stretches, the rows of each come in their order.
type RequestReader interface {
	RequestsIn([]Stretch) []*Request
	RestingRunsIn([]Stretch) []*Run
	RequestsWithKeys([]Name) []*Request
	OpenRunsWithKeys([]Name) []*Run
	// RequestsAhead finds a job's requests that were enqueued with no At, at a time after
	// horizon.
	RequestsAhead(jobID int64, horizon time.Time) []*Request

	// The next four leave out the line of the empty tenant, which is in the job's schedule.
	Lines(tenants []Name) []*Line
	LinesByTurn([]Stretch) []*Line            // each stretch is of a job's lines, and has no Tenant
	BusyLines(jobID int64, limit int) []*Line // any in which something waits
	LongestLines(jobID int64, limit int) []*Line

	FindRequests(RequestFilter) []*Request
	// FirstRequests says when each job's first request is due that is not parked.
	FirstRequests(jobIDs []int64) map[int64]time.Time
	// Backlogs is for one job, or for all if jobID is 0. It may give several of one
	// kind, queue and app. It stops counting a job's requests at about limit.
	Backlogs(jobID int64, now time.Time, limit int) []Backlog

	// InboxEnd is the position of the last deposit in the inbox, or 0 if there is none.
	InboxEnd(onlyWithKeys bool) int64
}

// RequestTx is the part of [Tx] for requests.
type RequestTx interface {
	AddRequests([]*Request)
	RemoveRequests([]Stretch)
	SaveLines(changed []*Line, emptied []Name)
	// ResetTurns gives each of a job's lines the turn that it would have with no limits.
	ResetTurns(jobID int64, now time.Time)

	// TakeInbox removes about limit of the oldest requests from the inbox, and returns
	// them in the order of their commits. It keeps out all other takers, and must come
	// before any schedule is locked. If more may be left, it says where it has stopped.
	TakeInbox(limit int) (taken []*Request, stoppedAt int64)
}
