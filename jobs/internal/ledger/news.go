package ledger

import (
	"time"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// News is what a transaction has to tell others once it is committed.
type News struct {
	Wakes     map[string]time.Time // for each queue with new work, when the first of it is due
	Deposited bool                 // a transaction of the application's may soon commit to the inbox
	Canceled  []int64              // the attempts that are asked to stop
	Calls     []func()             // of the user's listeners, hooks and error handler
}

func (n *News) wake(queue string, at time.Time) {
	if n.Wakes == nil {
		n.Wakes = map[string]time.Time{}
	}
	n.Wakes[queue] = when.Earliest(n.Wakes[queue], at)
}

// noteWake adds the job's WakeAt to the news if that has changed, or is due. A due job must
// be announced again because claims skip locked jobs, and so may have skipped this one
// during the transaction.
func (n *News) noteWake(j *Job, now time.Time) {
	isNew := !j.WakeAt.Equal(j.stored.WakeAt) || j.isEdited
	if when.HasCome(j.WakeAt, now) || isNew && !j.WakeAt.IsZero() {
		n.wake(j.Queue, j.WakeAt)
	}
}

func (n *News) add(other News) {
	for queue, at := range other.Wakes {
		n.wake(queue, at)
	}
	n.Canceled = append(n.Canceled, other.Canceled...)
	n.Calls = append(n.Calls, other.Calls...)
}

// AfterCommit has the user's code called once the transaction is committed.
func (l *Ledger) AfterCommit(call func()) { l.News.Calls = append(l.News.Calls, call) }

// TellFailure tells the error handler after the commit.
func (l *Ledger) TellFailure(run facade.Run, err error) { l.AfterCommit(func() { l.Report(run, err) }) }

// TellEvent tells the listeners after the commit that a run was skipped or missed.
func (l *Ledger) TellEvent(r *Run, kind facade.EventKind, err error) {
	if l.Heard() {
		e := facade.Event{Run: EventRun(r.Run), Kind: kind, Time: l.Now, Count: r.Count, Err: err}
		l.AfterCommit(func() { l.Emit(e) })
	}
}

func (l *Ledger) tellEnd(r *Run) {
	for _, hook := range l.endHooks() {
		l.AfterCommit(func() { guard.Shield(l.Logger, "OnEnd hook", func() { hook(r.Public()) }) })
	}
}

// EventRun is a run as listeners and middleware see it.
func EventRun(r *storage.Run) facade.Run {
	return facade.Run{ID: r.ID, Task: r.Job, Named: true, Planned: r.Planned, Attempt: r.Attempt, TraceParent: r.Trace}
}

// StartEvent returns the event for the present attempt of a run, which began at the given time.
func StartEvent(r *storage.Run, at time.Time) facade.Event {
	return facade.Event{Run: EventRun(r), Kind: facade.Started, Time: at, Lateness: at.Sub(r.AttemptDue), Count: 1}
}

// EndEvent returns the event that follows started, for an attempt that returned err.
func EndEvent(started facade.Event, at time.Time, err error, postponed bool) facade.Event {
	ended := started
	ended.Time, ended.Duration = at, at.Sub(started.Time)
	switch {
	case postponed:
		ended.Kind = facade.Postponed
	case err != nil:
		ended.Kind, ended.Err = facade.Failed, err
	default:
		ended.Kind = facade.Finished
	}
	return ended
}
