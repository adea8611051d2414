package center

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	inquireEvery = 2 * time.Second
	lostPrefix   = "lost by worker "
)

// An inquiry finds out what has become of the attempts that one worker holds, so that
// one whose result will never come does not stay open for ever. It has a round every
// few seconds, and keeps what it has learned from one round to the next.
type inquiry struct {
	*Center
	busy  atomic.Bool // true during a round, which alone may use cases
	cases map[wire.AttemptKey]*attemptCase
}

// An attemptCase is what an inquiry knows about one attempt.
type attemptCase struct {
	remote.Held
	job        *jobs.JobInfo // nil until it is needed
	doubtSince time.Time     // when the rounds that have set doubt began
	early      *earlyResult  // nil unless the worker has sent one
	javaClues
	finding
}

// A finding is what one round has concluded about an attempt. The zero value means
// that the worker still has the attempt, as far as anyone can tell.
type finding struct {
	doubt string // why nobody can tell whether the attempt is running
	lost  string // why no result will come
	over  bool   // with lost: its handler is surely not running
	stuck bool   // its handler ignores a timeout or a kill
}

func (c *Center) handedOff(ctx context.Context, query remote.HandedOffQuery) ([]remote.Held, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return c.gateway.HandedOff(ctx, query)
}

// inquireAll returns the function to call every inquireEvery. It starts a round for
// each worker that has held an attempt for longer than sending one takes.
func (c *Center) inquireAll() func(context.Context) error {
	type holder struct{ app, address string }
	inquiries := map[holder]*inquiry{}
	return func(ctx context.Context) error {
		attempts, err := c.handedOff(ctx, remote.HandedOffQuery{Before: c.scheduler.Now().Add(-callTimeout)})
		if err == nil {
			attempts, err = c.leaveToOthers(ctx, attempts)
		}
		var early map[string]earlyResult
		if err == nil && len(attempts) > 0 {
			early, err = c.earlyResults(ctx)
		}
		if err != nil {
			c.noteTrouble()
			return err
		}
		byHolder := map[holder][]remote.Held{}
		for _, a := range attempts {
			byHolder[holder{a.App, a.Worker}] = append(byHolder[holder{a.App, a.Worker}], a)
		}
		maps.DeleteFunc(inquiries, func(h holder, _ *inquiry) bool { return byHolder[h] == nil })
		for h, held := range byHolder {
			if inquiries[h] == nil {
				inquiries[h] = &inquiry{Center: c}
			}
			inquiries[h].start(ctx, held, early)
		}
		return nil
	}
}

// start begins a round in the background, unless the last one is still under way.
func (q *inquiry) start(ctx context.Context, held []remote.Held, early map[string]earlyResult) {
	if q.busy.Swap(true) {
		return
	}
	q.calls.Go(func() {
		defer q.busy.Store(false)
		if err := q.round(ctx, q.update(held, early)); err != nil && ctx.Err() == nil {
			q.complaints.add("cannot check a worker's runs; retrying", held[0].Worker, "worker", held[0].Worker, "error", err)
		}
	})
}

func (q *inquiry) round(ctx context.Context, cases []*attemptCase) error {
	var killed, unreported []*attemptCase
	for _, c := range cases {
		if c.early != nil {
			killed = append(killed, c)
		} else {
			unreported = append(unreported, c)
		}
	}
	return errors.Join(q.endKilled(ctx, killed), q.askWorker(ctx, unreported))
}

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

// askWorker looks into attempts that have no result, in the way that their worker allows.
func (q *inquiry) askWorker(ctx context.Context, cases []*attemptCase) error {
	if len(cases) == 0 {
		return nil
	}
	w, err := q.directory.holder(ctx, cases[0].Attempt)
	switch {
	case errors.Is(err, errUnknownAddress):
		doubtAll(cases, err.Error())
		return q.record(ctx, cases, stopNotice{})
	case err != nil:
		return err
	case w.probe(ctx) && w.state().pulse.IsGo:
		err = q.askGoWorker(ctx, w, cases)
	case w.state().problem == nil:
		err = q.askJavaWorker(ctx, w, cases)
	case w.state().away():
		err = q.judgeAbsence(ctx, w, cases)
	default:
		return nil // the worker has only just stopped answering
	}
	var notice stopNotice
	if err == nil && slices.ContainsFunc(cases, (*attemptCase).inDoubt) {
		notice, err = q.directory.stopNoticeOf(ctx, w)
	}
	if err != nil {
		return err
	}
	return q.record(ctx, cases, notice)
}

// update makes held the inquiry's cases, and returns those that the last round had
// too. A new one is left for the next round, as it may just have been moved to this
// worker and still be on its way.
func (q *inquiry) update(held []remote.Held, early map[string]earlyResult) (seenBefore []*attemptCase) {
	previous := q.cases
	q.cases = make(map[wire.AttemptKey]*attemptCase, len(held))
	for _, a := range held {
		key := keyOf(a.Attempt)
		c := previous[key]
		if c != nil {
			seenBefore = append(seenBefore, c)
		} else {
			c = &attemptCase{}
		}
		c.Held = a
		c.finding = finding{}
		if result, ok := early[attemptRecordKey(a.Attempt)]; ok {
			c.early = &result
		}
		q.cases[key] = c
	}
	return seenBefore
}

func doubtAll(cases []*attemptCase, why string) {
	for _, c := range cases {
		c.doubt = why
	}
}

// askGoWorker asks a Go worker which of the attempts it does not have. The answer is
// exact, but only for the process that now listens at the address.
func (q *inquiry) askGoWorker(ctx context.Context, w *worker, cases []*attemptCase) error {
	for _, key := range w.state().pulse.Stuck {
		if c := q.cases[key]; c != nil {
			c.stuck = true
		}
	}
	var missing []*attemptCase
	for chunk := range slices.Chunk(cases, 10_000) {
		keys := make([]wire.AttemptKey, len(chunk))
		for i, c := range chunk {
			keys[i] = keyOf(c.Attempt)
		}
		limited, cancel := context.WithTimeout(ctx, callTimeout)
		keys, err := w.client.Missing(limited, keys)
		cancel()
		if err != nil {
			return err
		}
		for _, key := range keys {
			if c := q.cases[key]; c != nil {
				missing = append(missing, c)
			}
		}
	}
	return q.concludeOver(ctx, w, missing, "it restarted, or the run never arrived")
}

// judgeAbsence decides about the attempts of a worker that no longer answers. A Go
// worker is dead if its port is closed and its heartbeats have ended too. That proves
// nothing of a Java worker, which closes its port and then waits for its handlers
// without a word.
func (q *inquiry) judgeAbsence(ctx context.Context, w *worker, cases []*attemptCase) error {
	h, now := w.state(), q.scheduler.Now()
	why := "it stopped answering"
	if wire.Gone(h.problem) {
		why += " and its port is closed"
	}
	if !h.pulse.IsGo || !wire.Gone(h.problem) || now.Sub(h.heartbeat) < silentAfter {
		doubtAll(cases, why)
		return nil
	}
	return q.concludeOver(ctx, w, cases, why)
}

// concludeOver takes attempts that no process at w's address has now. They are over,
// unless an earlier process there is shutting down and may be finishing them, or the
// address is out of this center's sight.
func (q *inquiry) concludeOver(ctx context.Context, w *worker, cases []*attemptCase, why string) error {
	if len(cases) == 0 {
		return nil
	}
	notice, err := q.directory.stopNoticeOf(ctx, w)
	for _, c := range cases {
		switch {
		case notice.mayStillRun(c.Started, q.scheduler.Now()):
			c.doubt = "it is shutting down"
		case w.state().problem != nil && q.outOfSight(c.Held):
			c.doubt = "it is on the loopback of another machine, whose center has gone"
		default:
			c.lost, c.over = why, true
		}
	}
	return err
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
