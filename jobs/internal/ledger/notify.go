package ledger

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// OnEnd adds a hook that hears of each run whose end this book has stored.
func (b *Book) OnEnd(hook func(*storage.Run)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hooks = append(slices.Clip(b.hooks), hook)
}

// notify calls notice after the commit.
func (l *Ledger) notify(notice func()) { l.notices = append(l.notices, notice) }

func (l *Ledger) notifyEnd(r *Run) {
	if storage.IsSystem(r.Job) {
		return
	}
	l.book.mu.Lock()
	hooks := l.book.hooks
	l.book.mu.Unlock()
	for _, hook := range hooks {
		l.notify(func() { guard.Shield(l.book.Logger, "OnEnd hook", func() { hook(r.Run) }) })
	}
}

func (l *Ledger) notifyEvent(r *Run, kind facade.EventKind, err error) {
	if l.book.Heard() {
		e := facade.Event{Run: EventRun(r.Run), Kind: kind, Time: l.Now, Count: r.Count, Err: err}
		l.notify(func() { l.book.Emit(e) })
	}
}

// notifyRemote tells of a remote attempt's start only with its end, since one
// node may see the first and another the second.
func (l *Ledger) notifyRemote(r *Run, attempt *storage.Attempt, o Outcome) {
	if !l.book.Heard() && o.State != Failed {
		return
	}
	var err error
	if o.State != Succeeded {
		err = cmp.Or(o.Err, errors.New(cmp.Or(o.Message, string(o.State))))
	}
	started := StartEvent(EventRun(r.Run), attempt.Started, attempt.Started.Sub(r.DueAt))
	l.notify(func() {
		if o.State == Skipped {
			started.Kind, started.Attempt, started.Err = facade.Skipped, 0, check.Refuse(check.ErrOverlap, "%v", err)
			l.book.Emit(started)
			return
		}
		l.book.Emit(started)
		l.book.Emit(EndEvent(started, attempt.Ended, attempt.Ended.Sub(attempt.Started), err))
		if o.State == Failed {
			l.book.Report(r.ID, started.Run, err)
		}
	})
}

// EventRun is a run as listeners see it.
func EventRun(r *storage.Run) facade.Run {
	return facade.Run{Task: r.Job, Named: true, Planned: r.Planned, Attempt: r.Attempt}
}

// StartEvent returns the event for an attempt that begins.
func StartEvent(run facade.Run, at time.Time, lateness time.Duration) facade.Event {
	return facade.Event{Run: run, Kind: facade.Started, Time: at, Lateness: lateness, Count: 1}
}

// EndEvent returns the event that follows started, for an attempt that ended with err.
func EndEvent(started facade.Event, at time.Time, took time.Duration, err error) facade.Event {
	ended := started
	ended.Kind, ended.Time, ended.Duration, ended.Err = facade.Finished, at, took, err
	if err != nil {
		ended.Kind = facade.Failed
	}
	return ended
}

// Report tells the error handler. The ID is 0 for a failure that has no run.
func (b *Book) Report(runID int64, run facade.Run, err error) {
	failure := errorhandling.Failure{Task: run.Task, Planned: run.Planned, Attempt: run.Attempt, Err: err}
	if runID == 0 {
		b.Fail(failure)
	} else {
		b.Fail(failure, slog.Int64("run", runID))
	}
}

// News is what a transaction holds for others once it is stored.
type News struct {
	Wakes     map[string]time.Time // by queue, when there is new work
	Deposited bool                 // a transaction of the caller's may soon commit requests
	Canceled  []int64              // the attempts that are asked to stop
	Notices   []func()             // calls of the user's code
}

func (l *Ledger) news() News {
	for _, j := range l.Entries {
		// A claim may have passed over a job that is due, while this ledger had it locked.
		if when.HasCome(j.WakeAt, l.Now) || !j.WakeAt.IsZero() && (!j.WakeAt.Equal(j.stored.WakeAt) || j.edited) {
			l.wakes[j.Queue] = when.Earliest(l.wakes[j.Queue], j.WakeAt)
		}
	}
	return News{Wakes: l.wakes, Canceled: l.canceled, Notices: l.notices}
}
