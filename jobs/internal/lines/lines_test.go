package lines_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/ledgertest"
	"github.com/punctual/punctual/jobs/internal/lines"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// add adds a request for each of the names, which are also their keys.
func add(l *ledger.Ledger, j *ledger.Job, tenant string, in time.Duration, names ...string) {
	for _, name := range names {
		r := storage.Request{Request: model.Request{Tenant: tenant, Key: name, At: l.Now.Add(in)}}.Stamp(l.Now)
		l.Lines.Add(l.QueueOf(j), r, r.At)
	}
}

// take takes up to size requests from the line whose turn it is, and returns their keys.
func take(l *ledger.Ledger, j *ledger.Job, size int) []string {
	q := l.QueueOf(j)
	l.Lines.ReadDue([]*lines.Queue{q}, func(int) int { return 1 }, l.Now)
	due := q.Due(l.Now)
	if len(due) == 0 {
		return nil
	}
	share := &lines.Share{Line: due[0], Size: size}
	l.Lines.Take([]*lines.Share{share}, l.Now)
	return each.Map(share.Requests, func(r *storage.Request) string { return r.Key })
}

// takeAll takes one request in each transaction.
func takeAll(s *ledgertest.Store) (keys []string) {
	for before := -1; len(keys) > before; {
		before = len(keys)
		s.Update(func(l *ledger.Ledger, j *ledger.Job) { keys = append(keys, take(l, j, 1)...) })
	}
	return keys
}

func TestLinesTakeTurnsAndLeaveNoRows(t *testing.T) {
	s := ledgertest.New(t, model.Job{Name: "mail"})
	s.Update(func(l *ledger.Ledger, j *ledger.Job) { add(l, j, "ant", 0, "a1", "a2", "a3") })
	s.Update(func(l *ledger.Ledger, j *ledger.Job) { add(l, j, "", 0, "n1", "n2") })
	s.Update(func(l *ledger.Ledger, j *ledger.Job) { add(l, j, "bee", -time.Hour, "b1") }) // being overdue does not jump the queue
	s.Update(func(l *ledger.Ledger, j *ledger.Job) { add(l, j, "cat", time.Hour, "c1") })
	assert.Equal(t, []string{"a1", "n1", "b1", "a2", "n2", "a3"}, takeAll(s))
	s.Clock.Advance(time.Hour)
	assert.Equal(t, []string{"c1"}, takeAll(s))
	s.Update(func(l *ledger.Ledger, j *ledger.Job) {
		assert.Zero(t, j.Requests)
		assert.Zero(t, j.TenantsAt)
		assert.Empty(t, l.Tx.Lines(each.Map([]string{"ant", "bee", "cat"}, func(tenant string) storage.Name {
			return storage.Name{JobID: j.JobID, Text: tenant}
		})))
	})
}

func TestALineMergesStoredAndAddedRequests(t *testing.T) {
	s := ledgertest.New(t, model.Job{Name: "mail"})
	s.Update(func(l *ledger.Ledger, j *ledger.Job) {
		add(l, j, "ant", 0, "third")
		add(l, j, "ant", -2*time.Second, "first")
		add(l, j, "ant", time.Second, "not due")
	})
	s.Update(func(l *ledger.Ledger, j *ledger.Job) {
		add(l, j, "ant", 0, "fourth")
		add(l, j, "ant", -time.Second, "second")
		assert.Equal(t, []string{"first", "second", "third", "fourth"}, take(l, j, 10))
		assert.Equal(t, 1, j.Requests)
	})
}

func TestRemovingTheHeadMovesTheTurn(t *testing.T) {
	s := ledgertest.New(t, model.Job{Name: "mail"})
	s.Update(func(l *ledger.Ledger, j *ledger.Job) {
		add(l, j, "ant", time.Second, "head")
		add(l, j, "ant", time.Hour, "next")
	})
	s.Update(func(l *ledger.Ledger, j *ledger.Job) {
		add(l, j, "ant", time.Minute, "unstored")
		l.Lines.Remove(l.Lines.WithKeys([]storage.Name{{JobID: j.JobID, Text: "head"}, {JobID: j.JobID, Text: "unstored"}}))
	})
	s.Update(func(l *ledger.Ledger, j *ledger.Job) {
		assert.Equal(t, 1, j.Requests)
		assert.Equal(t, l.Now.Add(time.Hour), l.Lines.Line(l.QueueOf(j), "ant").Turn.DueAt)
	})
}

func TestATenantAtItsLimitsHasNoTurn(t *testing.T) {
	s := ledgertest.New(t, model.Job{Name: "mail", TenantConcurrency: 1, TenantRate: model.Rate{Starts: 1, Per: time.Minute}})
	s.Update(func(l *ledger.Ledger, j *ledger.Job) {
		add(l, j, "ant", 0, "waits")
		line := l.Lines.Line(l.QueueOf(j), "ant")
		line.Count(0, 0, 1)
		line.Window(l.Now).Start(l.Now)
	})
	s.Update(func(l *ledger.Ledger, j *ledger.Job) {
		assert.Zero(t, j.TenantsAt, "no time tells when its slot is free")
		l.Lines.Line(l.QueueOf(j), "ant").Count(0, 0, -1)
	})
	s.Clock.Advance(time.Minute - 1)
	assert.Empty(t, takeAll(s))
	s.Clock.Advance(1)
	assert.Equal(t, []string{"waits"}, takeAll(s))
}
