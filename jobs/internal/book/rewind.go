package book

import (
	"context"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// Rewind plans again the jobs that were changed or run while the clock was far ahead, and
// returns how many of them got an earlier next time. It looks at the jobs that have a past
// event stored with a future time. If thorough, it also looks at all that have had requests,
// or whose next time or retry is hours away.
func (b *Book) Rewind(ctx context.Context, thorough bool) (count int, err error) {
	ids, err := ReadFiled(ctx, b, func(r storage.Reader) ([]int64, error) {
		return r.JobsAhead(b.NowIn(r).Add(when.Correction), thorough), nil
	})
	if err != nil {
		return 0, err
	}
	for chunk := range slices.Chunk(ids, ledger.BatchSize) {
		var rewound int
		err := b.Update(ctx, func(l *ledger.Ledger) error {
			jobs := l.Jobs.Lock(chunk)
			l.ReadClock()
			horizon := l.Now.Add(when.Correction)
			rewound = 0
			for _, j := range jobs {
				if rewindTriggers(j, l.Now, horizon) {
					rewound++
				}
				rewindRuns(l, j, horizon)
				rewindRequests(l, j, horizon)
				l.KeepAlive()
			}
			return nil
		})
		if err != nil {
			return count, err
		}
		count += rewound
	}
	return count, nil
}

// rewindTriggers plans the job's triggers from now, and reports whether one got an earlier
// time. It also resets the job's times of past events that are after horizon, since only a
// clock that was ahead can have set those.
func rewindTriggers(j *ledger.Job, now, horizon time.Time) (moved bool) {
	if j.Broken != nil {
		return false
	}
	for _, past := range []*time.Time{&j.Latest, &j.BusySince, &j.FailedFor} {
		if past.After(horizon) {
			*past = now
		}
	}
	if j.Row.Updated.After(horizon) {
		j.Edit()
		j.Row.Created, j.Row.Updated = when.Earliest(j.Row.Created, now), now
	}
	for i := range j.Plans {
		moved = j.Plans[i].Rewind(&j.Cursors[i], now, when.Latest(now, j.Latest)) || moved
	}
	return moved
}

// rewindRuns makes due the runs that began to wait while the clock was ahead.
func rewindRuns(l *ledger.Ledger, j *ledger.Job, horizon time.Time) {
	if j.Queued+j.Running == 0 && !j.HadRequests() {
		return
	}
	for _, r := range l.Runs.Load(storage.OpenFilter{JobID: j.JobID, WaitingSince: horizon}) {
		r.SetPlanned(when.Earliest(r.Planned, l.Now))
		r.Due = when.Earliest(r.Due, l.Now)
		if !r.AttemptDue.Equal(storage.Parked) {
			l.SetDue(r, l.Now)
		}
		r.Touch()
	}
}

// rewindRequests makes due the requests that were for "now" while the clock was ahead.
func rewindRequests(l *ledger.Ledger, j *ledger.Job, horizon time.Time) {
	if !j.HadRequests() {
		return
	}
	queue := l.QueueOf(j)
	queue.Replan(&j.Spec)
	ahead := l.Tx.RequestsAhead(j.JobID, horizon)
	l.Lines.Remove(ahead)
	for _, r := range ahead {
		r.At, r.Added = l.Now, l.Now
		if !r.DueAt.Equal(storage.Parked) {
			r.DueAt = l.Now
		}
		l.Lines.Add(queue, r, r.DueAt)
	}
}
