package center

import (
	"context"
	"errors"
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
	return q.concludeOver(ctx, w, missing, "it restarted, the run never arrived, or a restore of the database has lost its result")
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
