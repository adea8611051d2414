package center

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	auditEvery = 2 * time.Second
	killEvery  = 3 * time.Second

	// A Java worker tells only whether a job is idle, and then the result may still
	// be on its way: a failed callback is retried after 30 s.
	idleGrace          = 45 * time.Second
	idleGraceRestarted = 4 * time.Second
)

func (c *Center) handedOff(ctx context.Context, query remote.HandedOffQuery) ([]jobs.Attempt, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return c.gateway.HandedOff(ctx, query)
}

// auditAll starts an audit of each worker that has held an attempt for a while.
func (c *Center) auditAll(ctx context.Context) error {
	attempts, err := c.handedOff(ctx, remote.HandedOffQuery{Before: c.scheduler.Now().Add(-callTimeout)})
	if err != nil {
		c.troubled.Store(time.Now().Unix())
		return err
	}
	byWorker := map[[2]string][]jobs.Attempt{}
	for _, a := range attempts {
		key := [2]string{a.App, a.Worker}
		byWorker[key] = append(byWorker[key], a)
	}
	for _, held := range byWorker {
		w, holderErr := c.directory.holder(ctx, held[0])
		switch {
		case errors.Is(holderErr, errUntrusted):
			c.settleLost(ctx, held, holderErr.Error(), inDoubt)
		case holderErr != nil:
			err = holderErr
		case !w.auditing.Swap(true):
			c.calls.Go(func() {
				defer w.auditing.Store(false)
				c.audit(ctx, w, held)
			})
		}
	}
	return err
}

func (c *Center) audit(ctx context.Context, w *worker, held []jobs.Attempt) {
	const why = "it restarted, or the run never arrived"
	answers := w.probe(ctx)
	h := w.state()
	gone := c.scheduler.Now().Add(-time.Since(h.gone))
	diedWithWorker := func(a jobs.Attempt) bool { return !gone.Before(a.Started) }
	switch {
	case h.dead():
		c.settleLost(ctx, held, fmt.Sprintf("it stopped answering (%v)", h.problem), diedWithWorker)
	case !answers:
	case h.extended:
		c.settleLost(ctx, w.disowned(ctx, w.suspects(held)), why, certain)
	case time.Since(time.Unix(c.troubled.Load(), 0)) > idleGrace: // else a refused result may yet come again
		c.settleLost(ctx, w.longIdle(ctx, w.suspects(held), c.scheduler.Now()), why, diedWithWorker)
	}
}

func certain(jobs.Attempt) bool { return true }
func inDoubt(jobs.Attempt) bool { return false }

// settleLost lets only the attempts that are surely over start again for free.
func (c *Center) settleLost(ctx context.Context, lost []jobs.Attempt, why string, surelyOver func(jobs.Attempt) bool) {
	results := make([]remote.Result, len(lost))
	for i, a := range lost {
		message := fmt.Sprintf("lost by worker %s: %s", a.Worker, why)
		results[i] = remote.Result{AttemptID: a.ID, Worker: a.Worker, State: jobs.Interrupted, InDoubt: !surelyOver(a), Message: message}
	}
	if _, err := c.gateway.Complete(ctx, results...); err != nil && ctx.Err() == nil {
		c.logger.Warn("cannot store lost runs; retrying", "error", err)
	}
}

// suspects returns the attempts that the last audit saw too: any other may just
// have been moved here. It leaves an entry for each of held in idleSince, which is
// zero until the job is found idle.
func (w *worker) suspects(held []jobs.Attempt) []jobs.Attempt {
	previous := w.idleSince
	w.idleSince = make(map[int64]time.Time, len(held))
	var suspects []jobs.Attempt
	for _, a := range held {
		since, seen := previous[a.ID]
		if w.idleSince[a.ID] = since; seen {
			suspects = append(suspects, a)
		}
	}
	return suspects
}

func keyOf(a jobs.Attempt) wire.RunKey { return wire.RunKey{RunID: a.ID, Time: a.Started.UnixMilli()} }

// disowned asks a Go worker, which knows exactly.
func (w *worker) disowned(ctx context.Context, suspects []jobs.Attempt) (lost []jobs.Attempt) {
	for chunk := range slices.Chunk(suspects, 10_000) {
		byKey, keys := map[wire.RunKey]jobs.Attempt{}, make([]wire.RunKey, len(chunk))
		for i, a := range chunk {
			keys[i], byKey[keyOf(a)] = keyOf(a), a
		}
		limited, cancel := context.WithTimeout(ctx, callTimeout)
		missing, err := w.client.Missing(limited, keys)
		if cancel(); err != nil {
			break // the next audit asks again
		}
		for _, key := range missing {
			if a, asked := byKey[key]; asked {
				lost = append(lost, a)
			}
		}
	}
	return lost
}

// longIdle returns the attempts whose job was found idle a grace ago. now is the
// time on the scheduler's clock.
func (w *worker) longIdle(ctx context.Context, suspects []jobs.Attempt, now time.Time) (lost []jobs.Attempt) {
	restarted := now.Add(-time.Since(w.state().restarted))
	idle := map[int32]bool{}
	for _, a := range suspects {
		grace := idleGrace
		if !restarted.Before(a.Started) {
			grace = idleGraceRestarted
		}
		if since := w.idleSince[a.ID]; !since.IsZero() {
			if time.Since(since) >= grace {
				lost = append(lost, a)
			}
			continue
		}
		if _, asked := idle[a.JobID]; !asked {
			err := w.idle(ctx, a.JobID)
			if idle[a.JobID] = err == nil; err != nil && asRefusal(err) == nil {
				break
			}
		}
		if idle[a.JobID] {
			w.idleSince[a.ID] = time.Now()
		}
	}
	return lost
}

// killAll tells workers to stop the attempts that were canceled, until they have.
func (c *Center) killAll(ctx context.Context) error {
	attempts, err := c.handedOff(ctx, remote.HandedOffQuery{Canceling: true})
	for _, a := range attempts {
		w, holderErr := c.directory.holder(ctx, a)
		if holderErr != nil || w.down.Load() {
			continue // the audit settles it
		}
		// A Java worker kills by job, so another center's late kill could hit the next run.
		turn := records.Record{Key: strconv.FormatInt(a.ID, 10), Expires: c.scheduler.Now().Add(killEvery)}
		if _, err := records.In(c.scheduler, killRecords).Put(ctx, turn); errors.Is(err, jobs.ErrConflict) {
			continue
		} else if err != nil {
			return err
		}
		c.calls.Go(func() {
			limited, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			if err := w.client.Kill(limited, wire.JobRequest{JobID: a.JobID, RunID: a.ID}); err != nil && ctx.Err() == nil {
				w.logger.Warn("cannot kill a run; retrying", "run", a.RunID, "error", err)
			}
		})
	}
	return err
}
