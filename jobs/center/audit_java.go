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
	// resultGrace is how long a Java worker's result may take: it retries a failed
	// callback only after 30 s.
	resultGrace = 45 * time.Second
	// overtakes is the lead by which one attempt surely reached a worker before another.
	overtakes        = sendWithin + callTimeout
	readHistoryEvery = 15 * time.Second
)

// javaClues are signs that a Java worker no longer has an attempt. It cannot be
// asked about one, but it runs those of a job ID one at a time, in order.
type javaClues struct {
	absentSince time.Time // since when it has been found neither queued nor running
	certain     bool      // whether it was still absent when it could no longer be on its way
	ahead       int       // how many attempts may be before it in its queue
	movedAt     time.Time // when that number last changed
	historyRead time.Time
}

func (au *audit) askJavaWorker(ctx context.Context, w *worker, cases []*attemptCase) error {
	queues := map[int32][]*attemptCase{}
	for _, c := range cases {
		id := jobIDAt(w, c.Held)
		queues[id] = append(queues[id], c)
	}
	for id, queue := range queues {
		if err := au.checkQueue(ctx, w, id, queue); err != nil {
			return err
		}
	}
	now := au.scheduler.Now()
	absent := slices.DeleteFunc(slices.Clone(cases), func(c *attemptCase) bool {
		return !c.certain || now.Sub(c.absentSince) < resultGrace
	})
	if len(absent) == 0 || time.Since(au.lastTrouble()) < resultGrace { // a result that was refused comes again
		return nil
	}
	left, err := au.directory.withdrawalOf(ctx, w)
	for _, c := range absent {
		if left.mayStillRun(c.Started, now) || au.mayHaveMissedWithdrawal(w, c) {
			c.doubt = "it does not have the run, but an earlier process at its address may"
		} else {
			c.lost = "it restarted, or the run or its result never arrived"
		}
	}
	return err
}

// mayHaveMissedWithdrawal reports whether the worker could have begun to shut down
// with no record of it.
func (au *audit) mayHaveMissedWithdrawal(w *worker, c *attemptCase) bool {
	h := w.state()
	started := time.Now().Add(c.Started.Sub(au.scheduler.Now())) // on this machine's clock
	neverRegisters := h.heartbeat.IsZero()
	return au.began.After(started) || !au.lastTrouble().Before(started.Truncate(time.Second)) ||
		neverRegisters && h.closed.After(started)
}

// checkQueue notes which attempts of one job ID the worker no longer has.
func (au *audit) checkQueue(ctx context.Context, w *worker, jobID int32, queue []*attemptCase) error {
	queue = slices.DeleteFunc(queue, func(c *attemptCase) bool { return c.certain })
	if len(queue) == 0 {
		return nil
	}
	slices.SortFunc(queue, func(a, b *attemptCase) int { return a.Started.Compare(b.Started) })
	now := au.scheduler.Now()
	absentBefore := now
	if err := w.idle(ctx, jobID); asRefusal(err) != nil {
		if absentBefore, err = au.passedBefore(ctx, w, queue); err != nil {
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
		c.absentSince, c.certain = cmp.Or(c.absentSince, now), now.Sub(c.Started) >= overtakes
	}
	return nil
}

// passedBefore returns a time such that a busy worker is past all attempts of
// queue that were handed off until then.
func (au *audit) passedBefore(ctx context.Context, w *worker, queue []*attemptCase) (time.Time, error) {
	oldest, now := queue[0], au.scheduler.Now()
	if err := au.loadJob(ctx, oldest); err != nil {
		return time.Time{}, err
	}
	// With a timeout, one of those that may be at the head must end within it.
	ahead := sort.Search(len(queue), func(i int) bool { return queue[i].Started.Sub(oldest.Started) > overtakes })
	if ahead < oldest.ahead || oldest.movedAt.IsZero() {
		oldest.movedAt = now
	}
	oldest.ahead = ahead
	if timeout := oldest.timeout(); timeout > 0 && now.Sub(oldest.movedAt) > timeout+callTimeout {
		return oldest.Started, nil
	}
	if !oldest.mayQueue() || now.Sub(oldest.Started) < overtakes || now.Sub(oldest.historyRead) < readHistoryEvery {
		return time.Time{}, nil
	}
	oldest.historyRead = now
	latest, err := au.latestFinished(ctx, w, oldest.Job)
	return latest.Add(-overtakes), err
}

// latestFinished returns when the newest attempt of a job was handed off that w is
// known to have run to its end.
func (au *audit) latestFinished(ctx context.Context, w *worker, job string) (time.Time, error) {
	const depth = 20
	page, err := au.scheduler.Runs(ctx, jobs.RunQuery{Job: job, States: []jobs.State{jobs.Succeeded, jobs.Failed}, Limit: depth})
	for _, run := range page.Runs {
		if run.Cause == jobs.ByRequest || run.Shards == 0 && run.Worker != w.client.Address {
			continue
		}
		attempts, err := au.scheduler.Attempts(ctx, run.ID)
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
