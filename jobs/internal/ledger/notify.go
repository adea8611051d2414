package ledger

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// OnEnd adds a hook that hears of each run whose end this book has stored.
func (b *Book) OnEnd(hook func(*storage.Run)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hooks = append(slices.Clip(b.hooks), hook)
}

// notify calls notice after the commit, when new runs have their IDs.
func (l *Ledger) notify(notice func()) { l.notices = append(l.notices, notice) }

func (l *Ledger) notifyEnd(r *Run) {
	l.book.mu.Lock()
	hooks := l.book.hooks
	l.book.mu.Unlock()
	for _, hook := range hooks {
		l.notify(func() { errorhandling.Shield(l.book.Logger, "OnEnd hook", func() { hook(r.Run) }) })
	}
}

func (l *Ledger) notifyEvent(r *Run, kind facade.EventKind, err error) {
	if len(l.book.Listeners) > 0 {
		event := facade.Event{Run: EventRun(r.Run), Kind: kind, Time: l.Now, Count: r.Count, Err: err}
		l.notify(func() { l.book.Emit(event) })
	}
}

// notifyRemote tells of a remote attempt's start only with its end, since one
// node may see the first and another the second.
func (l *Ledger) notifyRemote(r *Run, attempt *storage.Attempt, o Outcome) {
	if len(l.book.Listeners) == 0 && o.State != Failed {
		return
	}
	var err error
	if o.State != Succeeded {
		err = cmp.Or(o.Err, errors.New(cmp.Or(o.Message, string(o.State))))
	}
	started := facade.Event{
		Run: EventRun(r.Run), Kind: facade.Started, Time: attempt.Started, Lateness: attempt.Started.Sub(r.DueAt), Count: 1,
	}
	l.notify(func() {
		if o.State == Skipped {
			started.Kind, started.Attempt, started.Err = facade.Skipped, 0, err
			l.book.Emit(started)
			return
		}
		l.book.Emit(started)
		l.book.EmitEnd(started, attempt.Ended, err)
		if o.State == Failed {
			l.book.Report(r.ID, started.Run, err)
		}
	})
}

func EventRun(r *storage.Run) facade.Run {
	return facade.Run{Task: r.Job, Named: true, Planned: r.Planned, Attempt: r.Attempt}
}

func (b *Book) Emit(event facade.Event) {
	for _, listener := range b.Listeners {
		errorhandling.Shield(b.Logger, "listener", func() { listener(event) })
	}
}

func (b *Book) EmitEnd(event facade.Event, ended time.Time, err error) {
	event.Kind, event.Duration, event.Time, event.Err = facade.Finished, ended.Sub(event.Time), ended, err
	if err != nil {
		event.Kind = facade.Failed
	}
	b.Emit(event)
}

// Report takes the ID 0 for a failure that has no run.
func (b *Book) Report(runID int64, run facade.Run, err error) {
	logger := b.Logger
	if runID != 0 {
		logger = logger.With("run", runID)
	}
	b.OnError.Report(logger, errorhandling.Failure{Task: run.Task, Planned: run.Planned, Attempt: run.Attempt, Err: err})
}

// News is what a transaction holds for others once it is stored.
type News struct {
	Wakes    map[string]time.Time // by queue, when there is new work
	Canceled []int64              // the attempts that are asked to stop
	Notices  []func()             // calls of the user's code
}

func (l *Ledger) news() News {
	wakes := map[string]time.Time{}
	for _, j := range l.Entries {
		if !j.WakeAt.IsZero() && (!j.WakeAt.Equal(j.stored.WakeAt) || j.edited) {
			wakes[j.Queue] = when.Earliest(wakes[j.Queue], j.WakeAt)
		}
	}
	return News{Wakes: wakes, Canceled: l.canceled, Notices: l.notices}
}
