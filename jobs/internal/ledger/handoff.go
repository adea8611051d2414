package ledger

import (
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// HandOff gives a claimed attempt to one worker or, if split, a shard to each.
func (l *Ledger) HandOff(claimed *storage.Run, workers []string, split bool) (*storage.Run, []*storage.Attempt, error) {
	r := l.present(claimed)
	switch {
	case r == nil || r.Owner == "":
		return nil, nil, check.Refuse(check.ErrEnded, "attempt %d of run %d is no longer this node's", claimed.Attempt, claimed.ID)
	case r.Canceling:
		return nil, nil, check.ErrCanceled
	}
	r.Owner, r.AttemptAt, r.changed = "", l.Now, true
	if r.Attempt == 1 {
		r.Started = l.Now
	}
	if split {
		l.split(r, workers)
	} else {
		r.Worker, r.Shards, r.shards = workers[0], 0, nil
	}
	return r.Run, openAttempts(r.Run, r.shards), nil
}

// Reassign moves an attempt to another worker, and reports whether it was open.
func (l *Ledger) Reassign(attemptID int64, worker string) bool {
	r, holder := l.handedOff(attemptID)
	if r != nil {
		*holder, r.changed = worker, true
	}
	return r != nil
}

// handedOff finds an open attempt that a worker holds, and where its name is kept.
func (l *Ledger) handedOff(id int64) (r *Run, worker *string) {
	r = l.openRun(runOf(l.runsOfAttempts, id))
	if r == nil || !r.is(Running) || r.Owner != "" {
		return nil, nil
	}
	if r.Shards == 0 && id == r.AttemptID() {
		return r, &r.Worker
	}
	if i := r.openShard(id); i >= 0 {
		return r, &r.shards[i].Worker
	}
	return nil, nil
}

// Complete ends an attempt that was handed off, and reports whether it did. It
// first asks judge, which knows the run and the worker that holds it.
func (l *Ledger) Complete(attemptID int64, judge func(r *Run, worker string) (o Outcome, counts bool)) bool {
	r, worker := l.handedOff(attemptID)
	if r == nil {
		return false
	}
	o, counts := judge(r, *worker)
	switch {
	case !counts:
	case r.Shards == 0:
		l.settle(r, o)
	default:
		l.settleShard(r, r.openShard(attemptID), o)
	}
	return counts
}
