package ledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
)

// Rewind plans again the jobs that were dealt with while the clock was far ahead,
// and returns how many those were. It looks at the jobs whose records are from the
// future or, if thorough, at all that wait for long.
func (b *Book) Rewind(ctx context.Context, thorough bool) (count int, err error) {
	ids, err := Read(ctx, b, func(r storage.Reader) ([]int64, error) {
		return r.JobsAhead(b.NowIn(r).Add(trigger.Correction), thorough), nil
	})
	if err != nil {
		return 0, err
	}
	for chunk := range slices.Chunk(ids, BatchSize) {
		var rewound int
		_, err := b.Update(ctx, func(l *Ledger) error {
			entries := l.lock(chunk)
			l.readClock()
			rewound = 0
			for _, j := range entries {
				if l.rewindTriggers(j) {
					rewound++
				}
				l.rewindRuns(j)
				l.rewindRequests(j)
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

func (l *Ledger) rewindTriggers(j *entry) (moved bool) {
	if j.broken != nil {
		return false
	}
	horizon := l.Now.Add(trigger.Correction)
	if j.Latest.After(horizon) {
		j.Latest = l.Now
	}
	if j.BusySince.After(horizon) {
		j.BusySince = l.Now
	}
	if j.row.Updated.After(horizon) {
		j.edit()
		j.row.Created, j.row.Updated = when.Earliest(j.row.Created, l.Now), l.Now
	}
	for i := range j.plans {
		moved = j.plans[i].Rewind(&j.cursors[i], l.Now, when.Latest(l.Now, j.Latest)) || moved
	}
	l.keepAlive()
	return moved
}

// rewindRuns makes due the runs that began to wait while the clock was ahead.
func (l *Ledger) rewindRuns(j *entry) {
	horizon := l.Now.Add(trigger.Correction)
	if j.Queued > 0 {
		for _, r := range l.load(storage.OpenFilter{JobID: j.JobID, State: string(Queued)}) {
			if r.Ready.After(horizon) {
				r.Planned, r.Ready, r.DueAt, r.changed = when.Earliest(r.Planned, l.Now), l.Now, l.Now, true
				j.QueuedAt = when.Earliest(j.QueuedAt, l.Now)
			}
		}
	}
	if j.RetryAt.After(horizon) {
		for _, r := range l.load(storage.OpenFilter{JobID: j.JobID, State: string(Retrying)}) {
			if when.Latest(r.Started, r.AttemptAt).After(horizon) {
				r.Planned = when.Earliest(r.Planned, l.Now)
				l.retryAt(r, l.Now, r.Message)
			}
		}
	}
}

// rewindRequests makes due the requests that were for "now" while the clock was ahead.
func (l *Ledger) rewindRequests(j *entry) {
	if j.Requests == 0 {
		return
	}
	ahead := l.Tx.RemoveAhead(j.JobID, l.Now.Add(trigger.Correction))
	j.Requests -= len(ahead)
	l.findHead(j)
	slices.SortFunc(ahead, func(a, b *storage.Request) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, r := range ahead {
		r.Planned, r.Added = l.Now, l.Now
	}
	j.arriving = ahead
}
