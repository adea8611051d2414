package lines

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A Set is the lines that one transaction works on.
type Set struct {
	tx     storage.Tx
	queues []*Queue // in the order of first use
	byJob  map[int64]*Queue
}

// NewSet starts with no line read.
func NewSet(tx storage.Tx) *Set { return &Set{tx: tx, byJob: map[int64]*Queue{}} }

// Queue returns the queue of a locked job. The set keeps the schedule up to date.
func (s *Set) Queue(schedule *storage.Schedule, job *model.Job) *Queue {
	q := s.byJob[schedule.JobID]
	if q == nil {
		q = newQueue(schedule, job)
		s.byJob[schedule.JobID] = q
		s.queues = append(s.queues, q)
	}
	return q
}

// A Tenant names a line.
type Tenant struct {
	Queue *Queue
	Name  string
}

// Read reads the lines of many tenants in one query. Without it, [Set.Line] makes a query
// for each.
func (s *Set) Read(tenants []Tenant) {
	var unknown []storage.Name
	for _, tenant := range tenants {
		if q := tenant.Queue; q.byTenant[tenant.Name] == nil {
			q.adopt(&storage.Line{JobID: q.schedule.JobID, Tenant: tenant.Name})
			unknown = append(unknown, q.byTenant[tenant.Name].name())
		}
	}
	for _, row := range s.tx.Lines(unknown) {
		line := s.lineOf(row.JobID, row.Tenant)
		line.Line, line.stored = row, *row
	}
}

// Line returns a tenant's line, which is empty if the tenant is new.
func (s *Set) Line(q *Queue, tenant string) *Line {
	if q.byTenant[tenant] == nil {
		s.Read([]Tenant{{q, tenant}})
	}
	return q.byTenant[tenant]
}

// lineOf returns a line that has been read.
func (s *Set) lineOf(jobID int64, tenant string) *Line { return s.byJob[jobID].byTenant[tenant] }

// Add puts a request in its tenant's line, to be due at the given time. A request that is
// being moved keeps its Seq, and so its order among those that are due at the same time.
func (s *Set) Add(q *Queue, r *storage.Request, dueAt time.Time) {
	r.JobID, r.DueAt = q.schedule.JobID, dueAt
	if r.Seq == 0 {
		r.Place = q.newPlace(dueAt)
	}
	if r.Key != "" {
		q.addedByKey[r.Key] = r
	}
	line := s.Line(q, r.Tenant)
	line.added = append(line.added, r)
	line.isUnsorted = true
	line.Count(1, 0, 0)
}

// Remove takes requests out of their lines. Each must be stored, or have a key and come from
// [Set.WithKeys].
func (s *Set) Remove(requests []*storage.Request) {
	s.Read(each.Map(requests, func(r *storage.Request) Tenant { return Tenant{s.byJob[r.JobID], r.Tenant} }))
	var stored []storage.Stretch
	unstored, linesWithUnstored := map[*storage.Request]bool{}, map[*Line]bool{}
	for _, r := range requests {
		line := s.lineOf(r.JobID, r.Tenant)
		line.Count(-1, 0, 0)
		if line.queue.addedByKey[r.Key] == r {
			delete(line.queue.addedByKey, r.Key)
			unstored[r], linesWithUnstored[line] = true, true
			continue
		}
		stored = append(stored, line.stretch(r.Place, 1))
		line.headIsGone = line.headIsGone || r.Seq == line.Head.Seq
	}
	for line := range linesWithUnstored {
		line.added = slices.DeleteFunc(line.added, func(r *storage.Request) bool { return unstored[r] })
	}
	s.tx.RemoveRequests(stored)
}

// WithKeys finds the requests that wait with the given keys. The set must have their queues.
func (s *Set) WithKeys(keys []storage.Name) (found []*storage.Request) {
	var mayBeStored []storage.Name
	for _, key := range keys {
		q := s.byJob[key.JobID]
		if added := q.addedByKey[key.Text]; added != nil {
			found = append(found, added)
		} else if q.schedule.Requests > 0 {
			mayBeStored = append(mayBeStored, key)
		}
	}
	return append(found, s.tx.RequestsWithKeys(mayBeStored)...)
}
