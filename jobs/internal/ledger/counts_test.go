package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/ledgertest"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

type counts struct{ queued, running, requests, serving, resting, freeSlots int }

// Each state is reached in a transaction of its own, so the counts are read from the store.
func TestCountsFollowARunThroughItsStates(t *testing.T) {
	queue := (*ledger.Ledger).Queue
	start := func(l *ledger.Ledger, r *ledger.Run) { l.Start(r, "node") }
	retry := func(l *ledger.Ledger, r *ledger.Run) { l.PlanRetry(r, l.Now.Add(time.Hour), "boom", false) }
	awaitWorker := func(l *ledger.Ledger, r *ledger.Run) { l.PlanRetry(r, l.Now, "no worker", true) }
	cancel := func(l *ledger.Ledger, r *ledger.Run) { l.Cancel(r, "enough") }
	life := []struct {
		change            func(*ledger.Ledger, *ledger.Run)
		ordinary, request counts
	}{
		{queue, counts{queued: 1, freeSlots: 2}, counts{requests: 1, resting: 1, freeSlots: 2}},
		{start, counts{running: 1, freeSlots: 1}, counts{serving: 1, freeSlots: 1}},
		{retry, counts{running: 1, freeSlots: 1}, counts{resting: 1, freeSlots: 2}},
		{start, counts{running: 1, freeSlots: 1}, counts{serving: 1, freeSlots: 1}},
		{awaitWorker, counts{running: 1, freeSlots: 1}, counts{serving: 1, freeSlots: 1}},
		{cancel, counts{freeSlots: 2}, counts{freeSlots: 2}},
	}
	s := ledgertest.New(t, model.Job{Name: "mail", Concurrency: 2})
	for _, kind := range []struct {
		isRequest bool
		tenant    string
	}{{false, ""}, {true, ""}, {true, "ant"}} {
		for i, step := range life {
			s.Update(func(l *ledger.Ledger, j *ledger.Job) {
				open := l.Runs.Load(storage.OpenFilter{JobID: j.JobID})
				if i == 0 {
					open = append(open, l.Runs.New(j, model.ByRerun, l.Now))
					open[0].IsRequest, open[0].Tenant = kind.isRequest, kind.tenant
				}
				step.change(l, open[0])
			})
			want := step.ordinary
			if kind.isRequest {
				want = step.request
			}
			s.Update(func(l *ledger.Ledger, j *ledger.Job) {
				resting := l.Lines.Line(l.QueueOf(j), kind.tenant).Resting
				assert.Equal(t, want, counts{j.Queued, j.Running, j.Requests, j.Serving, resting, j.FreeSlots()}, "step %d of %+v", i, kind)
			})
		}
	}
}

func TestASuccessClearsNoFailureOfALaterTime(t *testing.T) {
	ledgertest.New(t, model.Job{Name: "nightly"}).Update(func(l *ledger.Ledger, j *ledger.Job) {
		end := func(daysAgo int, state model.State) int64 {
			r := l.Runs.New(j, model.ByBackfill, l.Now.AddDate(0, 0, -daysAgo))
			l.End(r, state, "")
			return r.ID
		}
		end(1, model.Failed)
		endedLast := end(7, model.Failed)
		end(2, model.Succeeded)
		end(0, model.Canceled)
		assert.Equal(t, 2, j.Failures)
		assert.Equal(t, endedLast, j.FailedRun)
		end(1, model.Succeeded)
		assert.Zero(t, j.Failures)
		assert.Zero(t, j.FailedRun)
	})
}

func TestADeletedJobIsNeverFailing(t *testing.T) {
	ledgertest.New(t, model.Job{Name: "mail"}).Update(func(l *ledger.Ledger, j *ledger.Job) {
		r := ledgertest.StartRequest(l, j, "", "")
		j.Edit()
		j.Row.Deleted = true
		l.End(r, model.Failed, "boom")
		assert.Zero(t, j.Failures)
		assert.Zero(t, j.FailedAt)
	})
}
