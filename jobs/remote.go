package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// HandleRemote makes this node take every job that has an App.
//
// The handler picks workers, calls [Dispatch.HandOff], and only then sends. If
// it returns an error, the attempt fails, with every shard that is still open:
// so it returns nil whenever a worker may have accepted. Job.Timeout is left to
// the worker.
func (s *Scheduler) HandleRemote(handler func(ctx context.Context, d *Dispatch) error) {
	if handler == nil {
		panic("jobs: HandleRemote with a nil handler")
	}
	s.register(remoteQueue, func(ctx context.Context, run Run) error {
		a := attemptOf(ctx)
		return handler(ctx, &Dispatch{Run: run, Job: a.definition.job, JobID: shortID(a.run.JobID), attempt: a})
	})
}

// Dispatch is an attempt on its way to remote workers.
type Dispatch struct {
	Run   Run // Run.Params, not Job.Params, are the ones to send
	Job   Job // read only
	JobID int32

	attempt *attempt
}

// Postpone is what a remote handler returns, before any hand-off, to give its
// place on the node to other work. The run waits in the store for d, as
// [Retrying], and then comes again as the same attempt. No listener hears of it.
func Postpone(d time.Duration) error {
	return postponement(min(max(Duration(d), minPeriod), maxDuration))
}

type postponement Duration

func (p postponement) Error() string { return "postponed by " + Duration(p).String() }

func (l *ledger) postpone(r *openRun, d time.Duration) {
	switch {
	case r.Canceling:
		l.end(r, Canceled, r.Message)
	case r.entry.row.Deleted:
		l.end(r, Canceled, jobDeleted)
	default:
		r.AttemptAt = time.Time{}
		l.retryAt(r, l.now.Add(d), "waiting for a worker")
	}
}

func (r *openRun) postponed() bool { return r.is(Retrying) && r.AttemptAt.IsZero() }

const maxWorkerName = 1000

// HandOff stores that the attempt is now worker's. From then on it belongs to no
// node, and ends only by [Scheduler.Complete]. After any error, such as
// [ErrEnded] or [ErrCanceled], do not send it, and return the error.
func (d *Dispatch) HandOff(ctx context.Context, worker string) (Attempt, error) {
	attempts, err := d.handOff(ctx, []string{worker}, func(r *openRun) {
		r.Worker, r.Shards, r.parts = worker, 0, nil
	})
	if err != nil {
		return Attempt{}, err
	}
	return attempts[0], nil
}

// HandOffShards is HandOff with one shard for each worker. The run succeeds when
// all of them have. A retry has only the shards that have yet to succeed: they
// keep their index and total, and go to workers[shard%len(workers)].
func (d *Dispatch) HandOffShards(ctx context.Context, workers []string) ([]Attempt, error) {
	if len(workers) == 0 || len(workers) > MaxShards {
		return nil, invalid("workers", "there are %d; there must be from 1 to %d", len(workers), MaxShards)
	}
	workers = slices.Clone(workers)
	return d.handOff(ctx, workers, func(r *openRun) { r.split(workers) })
}

func (d *Dispatch) handOff(ctx context.Context, workers []string, assign func(*openRun)) ([]Attempt, error) {
	for _, worker := range workers {
		if fault := checkWorker(worker); fault != nil {
			return nil, fault
		}
	}
	a := d.attempt
	var attempts []Attempt
	var refused error
	err := a.node.s.submit(ctx, step{runID: a.run.ID, apply: func(l *ledger) {
		switch r := a.runIn(l); {
		case r == nil || r.Owner == "":
			refused = refuse(ErrEnded, "attempt %d of run %d is no longer this node's", a.run.Attempt, a.run.ID)
		case r.Canceling:
			refused = ErrCanceled
		default:
			if r.Owner, r.AttemptAt, r.changed = "", l.now, true; r.Attempt == 1 {
				r.Started = l.now
			}
			assign(r)
			attempts, refused = openAttempts(r.Run, r.parts), nil
		}
	}})
	if err != nil {
		return nil, err
	}
	if refused == nil {
		a.handedOff.Store(true)
	}
	return attempts, refused
}

func checkWorker(worker string) *FieldError {
	return cmp.Or(needs(worker == "", "worker", "a name"), checkText("worker", worker, maxWorkerName))
}

// Reassign moves an attempt that was handed off to another worker, under the
// same ID. It fails with [ErrEnded] if the attempt is not open.
func (s *Scheduler) Reassign(ctx context.Context, attemptID int64, worker string) error {
	if fault := checkWorker(worker); fault != nil {
		return fault
	}
	var found bool
	err := s.submit(ctx, step{runID: runOf(attemptID), apply: func(l *ledger) {
		r, holder := l.handedOff(attemptID)
		if found = r != nil; found {
			*holder, r.changed = worker, true
		}
	}})
	if err == nil && !found {
		return refuse(ErrEnded, "attempt %d is not open", attemptID)
	}
	return err
}

// handedOff finds an open attempt that a worker holds, and where its name is kept.
func (l *ledger) handedOff(id int64) (r *openRun, worker *string) {
	if r = l.openRun(runOf(id)); r == nil || !r.is(Running) || r.Owner != "" {
		return nil, nil
	}
	if r.Shards == 0 && id == attemptID(r.ID, r.LastID) {
		return r, &r.Worker
	}
	if i := r.openPart(id); i >= 0 {
		return r, &r.parts[i].Worker
	}
	return nil, nil
}

// Result is the outcome of an attempt that was handed off.
type Result struct {
	AttemptID int64
	Permit    func(app string) bool // if set, says whose attempts the result may count for; it must not block
	Worker    string                // if set, only while the attempt is this worker's

	// State is Succeeded, Failed, Canceled, Skipped or Interrupted. The last says
	// that the worker lost the attempt: as when a node dies, another starts, unless
	// the job runs at most once. After [Scheduler.Cancel], a failure counts as Canceled.
	State     State
	Message   string
	Permanent bool // a failure that is not worth retrying
	// InDoubt says that an interrupted attempt may still be running, or may have
	// finished. It counts as a failure, which an at-most-once job does not retry.
	InDoubt bool
}

// Complete stores results, on any node, and reports for each whether it counted:
// unknown, foreign and repeated ones do not. Concurrent calls share a transaction.
func (s *Scheduler) Complete(ctx context.Context, results ...Result) ([]bool, error) {
	counted, steps := make([]bool, len(results)), make([]step, len(results))
	for i, result := range results {
		if !slices.Contains([]State{Succeeded, Failed, Canceled, Skipped, Interrupted}, result.State) {
			return nil, invalid(fmt.Sprintf("results[%d].state", i), "%.40q is not an outcome", result.State)
		}
		result.Message = clip(result.Message, MaxMessage)
		steps[i] = step{runID: runOf(result.AttemptID), apply: func(l *ledger) { counted[i] = l.complete(result) }}
	}
	for chunk := range slices.Chunk(steps, batchSize) {
		if err := s.submit(ctx, chunk...); err != nil {
			return nil, err
		}
	}
	return counted, nil
}

func (l *ledger) complete(result Result) bool {
	r, worker := l.handedOff(result.AttemptID)
	if r == nil || result.Permit != nil && !result.Permit(r.App) || result.Worker != "" && result.Worker != *worker {
		return false
	}
	o := outcome{state: result.State, message: result.Message, permanent: result.Permanent}
	if o.state == Interrupted && result.InDoubt {
		o.state, o.permanent = Failed, o.permanent || r.entry.job.AtMostOnce
	}
	if r.Shards == 0 {
		l.settle(r, o)
	} else {
		l.settleShard(r, r.openPart(result.AttemptID), o)
	}
	return true
}

// HandedOffQuery selects open attempts. Zero fields select all.
type HandedOffQuery struct {
	App       string
	Worker    string
	Canceling bool      // only those asked to stop; cheap enough to poll
	Before    time.Time // only those handed off before
}

// HandedOff lists all matching attempts that workers hold, oldest run first.
func (s *Scheduler) HandedOff(ctx context.Context, query HandedOffQuery) ([]Attempt, error) {
	return read(ctx, s, func(r storage.Reader) (attempts []Attempt, _ error) {
		filter := storage.OpenFilter{State: string(Running), Owner: new(""), App: lookup(query.App), Canceling: query.Canceling, Limit: batchSize}
		for {
			rows := r.OpenRuns(filter)
			for _, row := range rows {
				for _, a := range openAttempts(row, decodeParts(row.Parts)) {
					if (query.Worker == "" || a.Worker == query.Worker) && (query.Before.IsZero() || a.Started.Before(query.Before)) {
						attempts = append(attempts, a)
					}
				}
				filter.AfterID = row.ID
			}
			if len(rows) < filter.Limit {
				return attempts, nil
			}
		}
	})
}
