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
	// sendWithin is how long after its hand-off an attempt may still be sent. Later,
	// an audit may be about to find that its worker does not have it.
	sendWithin = 20 * time.Second

	unacceptedPrefix = "no worker accepted the run: "
)

// A delivery sends an attempt to a worker, and on to others for as long as each
// surely did not accept it. It has no goroutine while it waits in an outbox, so a
// burst of runs gathers there quickly.
type delivery struct {
	*Center
	ctx      context.Context // never ends: a call broken off might have been accepted
	dispatch *remote.Dispatch
	attempt  remote.Held
	done     func()

	tried    []*worker
	reasons  []string
	someAway bool // whether a worker was not there, rather than unwilling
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
		request.Block = wire.BlockSerial // it may join another shard, which it must not displace
	}
	w.send(request, func(err error) {
		if asRefusal(err) != nil || errors.Is(err, wire.ErrNotSent) {
			go v.moveOn(w, err)
		} else {
			v.done() // it was accepted or may have been: a result or the audit will tell
		}
	})
}

// moveOn follows an error that shows w not to have the attempt.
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
		v.end(unsent(message)) // the next attempt waits for it
	case w == nil:
		v.end(remote.Result{State: jobs.Failed, Message: message})
	case v.directory.trust(w) != nil || v.gateway.Reassign(v.ctx, v.attempt.Attempt, w.client.Address) != nil:
		v.end(unsent(heldUp))
	default:
		v.offer(w)
	}
}

func (v *delivery) end(result remote.Result) {
	v.settle(v.ctx, v.attempt, result)
	v.done()
}

// unsent is the result of an attempt that no worker has. The next starts for free.
func unsent(message string) remote.Result {
	return remote.Result{State: jobs.Interrupted, Unstarted: true, Message: message}
}

// next returns the worker to try after those that refused, or nil.
func (c *Center) next(ctx context.Context, d *remote.Dispatch, a remote.Held, tried []*worker) *worker {
	workers := c.live(d.Run.App, tried)
	if d.Run.Cause == jobs.ByRequest && a.Lane == 0 {
		workers = slices.DeleteFunc(slices.Clone(workers), func(w *worker) bool { return !w.takesBatches() })
	}
	if len(workers) == 0 || len(tried) >= maxOffers {
		return nil
	}
	routing := d.Job.Routing
	if !slices.Contains(orderedRoutings, routing) {
		routing = jobs.RouteRandom // which leaves the others' counts alone
	}
	return c.router.pick(ctx, routing, d.JobID, workers)
}

// orderedRoutings are those that have a second choice.
var orderedRoutings = []jobs.Routing{jobs.RouteFirst, jobs.RouteLast, jobs.RouteConsistentHash, jobs.RouteFailover, jobs.RouteBusyover}

func (c *Center) settle(ctx context.Context, a remote.Held, result remote.Result) {
	result.AttemptID, result.Sent = a.ID, a.Started
	if _, err := c.gateway.Complete(ctx, result); err != nil {
		c.complaints.add("cannot store that a run was not accepted; it will count as lost", a.App, "run", a.RunID, "error", err)
	}
}

func keyOf(a jobs.Attempt) wire.RunKey { return wire.RunKey{RunID: a.ID, Time: a.Started.UnixMilli()} }

// jobIDAt is the job ID under which w knows an attempt. A Java worker queues,
// discards and kills by that ID, so each request of a job gets one of its own: a
// negative number, made of the job's ID and the request's lane.
func jobIDAt(w *worker, a remote.Held) int32 {
	const laneBits, jobBits = 10, 21
	if a.Lane == 0 || w.takesBatches() {
		return a.JobID
	}
	return ^(a.JobID%(1<<jobBits)<<laneBits | int32(a.Lane%(1<<laneBits)))
}

func runRequest(d *remote.Dispatch, a remote.Held, w *worker) wire.RunRequest {
	concurrent := d.Run.Cause == jobs.ByRequest
	block := wire.BlockSerial
	switch {
	case concurrent:
	case d.Job.Block == jobs.BlockDiscard:
		block = wire.BlockDiscard
	case d.Job.Block == jobs.BlockCover:
		block = wire.BlockCover
	}
	return wire.RunRequest{
		JobID: jobIDAt(w, a), RunID: a.ID, Time: keyOf(a.Attempt).Time, GlueType: wire.GlueBean,
		Handler: d.Run.Handler, Params: d.Run.Params, Block: block, Concurrent: concurrent,
		TimeoutSeconds: int32(min(math.Ceil(time.Duration(d.Job.Timeout).Seconds()), math.MaxInt32)),
		Shard:          int32(a.Shard), Shards: int32(a.Shards),
		Job: d.Run.Job, Attempt: a.Number, Planned: d.Run.Planned.UnixMilli(),
		Run: a.RunID, Parent: d.Run.Parent, Key: d.Run.Key,
	}
}
