package lines

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// ReadDue reads, for each queue, the due lines whose turns come first. room(i) is how many
// requests queues[i] may start, and so the most lines that it can need.
func (s *Set) ReadDue(queues []*Queue, room func(i int) int, now time.Time) {
	var stretches []storage.Stretch
	rowsLeft := map[*Queue]int{}
	for i, q := range queues {
		if when.HasCome(q.firstUnread.DueAt, now) {
			// The query may return again the lines that the queue has. One more row is read
			// only for its turn, which becomes firstUnread.
			rowsLeft[q] = room(i) + len(q.lines) + 1
			stretches = append(stretches, storage.Stretch{JobID: q.schedule.JobID, From: q.firstUnread, Limit: rowsLeft[q]})
			q.firstUnread = storage.Place{}
		}
	}
	for _, row := range s.tx.LinesByTurn(stretches) {
		q := s.byJob[row.JobID]
		rowsLeft[q]--
		switch {
		case !q.firstUnread.DueAt.IsZero():
		case rowsLeft[q] == 0 || row.Turn.DueAt.After(now):
			q.firstUnread = row.Turn
		default:
			q.adopt(row)
		}
	}
}

// A Share is how much one line may start. [Set.Take] fills in what it has taken.
type Share struct {
	Line *Line
	Size int

	Runs     []*storage.Run // resting runs, which stay counted until the caller starts or ends them
	Requests []*storage.Request
}

func (share *Share) taken() int { return len(share.Runs) + len(share.Requests) }

// Take fills each share with what is due at now, and sends each line that gave something to
// the back of its queue. It finds resting runs by a query, so changed runs must be flushed
// first.
func (s *Set) Take(shares []*Share, now time.Time) {
	s.takeRuns(shares, now)
	s.takeRequests(shares, now)
	for _, share := range shares {
		if share.taken() > 0 {
			share.Line.Turn = share.Line.queue.newPlace(now)
		}
	}
}

// takeRuns fills the shares with the resting runs that are due by the given time. It reads
// one run more than it can take, since that one gives the line's next ResumeAt.
func (s *Set) takeRuns(shares []*Share, by time.Time) {
	var stretches []storage.Stretch
	shareOf := map[*Line]*Share{}
	for _, share := range shares {
		if line := share.Line; line.Resting > 0 && when.HasCome(line.ResumeAt, by) {
			stretches = append(stretches, line.stretch(storage.Place{DueAt: line.ResumeAt, Seq: line.resumeID}, share.Size+1))
			line.ResumeAt = time.Time{}
			shareOf[line] = share
		}
	}
	for _, run := range s.tx.RestingRunsIn(stretches) {
		line := s.lineOf(run.JobID, run.Tenant)
		switch share := shareOf[line]; {
		case len(share.Runs) < share.Size && !run.AttemptDue.After(by):
			share.Runs = append(share.Runs, run)
		case line.ResumeAt.IsZero():
			line.ResumeAt, line.resumeID = run.AttemptDue, run.ID
		}
	}
}

// takeRequests fills what is left of the shares. It reads one request more than it
// can take, since that one is the line's next head.
func (s *Set) takeRequests(shares []*Share, by time.Time) {
	var toRead, toRemove []storage.Stretch
	stored := map[*Line][]*storage.Request{}
	for _, share := range shares {
		line, room := share.Line, share.Size-share.taken()
		if line.headIsGone || room > 0 && when.HasCome(line.Head.DueAt, by) {
			toRead = append(toRead, line.stretch(line.Head, room+1))
			stored[line] = nil
		}
	}
	for _, r := range s.tx.RequestsIn(toRead) {
		line := s.lineOf(r.JobID, r.Tenant)
		stored[line] = append(stored[line], r)
	}
	for _, share := range shares {
		line := share.Line
		first, wasRead := stored[line]
		count := share.fill(first, by)
		if count > 0 {
			toRemove = append(toRemove, line.stretch(first[0].Place, count))
		}
		if wasRead {
			line.Head, line.headIsGone = storage.Place{}, false
		}
		if count < len(first) {
			line.Head = first[count].Place
		}
	}
	s.tx.RemoveRequests(toRemove)
}

// fill takes the first due requests of two lists: those that are stored, and those
// that have just been added. It returns how many of the stored ones it has taken.
func (share *Share) fill(stored []*storage.Request, by time.Time) (count int) {
	line := share.Line
	for share.taken() < share.Size {
		added := line.unstored()
		storedIsFirst := count < len(stored) && (len(added) == 0 || stored[count].Compare(added[0].Place) < 0)
		if storedIsFirst && !stored[count].DueAt.After(by) {
			share.Requests = append(share.Requests, stored[count])
			count++
		} else if len(added) > 0 && !added[0].DueAt.After(by) {
			share.Requests = append(share.Requests, added[0])
			delete(line.queue.addedByKey, added[0].Key)
			line.added = added[1:]
		} else {
			break
		}
	}
	line.Count(-len(share.Requests), 0, 0)
	return count
}

// Empty removes about limit of the requests and resting runs of a queue, due or not. It
// returns the runs, which the caller must end, and reports whether more may be left.
func (s *Set) Empty(q *Queue, limit int) (runs []*storage.Run, more bool) {
	busy := s.tx.BusyLines(q.schedule.JobID, limit)
	for _, row := range busy {
		q.adopt(row)
	}
	size := max(limit/len(q.lines), 1)
	shares := each.Map(q.lines, func(line *Line) *Share { return &Share{Line: line, Size: size} })
	s.takeRuns(shares, storage.Parked)
	s.takeRequests(shares, storage.Parked)
	more = len(busy) == limit
	for _, share := range shares {
		runs = append(runs, share.Runs...)
		more = more || share.taken() == size
	}
	return runs, more
}
