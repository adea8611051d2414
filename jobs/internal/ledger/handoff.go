package ledger

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// HandOff gives a claimed attempt to one worker or, if split, a shard to each.
// If needsLane, a request gets a number that no other of its job has meanwhile.
func (l *Ledger) HandOff(claimed *storage.Run, workers []string, split, needsLane bool) (*storage.Run, []*storage.Attempt, error) {
	r := l.present(claimed)
	switch {
	case r == nil || r.Owner == "":
		return nil, nil, check.Refuse(check.ErrEnded, "attempt %d of run %d is no longer this node's", claimed.Attempt, claimed.ID)
	case r.Canceling:
		return nil, nil, check.ErrCanceled
	}
	l.handOff(r, workers, split, needsLane)
	return r.Run, openAttempts(r.Run, r.shards), nil
}

func (l *Ledger) handOff(r *Run, workers []string, split, needsLane bool) {
	r.Lane = 0
	if needsLane && r.isRequest() {
		r.Lane = l.freeLane(r.Entry)
	}
	if r.neverSent() {
		r.Started = l.Now
	}
	r.Owner, r.AttemptAt, r.changed = "", l.Now, true
	if split {
		l.split(r, workers)
	} else {
		r.Worker, r.Shards, r.shards = workers[0], 0, nil
	}
}

// neverSent reports whether a remote run that a node holds has yet to reach a worker.
func (r *Run) neverSent() bool {
	return r.Attempt == 1 && (r.Started.IsZero() || r.Started.Equal(r.AttemptAt))
}

// lanes are the numbers that a job's requests have at their workers.
type lanes struct {
	taken map[int]bool
	last  int // none up to it is free
}

// freeLane gives the lowest, since a Java worker keeps a thread for each.
func (l *Ledger) freeLane(j *entry) int {
	if j.lanes.taken == nil {
		j.lanes.taken = map[int]bool{}
		for _, r := range l.load(storage.OpenFilter{JobID: j.JobID, State: string(Running), Owner: new("")}) {
			j.lanes.taken[r.Lane] = true
		}
	}
	j.lanes.last++
	for j.lanes.taken[j.lanes.last] {
		j.lanes.last++
	}
	return j.lanes.last
}

// Reassign moves an attempt to another worker, and reports whether it was open.
func (l *Ledger) Reassign(attemptID int64, sent time.Time, worker string) bool {
	r, holder := l.handedOff(attemptID, sent)
	if r != nil {
		*holder, r.changed = worker, true
	}
	return r != nil
}

// Remark sets what the run of an open attempt shows about it.
func (l *Ledger) Remark(attemptID int64, sent time.Time, note string, stuck bool) {
	r, _ := l.handedOff(attemptID, sent)
	if r == nil {
		return
	}
	r.Stuck, r.changed = stuck, true
	if !r.Canceling {
		r.Message = note
	}
}

// handedOff finds an open attempt that a worker holds, and where its name is kept.
// An ID comes again when a run is postponed, or was waiting in a database that has
// been restored. So sent, unless zero, must be the millisecond of the hand-off.
func (l *Ledger) handedOff(id int64, sent time.Time) (r *Run, worker *string) {
	r = l.openRun(runOf(l.runsOfAttempts, id))
	if r == nil || !r.is(Running) || r.Owner != "" || !sent.IsZero() && sent.UnixMilli() != r.AttemptAt.UnixMilli() {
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
func (l *Ledger) Complete(attemptID int64, sent time.Time, judge func(r *Run, worker string) (o Outcome, counts bool)) bool {
	r, worker := l.handedOff(attemptID, sent)
	if r == nil {
		return false
	}
	o, counts := judge(r, *worker)
	switch {
	case !counts:
	case r.Shards == 0 && o.Postpone > 0:
		l.postpone(r, o.Postpone)
	case r.Shards == 0:
		l.settle(r, o)
	default:
		l.settleShard(r, r.openShard(attemptID), o)
	}
	return counts
}
