package book

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/flows"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/lines"
	"github.com/punctual/punctual/jobs/internal/requests"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// Rerun queues an ended run again, or starts a retrying run's next attempt at once.
func (b *Book) Rerun(ctx context.Context, runID int64) (model.Run, error) {
	seen, err := Read(ctx, b, func(r storage.Reader) (*storage.Run, error) { return ledger.StoredRun(r, runID) })
	if err != nil {
		return model.Run{}, err
	}
	trace := b.traceIn(ctx)
	step := Step{RunID: runID, JobNames: []string{seen.Job}, Inbox: WholeInbox}
	return submitOne(ctx, b, step, func(l *ledger.Ledger) (model.Run, error) {
		requests.File(l) // the requests of earlier steps come first
		if r := l.Runs.Open(runID); r != nil {
			return retryNow(l, r)
		}
		l.Runs.Flush()
		old, err := ledger.StoredRun(l.Tx, runID) // again, now that its job is locked
		if err != nil {
			return model.Run{}, err
		}
		r, err := rerun(l, old, trace)
		if err != nil {
			return model.Run{}, err
		}
		l.Tx.LinkReruns([]*storage.Run{r.Run})
		return r.Public(), nil
	})
}

// retryNow ends a run's wait for its next attempt.
func retryNow(l *ledger.Ledger, r *ledger.Run) (model.Run, error) {
	if r.State != model.Retrying || r.Unserved {
		return model.Run{}, check.Refuse(check.ErrConflict, "run %d is still %s: wait for its end, or cancel it", r.ID, r.State)
	}
	if r.HasJobParams {
		r.Params = r.LockedJob.Spec.Params
	}
	l.SetDue(r, when.Earliest(r.AttemptDue, l.Now))
	return r.Public(), nil
}

// rerun queues the run that repeats an ended one. A child stays in its flow, a root
// starts a new one, and a request joins its tenant's line. The caller links the two.
func rerun(l *ledger.Ledger, old *storage.Run, trace string) (*ledger.Run, error) {
	j, err := checkRerun(l, old)
	if err != nil {
		return nil, err
	}
	r := l.Runs.New(j, model.ByRerun, old.Planned)
	r.RerunOf, r.Trace = old.ID, trace
	r.Parent, r.Flow, r.RootZone = old.Parent, old.Flow, old.RootZone
	r.IsRequest, r.Key, r.Tenant = old.IsRequest, old.Key, old.Tenant
	if !old.HasJobParams {
		r.Params, r.HasJobParams = old.Params, false
	}
	if r.IsRequest {
		requests.Queue(l, r)
	} else {
		l.Queue(r)
	}
	return r, nil
}

// checkRerun returns the job of an ended run, unless the run may not be rerun.
func checkRerun(l *ledger.Ledger, old *storage.Run) (*ledger.Job, error) {
	j := l.Jobs.Named(old.Job)
	switch {
	case old.RerunAs != 0:
		return nil, check.Refuse(check.ErrConflict, "run %d has been rerun already, as run %d", old.ID, old.RerunAs)
	case j == nil:
		return nil, check.NoSuchJob(old.Job)
	case old.IsRequest:
		return j, requests.CheckRoom(old.Job, j.Requests, 1)
	case old.State == model.Skipped && old.Flow != 0 && j.Spec.Join:
		l.Runs.Flush()
		if err := flows.CheckRerun(l.Tx, old); err != nil {
			return nil, err
		}
	}
	return jobWithRoom(l, old.Job, 1)
}

// RerunAll reruns the ended runs that match, the oldest first, and returns how many
// that was. It passes over those that [Book.Rerun] would refuse. If some of them were
// refused only because their job's queue is full, it says so at the end.
func (b *Book) RerunAll(ctx context.Context, filter storage.RunFilter) (int, error) {
	filter = filter.OnlyStates(false)
	filter.NotRerun, filter.Order = true, storage.OldestFirst
	trace := b.traceIn(ctx)
	var full error
	count, err := b.forMatches(ctx, filter, func(matches []*storage.Run) (int, error) {
		step := Step{JobNames: each.Map(matches, func(r *storage.Run) string { return r.Job }), Inbox: WholeInbox, requests: len(matches)}
		done, err := submitOne(ctx, b, step, func(l *ledger.Ledger) (bulkRerun, error) {
			return rerunSome(l, each.Map(matches, idOf), filter.Apps, trace), nil
		})
		full = cmp.Or(full, done.full)
		return done.count, err
	})
	return count, cmp.Or(err, full)
}

// A bulkRerun is what one transaction of RerunAll has done.
type bulkRerun struct {
	count int
	full  error // the refusal of a job whose queue is full
}

// rerunSome reruns ended runs of locked jobs. Unless apps is nil, it passes over those
// whose job has since moved out of them.
func rerunSome(l *ledger.Ledger, ids []int64, apps []string, trace string) (done bulkRerun) {
	requests.File(l)        // the requests of earlier steps come first
	ended := l.Tx.Runs(ids) // again, now that their jobs are locked
	slices.SortFunc(ended, func(a, b *storage.Run) int { return cmp.Or(a.Planned.Compare(b.Planned), cmp.Compare(a.ID, b.ID)) })
	ended = slices.DeleteFunc(ended, func(old *storage.Run) bool {
		j := l.Jobs.Named(old.Job)
		return j == nil || apps != nil && !slices.Contains(apps, j.Spec.App)
	})
	l.Lines.Read(each.Map(ended, func(old *storage.Run) lines.Tenant {
		return lines.Tenant{Queue: l.QueueOf(l.Jobs.Named(old.Job)), Name: old.Tenant}
	}))
	l.Runs.Expect(len(ended))
	var reruns []*storage.Run
	for _, old := range ended {
		if r, err := rerun(l, old, trace); err == nil {
			reruns = append(reruns, r.Run)
		} else if errors.Is(err, check.ErrQueueFull) {
			done.full = err
		}
	}
	l.Tx.LinkReruns(reruns)
	done.count = len(reruns)
	return done
}
