package center

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	// maxOffers bounds the workers that one attempt is offered to.
	maxOffers = 10
	// sendWithin is how long after its hand-off an attempt may still be sent. An inquiry
	// relies on it: an attempt that has not arrived by then never will.
	sendWithin = 20 * time.Second

	unacceptedPrefix = "no worker accepted the run: "
)

// A delivery sends an attempt to a worker. If that worker surely did not accept it,
// the delivery tries the next one. It goes on through callbacks, and has no goroutine
// while the attempt waits in a worker's outbox, which makes a burst of runs cheap.
type delivery struct {
	*Center
	ctx      context.Context // never ends, because a call that is broken off leaves it unknown whether the worker accepted
	dispatch *remote.Dispatch
	attempt  remote.Held
	done     func()

	tried    []*worker
	reasons  []string
	someAway bool // one of tried was unreachable or stopping, and did not just refuse this attempt
}

// deliver starts a delivery, which calls done at its end.
func (c *Center) deliver(ctx context.Context, d *remote.Dispatch, a remote.Held, w *worker, done func()) {
	v := &delivery{Center: c, ctx: context.WithoutCancel(ctx), dispatch: d, attempt: a, done: done}
	v.offer(w)
}

const heldUp = "the center was held up before it could send the run"

func (v *delivery) offer(w *worker) {
	a := v.attempt
	if v.scheduler.Now().Sub(a.Started) >= sendWithin {
		v.end(unsent(heldUp))
		return
	}
	request := runRequest(v.dispatch, a, w)
	if a.Shards > 1 && (a.Number > 1 || len(v.tried) > 0) {
		request.Block = wire.BlockSerial // the worker may have another shard of this run, which must not discard or kill this one
	}
	w.send(request, func(err error) {
		if asRefusal(err) != nil || errors.Is(err, wire.ErrNotSent) {
			go v.moveOn(w, err)
		} else {
			v.done() // it was accepted, or may have been: its result or an inquiry will tell
		}
	})
}

// moveOn is called when err shows that w does not have the attempt. It offers the
// attempt to another worker, or ends it.
func (v *delivery) moveOn(w *worker, err error) {
	refusal := asRefusal(err)
	if refusal != nil && refusal.Busy() {
		v.end(remote.Result{State: jobs.Skipped, Message: "discarded: the job was still running on " + w.client.Address})
		return
	}
	v.someAway = v.someAway || refusal == nil || refusal.Stopping()
	v.tried = append(v.tried, w)
	v.reasons = append(v.reasons, fmt.Sprintf("%s: %v", w.client.Address, err))
	message := unacceptedPrefix + strings.Join(v.reasons, "; ")
	switch w = v.next(v.ctx, v.dispatch, v.attempt, v.tried); {
	case w == nil && v.someAway:
		v.end(unsent(message)) // the next attempt waits for a worker to be back
	case w == nil:
		v.end(remote.Result{State: jobs.Failed, Message: message})
	case v.directory.remember(w) != nil || v.gateway.Reassign(v.ctx, v.attempt.Attempt, w.client.Address) != nil:
		v.end(unsent(heldUp))
	default:
		v.offer(w)
	}
}

func (v *delivery) end(result remote.Result) {
	v.settle(v.ctx, v.attempt, result)
	v.done()
}

// unsent is the result of an attempt that no worker has accepted. Another attempt
// follows it, and the job's attempts are not used up.
func unsent(message string) remote.Result {
	return remote.Result{State: jobs.Interrupted, Unstarted: true, Message: message}
}

// next returns the worker to try after those that refused, or nil.
func (c *Center) next(ctx context.Context, d *remote.Dispatch, a remote.Held, tried []*worker) *worker {
	workers := c.live(d.Run.App, tried)
	if d.IsRequest && a.Lane == 0 {
		workers = slices.DeleteFunc(slices.Clone(workers), func(w *worker) bool { return !w.takesBatches() })
	}
	if len(workers) == 0 || len(tried) >= maxOffers {
		return nil
	}
	routing := d.Job.Routing
	if !slices.Contains(orderedRoutings, routing) {
		routing = jobs.RouteRandom // a second choice must not count as the job's next turn
	}
	return c.router.pick(ctx, routing, d.JobID, workers)
}

// orderedRoutings rank the workers, and so also say which to try when the first
// refuses.
var orderedRoutings = []jobs.Routing{jobs.RouteFirst, jobs.RouteLast, jobs.RouteConsistentHash, jobs.RouteFailover, jobs.RouteBusyover}

func (c *Center) settle(ctx context.Context, a remote.Held, result remote.Result) {
	result.AttemptID, result.Sent = a.ID, a.Started
	if _, err := c.gateway.Complete(ctx, result); err != nil {
		c.complaints.add("cannot store that a run was not accepted; it will count as lost", a.App, "run", a.RunID, "error", err)
	}
}

func keyOf(a jobs.Attempt) wire.AttemptKey {
	return wire.AttemptKey{AttemptID: a.ID, Time: a.Started.UnixMilli()}
}

// jobIDAt returns the job ID under which w knows an attempt. A Java worker queues,
// discards and kills by job ID. So that a job's requests run side by side there, each
// gets an ID of its own. It is made of the job's ID and the request's lane, a number
// that no other running request of the job has, and is negative so as not to be
// another job's.
func jobIDAt(w *worker, a remote.Held) int32 {
	const laneBits, jobBits = 10, 21
	if a.Lane == 0 || w.takesBatches() {
		return a.JobID
	}
	return ^(a.JobID%(1<<jobBits)<<laneBits | int32(a.Lane%(1<<laneBits)))
}

func runRequest(d *remote.Dispatch, a remote.Held, w *worker) wire.RunRequest {
	concurrent := d.IsRequest || d.Job.Block == jobs.BlockParallel
	block := wire.BlockSerial
	switch {
	case concurrent:
	case d.Job.Block == jobs.BlockDiscard:
		block = wire.BlockDiscard
	case d.Job.Block == jobs.BlockCover:
		block = wire.BlockCover
	}
	return wire.RunRequest{
		JobID: jobIDAt(w, a), AttemptID: a.ID, Time: keyOf(a.Attempt).Time, GlueType: wire.GlueBean,
		Handler: d.Run.Handler, Params: d.Run.Params, Block: block, Concurrent: concurrent,
		TimeoutSeconds: int32(min(math.Ceil(time.Duration(d.Job.Timeout).Seconds()), math.MaxInt32)),
		Shard:          int32(a.Shard), Shards: int32(a.Shards),
		Job: d.Run.Job, Attempt: a.Number, Planned: d.Run.Planned.UnixMilli(),
		RunID: a.RunID, Parent: d.Run.Parent, Key: d.Run.Key, Tenant: d.Run.Tenant, TraceParent: d.TraceParent,
	}
}
