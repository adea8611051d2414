package settle

import (
	"cmp"
	"errors"
	"time"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A Destination is where a remote attempt goes.
type Destination struct {
	Workers   []string
	Split     bool // a shard for each worker; else there is one worker
	NeedsLane bool // give a request a lane: see ledger.Ledger.TakeLane
}

// HandOffClaimed is [HandOff] for a run that was claimed in an earlier transaction.
func HandOffClaimed(l *ledger.Ledger, claimed *storage.Run, to Destination) (*ledger.Run, error) {
	r := stillClaimed(l, claimed)
	switch {
	case r == nil || r.Owner == "":
		return nil, check.Refuse(check.ErrEnded, "attempt %d of run %d is no longer this node's", claimed.Attempt, claimed.ID)
	case r.Canceling:
		return nil, check.ErrCanceled
	}
	HandOff(l, r, to)
	return r, nil
}

// HandOff takes an attempt from its node, and gives it to workers.
func HandOff(l *ledger.Ledger, r *ledger.Run, to Destination) {
	r.Lane = 0
	if to.NeedsLane && r.IsRequest {
		r.Lane = l.TakeLane(r.LockedJob)
	}
	if wasNeverSent(r) {
		r.Started = l.Now
	}
	r.Owner, r.AttemptAt = "", l.Now
	r.Touch()
	if to.Split {
		split(l, r, to.Workers)
	} else {
		r.Worker, r.Shards, r.OpenShards = to.Workers[0], 0, nil
	}
}

// wasNeverSent reports whether a remote run that a node holds has yet to reach a worker.
func wasNeverSent(r *ledger.Run) bool {
	return r.Attempt == 1 && (r.Started.IsZero() || r.Started.Equal(r.AttemptAt))
}

// EndWait makes a run that waits for a worker due now. It does nothing to any other run, or
// to nil.
func EndWait(l *ledger.Ledger, r *ledger.Run) {
	switch {
	case r == nil || !r.Unserved:
	case l.AwaitedWorkerInCopy(r):
		l.Miss(r, ledger.MayHaveRun)
	default:
		r.Unserved = false
		l.SetDue(r, l.Now)
	}
}

// handedOff finds an open attempt or shard that a worker holds. It returns the run, and a
// pointer to the field that names the worker.
//
// One attempt ID can be handed off twice: after a postponement, or after a restore. To tell
// the two apart, sent, unless it is zero, must be in the millisecond of the hand-off.
func handedOff(l *ledger.Ledger, attemptID int64, sent time.Time) (r *ledger.Run, worker *string) {
	r = l.Runs.OfAttempt(attemptID)
	if r == nil || r.State != model.Running || r.Owner != "" || !sent.IsZero() && sent.UnixMilli() != r.AttemptAt.UnixMilli() {
		return nil, nil
	}
	if r.Shards == 0 && attemptID == r.AttemptID() {
		return r, &r.Worker
	}
	if i := runningShard(r, attemptID); i >= 0 {
		return r, &r.OpenShards[i].Worker
	}
	return nil, nil
}

// Reassign moves an attempt to another worker, and reports whether it was open.
func Reassign(l *ledger.Ledger, attemptID int64, sent time.Time, worker string) bool {
	r, holder := handedOff(l, attemptID, sent)
	if r != nil {
		*holder = worker
		r.Touch()
	}
	return r != nil
}

// Remark sets the message and the Stuck flag of the run of an attempt that a worker holds. A
// run that is being canceled keeps its message, which says why.
func Remark(l *ledger.Ledger, attemptID int64, sent time.Time, note string, stuck bool) {
	r, _ := handedOff(l, attemptID, sent)
	if r == nil {
		return
	}
	r.Stuck = stuck
	if !r.Canceling {
		r.Message = note
	}
	r.Touch()
}

// Complete ends an attempt or a shard that a worker holds, and reports whether it did. judge
// is given the run and that worker. It returns the outcome, or false to leave the attempt
// open.
func Complete(l *ledger.Ledger, attemptID int64, sent time.Time, judge func(r *ledger.Run, worker string) (o Outcome, counts bool)) bool {
	r, worker := handedOff(l, attemptID, sent)
	if r == nil {
		return false
	}
	o, counts := judge(r, *worker)
	switch {
	case !counts:
	case r.Shards == 0 && o.Postpone > 0:
		tellOfRemote(l, r, l.Now, o)
		Postpone(l, r, o.Postpone)
	case r.Shards == 0:
		Attempt(l, r, o)
	default:
		endShard(l, r, runningShard(r, attemptID), o)
	}
	return counts
}

// endHandedOff ends a handed-off attempt with o, or each of its shards that is still
// running.
func endHandedOff(l *ledger.Ledger, r *ledger.Run, o Outcome) {
	if r.Shards == 0 {
		Attempt(l, r, o)
	}
	for i := firstShard(r, model.Running); i >= 0; i = firstShard(r, model.Running) {
		endShard(l, r, i, o)
	}
}

// tellOfRemote tells the listeners of a remote attempt's start together with its end.
// One node may have started it and another be storing its end, and each has its own listeners.
func tellOfRemote(l *ledger.Ledger, r *ledger.Run, ended time.Time, o Outcome) {
	if !l.Heard() && o.State != model.Failed {
		return
	}
	var err error
	if o.State != model.Succeeded {
		err = cmp.Or(o.Err, errors.New(cmp.Or(o.Message, string(o.State))))
	}
	started := ledger.StartEvent(r.Run, r.AttemptAt)
	l.AfterCommit(func() {
		if o.State == model.Skipped {
			started.Kind, started.Attempt, started.Err = facade.Skipped, 0, check.Refuse(facade.ErrOverlap, "%v", err)
			l.Emit(started)
			return
		}
		l.Emit(started)
		l.Emit(ledger.EndEvent(started, ended, err, o.Postpone > 0))
		if o.State == model.Failed {
			l.Report(started.Run, err)
		}
	})
}
