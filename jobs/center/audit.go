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
	auditEvery = 2 * time.Second
	lostPrefix = "lost by worker "
)

// An audit finds out what has become of the attempts that one worker holds. It is
// repeated, and remembers them from one round to the next.
type audit struct {
	*Center
	busy  atomic.Bool // guards cases
	cases map[wire.RunKey]*attemptCase
}

// An attemptCase is an attempt under audit.
type attemptCase struct {
	remote.Held
	job        *jobs.JobInfo // nil until it is needed
	doubtSince time.Time     // since when its worker has not accounted for it
	javaClues

	// This round's finding. With none, the worker has the attempt, for all one knows.
	doubt string // why it may or may not be running
	lost  string // why no result will come
	over  bool   // and its handler is surely not running
	stuck bool
}

func (c *Center) handedOff(ctx context.Context, query remote.HandedOffQuery) ([]remote.Held, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return c.gateway.HandedOff(ctx, query)
}

// auditAll returns a step that starts a round for each worker that has held an
// attempt for a while.
func (c *Center) auditAll() func(context.Context) error {
	type holder struct{ app, address string }
	audits := map[holder]*audit{}
	return func(ctx context.Context) error {
		attempts, err := c.handedOff(ctx, remote.HandedOffQuery{Before: c.scheduler.Now().Add(-callTimeout)})
		if err == nil {
			attempts, err = c.leaveToOthers(ctx, attempts)
		}
		if err != nil {
			c.noteTrouble()
			return err
		}
		byHolder := map[holder][]remote.Held{}
		for _, a := range attempts {
			byHolder[holder{a.App, a.Worker}] = append(byHolder[holder{a.App, a.Worker}], a)
		}
		maps.DeleteFunc(audits, func(h holder, _ *audit) bool { return byHolder[h] == nil })
		for h, held := range byHolder {
			if audits[h] == nil {
				audits[h] = &audit{Center: c}
			}
			audits[h].start(ctx, held)
		}
		return nil
	}
}

func (au *audit) start(ctx context.Context, held []remote.Held) {
	if au.busy.Swap(true) {
		return
	}
	au.calls.Go(func() {
		defer au.busy.Store(false)
		if err := au.round(ctx, held); err != nil && ctx.Err() == nil {
			au.complaints.add("cannot check a worker's runs; retrying", held[0].Worker, "worker", held[0].Worker, "error", err)
		}
	})
}

func (au *audit) round(ctx context.Context, held []remote.Held) error {
	cases := au.update(held)
	if len(cases) == 0 {
		return nil
	}
	w, err := au.directory.holder(ctx, held[0].Attempt)
	switch {
	case errors.Is(err, errUntrusted):
		doubtAll(cases, err.Error())
		err = nil
	case err != nil:
		return err
	case w.probe(ctx) && w.state().pulse.Exact:
		err = au.askGoWorker(ctx, w, cases)
	case w.state().problem == nil:
		err = au.askJavaWorker(ctx, w, cases)
	case w.state().away():
		err = au.judgeAbsence(ctx, w, cases)
	default:
		return nil // too early to tell
	}
	if err != nil {
		return err
	}
	return au.record(ctx, cases)
}

// update returns the attempts that the last round saw too: any other may just
// have been moved to this worker.
func (au *audit) update(held []remote.Held) (seenBefore []*attemptCase) {
	previous := au.cases
	au.cases = make(map[wire.RunKey]*attemptCase, len(held))
	for _, a := range held {
		key := keyOf(a.Attempt)
		c := previous[key]
		if c != nil {
			seenBefore = append(seenBefore, c)
		} else {
			c = &attemptCase{}
		}
		c.Held, c.doubt, c.lost, c.over, c.stuck = a, "", "", false, false
		au.cases[key] = c
	}
	return seenBefore
}

func doubtAll(cases []*attemptCase, why string) {
	for _, c := range cases {
		c.doubt = why
	}
}

// askGoWorker gets an exact answer, but only about the process that has the port.
func (au *audit) askGoWorker(ctx context.Context, w *worker, cases []*attemptCase) error {
	for _, key := range w.state().pulse.Stuck {
		if c := au.cases[key]; c != nil {
			c.stuck = true
		}
	}
	var missing []*attemptCase
	for chunk := range slices.Chunk(cases, 10_000) {
		keys := make([]wire.RunKey, len(chunk))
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
			if c := au.cases[key]; c != nil {
				missing = append(missing, c)
			}
		}
	}
	return au.concludeOver(ctx, w, missing, "it restarted, or the run never arrived")
}

// judgeAbsence takes only a Go worker for dead, and only if its port is closed
// and it has stopped calling. A Java worker closes its port and then waits, in
// silence, for its handlers.
func (au *audit) judgeAbsence(ctx context.Context, w *worker, cases []*attemptCase) error {
	h, now := w.state(), au.scheduler.Now()
	why := "it stopped answering"
	if wire.Gone(h.problem) {
		why += " and its port is closed"
	}
	if !h.pulse.Exact || !wire.Gone(h.problem) || now.Sub(h.heartbeat) < silentAfter {
		doubtAll(cases, why)
		return nil
	}
	return au.concludeOver(ctx, w, cases, why)
}

// concludeOver finds attempts over that are not with the process at w's address,
// unless an earlier one there has withdrawn and may be finishing them.
func (au *audit) concludeOver(ctx context.Context, w *worker, cases []*attemptCase, why string) error {
	if len(cases) == 0 {
		return nil
	}
	left, err := au.directory.withdrawalOf(ctx, w)
	for _, c := range cases {
		switch {
		case left.mayStillRun(c.Started, au.scheduler.Now()):
			c.doubt = "it is shutting down"
		case w.state().problem != nil && au.outOfSight(c.Held):
			c.doubt = "it is on the loopback of another machine, whose center has gone"
		default:
			c.lost, c.over = why, true
		}
	}
	return err
}

// record stores the round's findings. An attempt in doubt stays open for a time,
// because ending it would let a retry or the next run start beside it.
func (au *audit) record(ctx context.Context, cases []*attemptCase) error {
	var results []remote.Result
	var remarks []remote.Remark
	for _, c := range cases {
		if c.doubt == "" {
			c.doubtSince = time.Time{}
		} else if over, err := au.waitIsOver(ctx, c); err != nil {
			return err
		} else if over {
			c.lost = c.doubt + ", and no result came in time"
		}
		remark := remote.Remark{Attempt: c.Attempt, Stuck: c.stuck}
		if c.doubt != "" {
			remark.Note = fmt.Sprintf("waiting for a result from worker %s: %s", c.Worker, c.doubt)
		}
		switch {
		case c.lost != "":
			results = append(results, remote.Result{
				AttemptID: c.ID, Sent: c.Started, Worker: c.Worker, State: jobs.Interrupted, InDoubt: !c.over,
				Message: fmt.Sprintf(lostPrefix+"%s: %s", c.Worker, c.lost),
			})
		case c.Differs(remark):
			remarks = append(remarks, remark)
			au.logRemark(c, remark)
		}
	}
	_, err := au.gateway.Complete(ctx, results...)
	return errors.Join(err, au.gateway.Remark(ctx, remarks...))
}

func (au *audit) logRemark(c *attemptCase, remark remote.Remark) {
	if remark.Stuck {
		au.complaints.add("a run is stuck: its handler ignores the end of its context", c.Job, "job", c.Job, "run", c.RunID, "worker", c.Worker)
	} else if remark.Note != "" {
		au.complaints.add("a run waits for its result", c.Job, "job", c.Job, "run", c.RunID, "worker", c.Worker, "problem", c.doubt)
	}
}

// waitIsOver reports whether an attempt in doubt has been given enough time.
func (au *audit) waitIsOver(ctx context.Context, c *attemptCase) (bool, error) {
	now := au.scheduler.Now()
	if c.doubtSince.IsZero() {
		c.doubtSince = now
	}
	if err := au.loadJob(ctx, c); err != nil {
		return false, err
	}
	switch timeout := c.timeout(); {
	case c.Canceling && c.job.Overlap != jobs.ReplaceOverlap:
		return true, nil // a person has decided
	case timeout == 0:
		return now.Sub(c.doubtSince) >= au.resultWait, nil
	case c.mayQueue():
		return now.Sub(c.doubtSince) >= timeout, nil // it may only just have begun
	default:
		return now.Sub(c.Started) >= timeout+callTimeout, nil
	}
}

func (au *audit) loadJob(ctx context.Context, c *attemptCase) error {
	if c.job != nil {
		return nil
	}
	job, err := au.scheduler.Get(ctx, c.Job)
	if err != nil && !errors.Is(err, jobs.ErrNotFound) {
		return err
	}
	c.job = &job
	return nil
}

// timeout is the one that the attempt was sent with, or 0 if that is not known.
func (c *attemptCase) timeout() time.Duration {
	if c.job.Updated.After(c.Started) {
		return 0
	}
	return time.Duration(c.job.Timeout)
}

// mayQueue reports whether the worker may have made the attempt wait for another.
func (c *attemptCase) mayQueue() bool {
	return c.Shards > 1 || c.job.Overlap == jobs.AllowOverlap && c.Lane == 0
}
