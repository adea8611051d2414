package ledger

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/punctual/punctual/internal/event"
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

func (l *Ledger) notifyEvent(r *Run, kind event.Kind, err error) {
	if l.book.Heard() {
		e := event.Event{Run: EventRun(r.Run), Kind: kind, Time: l.Now, Count: r.Count, Err: err}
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
	started := event.Start(EventRun(r.Run), attempt.Started, attempt.Started.Sub(r.DueAt))
	l.notify(func() {
		if o.State == Skipped {
			started.Kind, started.Attempt, started.Err = event.Skipped, 0, check.Refuse(check.ErrOverlap, "%v", err)
			l.book.Emit(started)
			return
		}
		l.book.Emit(started)
		l.book.Emit(event.End(started, attempt.Ended, attempt.Ended.Sub(attempt.Started), err))
		if o.State == Failed {
			l.book.Report(r.ID, started.Run, err)
		}
	})
}

// EventRun is a run as listeners see it.
func EventRun(r *storage.Run) event.Run {
	return event.Run{Task: r.Job, Named: true, Planned: r.Planned, Attempt: r.Attempt}
}

// Report tells the error handler. The ID is 0 for a failure that has no run.
func (b *Book) Report(runID int64, run event.Run, err error) {
	if runID == 0 {
		b.Fail(run, err)
	} else {
		b.Fail(run, err, slog.Int64("run", runID))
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
