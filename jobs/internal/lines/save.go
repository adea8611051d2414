package lines

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// Save stores the requests that were added, and the lines that have changed. It plans
// each line's turn, and leaves the earliest of them in the job's schedule.
func (s *Set) Save(now time.Time) {
	s.findHeads(now)
	var added []*storage.Request
	var changed []*storage.Line
	var emptied []storage.Name
	for _, q := range s.queues {
		q.schedule.TenantsAt = q.firstUnread.DueAt
		if q.turnsAreOld {
			s.tx.ResetTurns(q.schedule.JobID, now)
			q.schedule.TenantsAt = now
		}
		for _, line := range q.lines {
			added = append(added, line.unstored()...)
			line.updateRow(now)
			if line.Tenant == "" {
				continue // it is part of the schedule
			}
			q.schedule.TenantsAt = when.Earliest(q.schedule.TenantsAt, line.Turn.DueAt)
			wasStored := line.stored != storage.Line{JobID: line.JobID, Tenant: line.Tenant}
			switch isNeeded := !line.isEmpty() || line.Expires.After(now); {
			case isNeeded && *line.Line != line.stored:
				changed = append(changed, line.Line)
			case !isNeeded && wasStored:
				emptied = append(emptied, line.name())
			}
		}
	}
	s.tx.AddRequests(added)
	s.tx.SaveLines(changed, emptied)
}

// findHeads reads the new first request of each line whose first has been removed.
func (s *Set) findHeads(now time.Time) {
	var headless []*Share
	for _, q := range s.queues {
		for _, line := range q.lines {
			if line.headIsGone {
				headless = append(headless, &Share{Line: line}) // a share of size 0 takes nothing, and only finds the head
			}
		}
	}
	s.takeRequests(headless, now)
}

// updateRow makes the line's row say how things stand once its added requests are stored.
func (l *Line) updateRow(now time.Time) {
	if added := l.unstored(); len(added) > 0 && (l.Head.DueAt.IsZero() || added[0].Compare(l.Head) < 0) {
		l.Head = added[0].Place
	}
	if l.Resting == 0 {
		l.ResumeAt = time.Time{}
	}
	l.planTurn(now)
	l.Starts = l.Window(now).Text(now)
	l.Expires = time.Time{}
	if l.isEmpty() && l.Tenant != "" {
		l.Expires = l.Window(now).EmptyAt()
	}
}
