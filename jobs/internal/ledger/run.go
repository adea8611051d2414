package ledger

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/lines"
	"github.com/punctual/punctual/jobs/internal/rate"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// A Run is a run of a locked job. Only the methods of [Ledger] may change its state,
// since they also keep the counts of its job and its tenant.
type Run struct {
	*storage.Run
	LockedJob    *Job
	OpenShards   []Shard       // those that have yet to succeed
	RateWait     time.Duration // how long a rate has held back the attempt that has just started
	RequestAdded time.Time     // zero unless a request has just become this run

	isNew     bool
	isChanged bool
	hasMoved  bool // its state has changed
}

// Touch has the run stored, after a change to a field other than its state.
func (r *Run) Touch() { r.isChanged = true }

// IsPostponed reports whether the run waits because its handler returned Postpone, or
// because no worker could take it. It then goes on under the same attempt number.
func (r *Run) IsPostponed() bool { return r.State == model.Retrying && r.AttemptAt.IsZero() }

// IsWaiting reports whether the run is open and not running.
func (r *Run) IsWaiting() bool { return r.State == model.Queued || r.State == model.Retrying }

// IsOrphan reports whether the run's job has been deleted. That stays so if a new job of the
// same name is put: the run gets no retry from the new job, and starts none of its children.
// Only a join that waits for the run in its flow still learns of its end.
func (r *Run) IsOrphan() bool { return r.LockedJob.Row.Deleted || r.Superseded == JobDeleted }

// isAwaitedBy reports whether the cursor is that of a fixed delay which waits for the run to end.
func (r *Run) isAwaitedBy(c *trigger.Cursor) bool {
	return r.Cause == model.ByTrigger && r.Attempt > 0 && c.Awaiting.Equal(r.Planned)
}

// SetPlanned changes the run's planned time. A fixed delay knows the run that it waits
// for by that time, so its cursor is changed too.
func (r *Run) SetPlanned(planned time.Time) {
	for i := range r.LockedJob.Cursors {
		if c := &r.LockedJob.Cursors[i]; r.isAwaitedBy(c) {
			c.Awaiting = planned
		}
	}
	r.Planned, r.isChanged = planned, true
}

// LineOf returns the line of a run that is a request.
func (l *Ledger) LineOf(r *Run) *lines.Line { return l.Lines.Line(l.QueueOf(r.LockedJob), r.Tenant) }

// Windows returns the rate windows that the run's attempts count against: its job's and, for
// a request, its tenant's.
func (l *Ledger) Windows(r *Run) []*rate.Window {
	switch j := r.LockedJob; {
	case !j.HasRate():
		return nil
	case r.IsRequest:
		return []*rate.Window{j.Window(l.Now), l.LineOf(r).Window(l.Now)}
	default:
		return []*rate.Window{j.Window(l.Now)}
	}
}

// become changes a run's state, and keeps the counts of its job and its line right. resting
// says that the run is a request that waits in its line and holds no slot.
func (l *Ledger) become(r *Run, state model.State, resting bool) {
	l.count(r, -1)
	r.State, r.Resting = state, resting
	r.isChanged, r.hasMoved = true, true
	l.count(r, +1)
}

// count adds one, which is +1 or -1, to each count that includes the run in its present
// state.
func (l *Ledger) count(r *Run, one int) {
	switch j := r.LockedJob; {
	case !r.State.Open():
	case !r.IsRequest && r.State == model.Queued:
		j.Queued += one
	case !r.IsRequest:
		j.Running += one
	case r.State == model.Queued:
		l.LineOf(r).Count(one, one, 0)
	case r.Resting:
		l.LineOf(r).Count(0, one, 0)
	default:
		l.LineOf(r).Count(0, 0, one)
	}
}

// Queue makes a new run wait for its first attempt, which is due at once.
func (l *Ledger) Queue(r *Run) {
	l.become(r, model.Queued, r.IsRequest)
	r.Due = l.Now
	l.SetDue(r, l.Now)
}

// SetDue sets the time for the next attempt of a waiting run.
func (l *Ledger) SetDue(r *Run, at time.Time) {
	r.AttemptDue, r.isChanged = at, true
	switch j := r.LockedJob; {
	case r.Resting:
		l.LineOf(r).ExpectRun(at)
	case r.State == model.Queued:
		j.QueuedAt = when.Earliest(j.QueuedAt, at)
	default:
		j.RetryAt = when.Earliest(j.RetryAt, at)
	}
}

// Start begins the run's next attempt, on the node with the given ID.
func (l *Ledger) Start(r *Run, owner string) {
	j := r.LockedJob
	hasBecomeRemote := r.App == "" && j.Spec.App != ""
	r.App, r.Handler = j.Spec.App, j.Spec.Handler
	switch {
	case r.Attempt == 0 && r.IsRequest:
		r.Attempt, r.Started = 1, l.Now
		if r.HasJobParams {
			r.Params = j.Spec.Params
		}
	case r.Attempt == 0:
		r.Attempt, r.Started = 1, l.Now
		j.BusySince = l.Now
		j.Replacing = r.Backfill // others wait for a backfill, whatever the overlap policy
	case !r.IsPostponed():
		r.Attempt++
		r.LaterID = l.Runs.NewAttemptID(r)
	case hasBecomeRemote && r.LaterID != 0: // a local attempt's ID has no row, so a worker's result could not find the run
		r.LaterID = l.Runs.NewAttemptID(r)
	}
	for _, window := range l.Windows(r) {
		if opened := window.OpensAt(); opened.After(r.AttemptDue) {
			r.RateWait = max(r.RateWait, opened.Sub(r.AttemptDue))
		}
		window.Start(l.Now)
	}
	l.become(r, model.Running, false)
	r.Owner, r.Node, r.Worker = owner, l.NodeName, ""
	r.AttemptAt, r.Message = l.Now, ""
}

// PlanRetry makes a run that holds a slot wait for another attempt. A request gives up its slot
// meanwhile, unless keepsSlot is set.
func (l *Ledger) PlanRetry(r *Run, at time.Time, message string, keepsSlot bool) {
	l.become(r, model.Retrying, r.IsRequest && !keepsSlot)
	l.SetDue(r, when.Earliest(at, when.Max.Add(-1)))
	r.Owner, r.Message, r.Stuck = "", message, false
}

// addTo adds the rows of the run that must be written, which then counts as stored.
func (r *Run) addTo(changes *storage.Changes) {
	if !r.isChanged {
		return
	}
	r.ShardText = encodeShards(r.OpenShards)
	switch {
	case r.State.Open() && r.isNew:
		changes.NewOpenRuns = append(changes.NewOpenRuns, r.Run)
	case r.State.Open() && r.hasMoved:
		// Nearly every index of the row changes, and then a new row costs half as much as an update.
		changes.ClosedRuns = append(changes.ClosedRuns, r.ID)
		changes.NewOpenRuns = append(changes.NewOpenRuns, r.Run)
	case r.State.Open():
		changes.OpenRuns = append(changes.OpenRuns, r.Run)
	default:
		if !storage.IsSystem(r.Job) {
			changes.EndedRuns = append(changes.EndedRuns, r.Run)
		}
		if !r.isNew {
			changes.ClosedRuns = append(changes.ClosedRuns, r.ID)
		}
	}
	r.isNew, r.isChanged, r.hasMoved = false, false, false
}
