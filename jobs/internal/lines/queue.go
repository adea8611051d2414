package lines

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// A Queue is the lines of one job. A job may have very many, so the queue holds only those
// that the transaction has read.
type Queue struct {
	schedule *storage.Schedule
	job      *model.Job

	lines      []*Line // in the order of reading
	byTenant   map[string]*Line
	addedByKey map[string]*storage.Request // the requests with keys that are not stored yet

	firstUnread storage.Place // the lines that have not been read have this turn or a later one; zero if none has a turn
	turnsAreOld bool          // the stored turns were planned with other limits, or by a wrong clock
}

func newQueue(schedule *storage.Schedule, job *model.Job) *Queue {
	q := &Queue{
		schedule:    schedule,
		job:         job,
		byTenant:    map[string]*Line{},
		addedByKey:  map[string]*storage.Request{},
		firstUnread: storage.Place{DueAt: schedule.TenantsAt},
	}
	q.adopt(&schedule.Line)
	return q
}

// adopt takes in a line as it is stored, unless the queue has it already.
func (q *Queue) adopt(row *storage.Line) {
	if q.byTenant[row.Tenant] == nil {
		line := &Line{Line: row, queue: q, stored: *row}
		q.byTenant[row.Tenant] = line
		q.lines = append(q.lines, line)
	}
}

// newPlace returns a place behind all that were given out for the same time.
func (q *Queue) newPlace(at time.Time) storage.Place {
	q.schedule.LastSeq++
	return storage.Place{DueAt: at, Seq: q.schedule.LastSeq}
}

// Replan makes Save reset the turns of all the job's lines, read or not. Call it when the
// tenants' limits have changed, or the clock was corrected. job has the limits to use from
// now on.
func (q *Queue) Replan(job *model.Job) {
	q.job = job
	q.turnsAreOld = true
	for _, line := range q.lines {
		line.window = nil
	}
}

// MayBeDue reports whether some line may be able to start something at now.
func (q *Queue) MayBeDue(now time.Time) bool {
	return when.HasCome(q.firstUnread.DueAt, now) ||
		slices.ContainsFunc(q.lines, func(line *Line) bool { return when.HasCome(line.readyAt(now), now) })
}

// Due returns the lines that can start something at now, in the order of their turns.
// It leaves out those whose turn is after that of a line that has not been read.
//
// A line whose turn equals the unread one's may go. [Queue.Replan] can give many lines
// the same turn, and each of them would otherwise wait for the others for ever.
func (q *Queue) Due(now time.Time) (due []*Line) {
	for _, line := range q.lines {
		line.planTurn(now)
		isBehindUnread := !q.firstUnread.DueAt.IsZero() && line.Turn.Compare(q.firstUnread) > 0
		if when.HasCome(line.Turn.DueAt, now) && !isBehindUnread {
			due = append(due, line)
		}
	}
	slices.SortFunc(due, func(a, b *Line) int { return a.Turn.Compare(b.Turn) })
	return due
}
