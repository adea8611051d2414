package center

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
)

const (
	// resultGrace is how long a Java worker may take to deliver the result of an attempt
	// that has ended: it repeats a failed callback only after 30 s.
	resultGrace = 45 * time.Second
	// arrivesWithin is how soon after its hand-off an attempt reaches its worker, if it
	// ever does. So attempts that were handed off further apart arrive in order.
	arrivesWithin    = sendWithin + callTimeout
	readHistoryEvery = 15 * time.Second
)

// javaClues are signs that a Java worker no longer has an attempt. Such a worker
// cannot be asked about one attempt, only whether a job ID is idle. But it runs the
// attempts of a job ID one at a time and in order, which tells more.
type javaClues struct {
	absentSince time.Time // since when the attempt has seemed neither queued nor running
	certain     bool      // it was still absent after arrivesWithin, so it is not just late
	ahead       int       // of the oldest attempt in a queue: how many may be at the head, itself included
	movedAt     time.Time // when ahead last fell, which shows that the queue moves
	historyRead time.Time // when latestFinished was last called for it
}

func (q *inquiry) askJavaWorker(ctx context.Context, w *worker, cases []*attemptCase) error {
	queues := map[int32][]*attemptCase{}
	for _, c := range cases {
		id := jobIDAt(w, c.Held)
		queues[id] = append(queues[id], c)
	}
	for id, queue := range queues {
		if err := q.checkQueue(ctx, w, id, queue); err != nil {
			return err
		}
	}
	now := q.scheduler.Now()
	absent := slices.DeleteFunc(slices.Clone(cases), func(c *attemptCase) bool {
		return !c.certain || now.Sub(c.absentSince) < resultGrace
	})
	// If the store has just failed, this center may have refused the result, which will come again.
	if len(absent) == 0 || time.Since(q.lastTrouble()) < resultGrace {
		return nil
	}
	notice, err := q.directory.stopNoticeOf(ctx, w)
	for _, c := range absent {
		if notice.mayStillRun(c.Started, now) || q.mayHaveMissedStop(w, c) {
			c.doubt = "it does not have the run, but an earlier process at its address may"
		} else {
			c.lost = "it restarted, or the run or its result never arrived"
		}
	}
	return err
}

// mayHaveMissedStop reports whether the worker could have begun to shut down since the
// hand-off and left no stopNotice: because this center was not running, because the
// store was failing, or because the worker never calls a center to register.
func (q *inquiry) mayHaveMissedStop(w *worker, c *attemptCase) bool {
	h := w.state()
	started := time.Now().Add(c.Started.Sub(q.scheduler.Now())) // on this machine's clock
	neverRegisters := h.heartbeat.IsZero()
	return q.began.After(started) || !q.lastTrouble().Before(started.Truncate(time.Second)) ||
		neverRegisters && h.closed.After(started)
}

// checkQueue notes which attempts of one job ID the worker no longer has.
func (q *inquiry) checkQueue(ctx context.Context, w *worker, jobID int32, queue []*attemptCase) error {
	queue = slices.DeleteFunc(queue, func(c *attemptCase) bool { return c.certain })
	if len(queue) == 0 {
		return nil
	}
	slices.SortFunc(queue, func(a, b *attemptCase) int { return a.Started.Compare(b.Started) })
	now := q.scheduler.Now()
	absentBefore := now
	if err := w.idle(ctx, jobID); asRefusal(err) != nil {
		if absentBefore, err = q.passedBefore(ctx, w, queue); err != nil {
			return err
		}
	} else if err != nil {
		return err
	}
	for _, c := range queue {
		if c.Started.After(absentBefore) {
			c.absentSince = time.Time{}
			continue
		}
		c.absentSince, c.certain = cmp.Or(c.absentSince, now), now.Sub(c.Started) >= arrivesWithin
	}
	return nil
}

// passedBefore is for a job ID that is busy on w. It returns a time such that w is
// done with every attempt of queue that was handed off until then, or the zero time if
// nothing shows that.
func (q *inquiry) passedBefore(ctx context.Context, w *worker, queue []*attemptCase) (time.Time, error) {
	oldest, now := queue[0], q.scheduler.Now()
	if err := q.loadJob(ctx, oldest); err != nil {
		return time.Time{}, err
	}
	// The attempt at the head of the worker's queue is the oldest, or one that was
	// handed off so soon after it that it may have arrived first. If none of those has
	// ended for a whole timeout, the worker is busy with later ones.
	ahead := sort.Search(len(queue), func(i int) bool { return queue[i].Started.Sub(oldest.Started) > arrivesWithin })
	if ahead < oldest.ahead || oldest.movedAt.IsZero() {
		oldest.movedAt = now
	}
	oldest.ahead = ahead
	if timeout := oldest.timeout(); timeout > 0 && now.Sub(oldest.movedAt) > timeout+callTimeout {
		return oldest.Started, nil
	}
	// Otherwise, a later attempt that has finished there shows that the worker is past
	// the earlier ones.
	if !oldest.mayQueue() || now.Sub(oldest.Started) < arrivesWithin || now.Sub(oldest.historyRead) < readHistoryEvery {
		return time.Time{}, nil
	}
	oldest.historyRead = now
	latest, err := q.latestFinished(ctx, w, oldest.Job)
	return latest.Add(-arrivesWithin), err
}

// latestFinished finds the newest attempt of a job for which w has reported a result,
// and returns the time of its hand-off.
func (q *inquiry) latestFinished(ctx context.Context, w *worker, job string) (time.Time, error) {
	const depth = 20
	page, err := q.scheduler.Runs(ctx, jobs.RunQuery{Job: job, States: []jobs.State{jobs.Succeeded, jobs.Failed}, Limit: depth})
	for _, run := range page.Runs {
		// A request, and so perhaps a rerun, has a thread of its own and can overtake the others.
		mayOvertake := run.Cause == jobs.ByRequest || run.Cause == jobs.ByRerun
		if mayOvertake || run.Shards == 0 && run.Worker != w.client.Address {
			continue
		}
		attempts, err := q.scheduler.Attempts(ctx, run.ID)
		if err != nil {
			return time.Time{}, err
		}
		for _, a := range slices.Backward(attempts) {
			if a.Worker == w.client.Address && reportedByWorker(a) {
				return a.Started, nil
			}
		}
	}
	return time.Time{}, err
}

// reportedByWorker is false for an attempt that the center itself ended.
func reportedByWorker(a jobs.Attempt) bool {
	return a.State == jobs.Succeeded ||
		a.State == jobs.Failed && !strings.HasPrefix(a.Message, lostPrefix) && !strings.HasPrefix(a.Message, unacceptedPrefix)
}
