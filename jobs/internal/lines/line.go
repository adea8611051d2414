package lines

import (
	"math"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/rate"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// A Line is the requests of one tenant of one job, in the order of their due times.
type Line struct {
	*storage.Line
	queue  *Queue
	stored storage.Line // as it was read

	added      []*storage.Request // not stored yet; those that start in this transaction never will be
	isUnsorted bool               // added has grown since it was last sorted
	headIsGone bool               // the request at Head has been removed, so the next one is unknown
	resumeID   int64              // of the resting runs that are due at ResumeAt, those with a lower ID have been taken
	window     *rate.Window       // nil until it is needed
}

// Window returns the tenant's latest starts, which its rate is checked against.
func (l *Line) Window(now time.Time) *rate.Window {
	if l.window == nil {
		l.window = rate.Open(l.queue.job.TenantRate, l.Starts, now)
	}
	return l.window
}

// Count adds to the line's counts, and to the sums in its job's schedule.
func (l *Line) Count(requests, resting, serving int) {
	l.Requests += requests
	l.Resting += resting
	l.Serving += serving
	l.queue.schedule.Requests += requests
	l.queue.schedule.Serving += serving
}

// ExpectRun notes that a resting run of the line is due at the given time.
func (l *Line) ExpectRun(at time.Time) {
	l.ResumeAt = when.Earliest(l.ResumeAt, at)
	l.resumeID = 0
}

// Room is how many attempts the tenant's own limits allow to start at now.
func (l *Line) Room(now time.Time) int { return min(l.freeSlots(), l.Window(now).Room(now)) }

func (l *Line) freeSlots() int {
	if limit := l.queue.job.TenantConcurrency; limit > 0 {
		return max(limit-l.Serving, 0)
	}
	return math.MaxInt
}

// unstored returns the requests that this transaction has added, in their order.
func (l *Line) unstored() []*storage.Request {
	if l.isUnsorted {
		slices.SortFunc(l.added, func(a, b *storage.Request) int { return a.Compare(b.Place) })
		l.isUnsorted = false
	}
	return l.added
}

// readyAt is when the line can next start something. It is zero if the line is empty, or
// must first see a run end, to free a slot or a key.
func (l *Line) readyAt(now time.Time) time.Time {
	due := l.Head.DueAt
	if l.Resting > 0 {
		due = when.Earliest(due, l.ResumeAt)
	}
	if added := l.unstored(); len(added) > 0 {
		due = when.Earliest(due, added[0].DueAt)
	}
	if due.IsZero() || due.Equal(storage.Parked) || l.freeSlots() == 0 {
		return time.Time{}
	}
	return when.Latest(due, l.Window(now).OpensAt())
}

// planTurn updates Turn, the line's place among its job's lines. A line that was ready to
// start something and still is keeps its place. One that has just become ready goes behind
// all that are ready.
func (l *Line) planTurn(now time.Time) {
	switch ready := l.readyAt(now); {
	case ready.IsZero():
		l.Turn = storage.Place{}
	case !ready.After(now) && when.HasCome(l.Turn.DueAt, now):
	case !ready.Equal(l.Turn.DueAt):
		l.Turn = l.queue.newPlace(when.Latest(ready, now))
	}
}

func (l *Line) isEmpty() bool { return l.Requests+l.Resting+l.Serving == 0 }

func (l *Line) name() storage.Name {
	return storage.Name{JobID: l.queue.schedule.JobID, Text: l.Tenant}
}

func (l *Line) stretch(from storage.Place, limit int) storage.Stretch {
	return storage.Stretch{JobID: l.queue.schedule.JobID, Tenant: l.Tenant, From: from, Limit: limit}
}
