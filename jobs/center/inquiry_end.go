package center

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
)

// This file is the second half of an inquiry's round: it decides which attempts have
// been waited for long enough, and stores that.

// endKilled ends the attempts that have an earlyResult, once the process that killed
// them must have ended. Until then, their runs say what they wait for.
func (q *inquiry) endKilled(ctx context.Context, cases []*attemptCase) error {
	var results []remote.Result
	var remarks []remote.Remark
	for _, c := range cases {
		if err := q.loadJob(ctx, c); err != nil {
			return err
		}
		note := fmt.Sprintf("waiting for worker %s to end: it is shutting down, and the handler may still be running", c.Worker)
		remark := remote.Remark{Attempt: c.Attempt, Note: note}
		switch {
		case q.scheduler.Now().Sub(c.early.At) >= javaStopTime || c.canceledByHand():
			results = append(results, c.interrupted(c.early.Message))
		case c.Differs(remark):
			remarks = append(remarks, remark)
		}
	}
	return q.store(ctx, results, remarks)
}

// record stores the round's findings. An attempt in doubt stays open for a time,
// because ending it would let a retry or the next run start beside its handler.
func (q *inquiry) record(ctx context.Context, cases []*attemptCase, notice stopNotice) error {
	var results []remote.Result
	var remarks []remote.Remark
	for _, c := range cases {
		if !c.inDoubt() {
			c.doubtSince = time.Time{}
		} else if over, err := q.waitIsOver(ctx, c, notice); err != nil {
			return err
		} else if over {
			c.lost = c.doubt + ", and no result came in time"
		}
		remark := remote.Remark{Attempt: c.Attempt, Stuck: c.stuck}
		if c.inDoubt() {
			remark.Note = fmt.Sprintf("waiting for a result from worker %s: %s", c.Worker, c.doubt)
		}
		switch {
		case c.lost != "":
			results = append(results, c.interrupted(fmt.Sprintf(lostPrefix+"%s: %s", c.Worker, c.lost)))
		case c.Differs(remark):
			remarks = append(remarks, remark)
			q.logRemark(c, remark)
		}
	}
	return q.store(ctx, results, remarks)
}

func (q *inquiry) store(ctx context.Context, results []remote.Result, remarks []remote.Remark) error {
	q.fetchLogEnds(ctx, results, time.Now().Add(fetchLogsWithin)) // a worker that has restarted may still have the files
	_, err := q.gateway.Complete(ctx, results...)
	return errors.Join(err, q.gateway.Remark(ctx, remarks...))
}

func (q *inquiry) logRemark(c *attemptCase, remark remote.Remark) {
	if remark.Stuck {
		q.complaints.add("a run is stuck: its handler ignores the end of its context", c.Job, "job", c.Job, "run", c.RunID, "worker", c.Worker)
	} else if remark.Note != "" {
		q.complaints.add("a run waits for its result", c.Job, "job", c.Job, "run", c.RunID, "worker", c.Worker, "problem", c.doubt)
	}
}

// waitIsOver reports whether an attempt in doubt has been given enough time.
func (q *inquiry) waitIsOver(ctx context.Context, c *attemptCase, notice stopNotice) (bool, error) {
	now := q.scheduler.Now()
	if c.doubtSince.IsZero() {
		c.doubtSince = now
	}
	if err := q.loadJob(ctx, c); err != nil {
		return false, err
	}
	switch timeout := c.timeout(); {
	case c.canceledByHand():
		return true, nil
	case !notice.Go && notice.mayStillRun(c.Started, now) && now.Sub(notice.At) < javaStopTime:
		return false, nil // a stopping Java worker can lose a result, and leave the handler running
	case timeout == 0:
		return now.Sub(c.doubtSince) >= q.resultWait, nil
	case c.mayQueue():
		return now.Sub(c.doubtSince) >= timeout, nil // it may have left the worker's queue only when the doubt began
	default:
		return now.Sub(c.Started) >= timeout+callTimeout, nil
	}
}

func (q *inquiry) loadJob(ctx context.Context, c *attemptCase) error {
	if c.job != nil {
		return nil
	}
	job, err := q.scheduler.Get(ctx, c.Job)
	if err != nil && !errors.Is(err, jobs.ErrNotFound) {
		return err
	}
	c.job = &job
	return nil
}

func (c *attemptCase) inDoubt() bool { return c.doubt != "" }

// canceledByHand reports whether somebody has canceled the run, and so has decided not
// to wait for its handler. A run that a newer one replaces is canceled by nobody.
func (c *attemptCase) canceledByHand() bool {
	return c.Canceling && c.job.Overlap != jobs.ReplaceOverlap
}

// interrupted is the result with which the center itself ends the attempt.
func (c *attemptCase) interrupted(message string) remote.Result {
	return remote.Result{AttemptID: c.ID, Sent: c.Started, Worker: c.Worker, State: jobs.Interrupted, InDoubt: !c.over, Message: message}
}

// timeout is the one that the attempt was sent with. It is 0 if the job has changed
// since, as the old timeout is then not known.
func (c *attemptCase) timeout() time.Duration {
	if c.job.Updated.After(c.Started) {
		return 0
	}
	return time.Duration(c.job.Timeout)
}

// mayQueue reports whether the attempt may have had to wait at the worker, behind
// another with the same job ID.
func (c *attemptCase) mayQueue() bool {
	return c.Shards > 1 || c.job.Overlap == jobs.AllowOverlap && c.Lane == 0
}
