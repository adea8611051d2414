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

// deliver sends an attempt to w, and on to other workers for as long as each
// surely did not accept it.
func (c *Center) deliver(ctx context.Context, d *remote.Dispatch, a remote.Held, w *worker) {
	var tried []*worker
	var reasons []string
	onlyRefused := true
	for c.scheduler.Now().Sub(a.Started) < sendWithin {
		request := runRequest(d, a, w)
		if a.Shards > 1 && (a.Number > 1 || len(tried) > 0) {
			request.Block = wire.BlockSerial // it may join another shard, which it must not displace
		}
		err := w.send(ctx, request)
		refusal := asRefusal(err)
		if refusal == nil && !errors.Is(err, wire.ErrNotSent) {
			return // it was accepted or may have been: a result or the audit will tell
		}
		if refusal != nil && refusal.Busy() {
			c.settle(ctx, a, remote.Result{State: jobs.Skipped, Message: "discarded: the job was still running on " + w.client.Address})
			return
		}
		onlyRefused = onlyRefused && refusal != nil && !refusal.Stopping()
		tried = append(tried, w)
		reasons = append(reasons, fmt.Sprintf("%s: %v", w.client.Address, err))
		if w = c.next(ctx, d, a, tried); w == nil {
			result := unsent(unacceptedPrefix + strings.Join(reasons, "; "))
			if onlyRefused {
				result.State = jobs.Failed // no worker is away whose return would help
			}
			c.settle(ctx, a, result)
			return
		}
		if c.directory.trust(w) != nil || c.gateway.Reassign(ctx, a.Attempt, w.client.Address) != nil {
			break
		}
	}
	c.settle(ctx, a, unsent("the center was held up before it could send the run"))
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
