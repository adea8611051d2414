package center

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	// workerWait is how long a run waits for its app to have a live worker.
	workerWait = 10 * time.Second
	// rejoinWait is that wait just after an outage, which registrations may not have
	// outlasted: a Java worker's next heartbeat can be 30 s away.
	rejoinWait = 35 * time.Second
	// pause is the time between two looks for a worker, or two tries at the store.
	pause = 100 * time.Millisecond
	// maxOffers bounds the workers that one attempt is offered to.
	maxOffers = 10
)

// dispatch is the scheduler's handler for every job with an app.
func (c *Center) dispatch(ctx context.Context, d *remote.Dispatch) error {
	if !c.backlog.enter(d.Run.App) {
		return jobs.Postpone(postponeFor + rand.N(postponeFor))
	}
	defer c.backlog.leave(d.Run.App)
	workers, err := c.reserve(ctx, d)
	if err != nil {
		return err
	}
	attempts, err := c.handOff(ctx, d, workers)
	// Trouble with the store must not fail the run. If it lasts, the lease ends ctx.
	for err != nil && !errors.Is(err, jobs.ErrEnded) && !errors.Is(err, jobs.ErrCanceled) && sleep(ctx, pause) == nil {
		attempts, err = c.handOff(ctx, d, workers)
	}
	if err != nil {
		release(workers...)
		return err
	}
	// Breaking off a call would leave it unknown whether the run was accepted.
	ctx = context.WithoutCancel(ctx)
	if d.Job.Routing != jobs.RouteBroadcast {
		defer release(workers...)
		c.deliver(ctx, d, attempts[0], workers[0])
		return nil
	}
	var shards sync.WaitGroup
	for _, w := range workers {
		shards.Go(func() {
			defer release(w)
			for _, a := range attempts {
				if a.Worker == w.client.Address {
					c.deliver(ctx, d, a, w)
				}
			}
		})
	}
	shards.Wait()
	return nil
}

func (c *Center) handOff(ctx context.Context, d *remote.Dispatch, workers []*worker) ([]jobs.Attempt, error) {
	if err := c.directory.trust(workers...); err != nil {
		return nil, err
	}
	if d.Job.Routing != jobs.RouteBroadcast {
		attempt, err := d.HandOff(ctx, workers[0].client.Address)
		return []jobs.Attempt{attempt}, err
	}
	addresses := make([]string, len(workers))
	for i, w := range workers {
		addresses[i] = w.client.Address
	}
	return d.HandOffShards(ctx, addresses)
}

// reserve chooses the run's workers and takes a place at each. All waiting is
// done here, before the hand-off, while another center could still take over.
func (c *Center) reserve(ctx context.Context, d *remote.Dispatch) ([]*worker, error) {
	for waited := time.Duration(0); ; {
		workers := c.live(d.Run.App, nil)
		if len(workers) == 0 {
			if c.stopping.Load() {
				return nil, jobs.Postpone(pause) // for another center, or the next start
			}
			if waited += pause; waited > workerWait && !c.rejoining() {
				return nil, c.noWorker(d.Run.App)
			}
			if err := sleep(ctx, pause); err != nil {
				return nil, err
			}
			continue
		}
		if d.Job.Routing != jobs.RouteBroadcast {
			w := c.router.pick(ctx, d.Job.Routing, d.JobID, workers)
			if w == nil && d.Job.Routing == jobs.RouteFailover && ctx.Err() == nil {
				continue // all are now marked down
			} else if w == nil {
				return nil, fmt.Errorf("no worker of app %q is free to run this job", d.Run.App)
			}
			workers = []*worker{w}
		}
		if err := acquire(ctx, workers); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(workers, func(w *worker) bool { return w.down.Load() }) {
			return workers, nil
		}
		release(workers...)
	}
}

func (c *Center) rejoining() bool {
	return time.Since(c.returned) < rejoinWait || time.Since(time.Unix(c.troubled.Load(), 0)) < rejoinWait
}

// acquire cannot deadlock, because workers are always in the order of address.
func acquire(ctx context.Context, workers []*worker) error {
	for i, w := range workers {
		select {
		case w.sending <- struct{}{}:
		case <-ctx.Done():
			release(workers[:i]...)
			return context.Cause(ctx)
		}
	}
	return nil
}

func release(workers ...*worker) {
	for _, w := range workers {
		<-w.sending
	}
}

// live returns the app's workers that answer, but for those already tried.
func (c *Center) live(app string, tried []*worker) []*worker {
	workers := c.directory.workersOf(app)
	unfit := func(w *worker) bool { return w.down.Load() || slices.Contains(tried, w) }
	if slices.ContainsFunc(workers, unfit) {
		return slices.DeleteFunc(slices.Clone(workers), unfit)
	}
	return workers
}

func (c *Center) noWorker(app string) error {
	for _, w := range c.directory.workersOf(app) {
		if problem := w.state().problem; problem != nil {
			return fmt.Errorf("no worker of app %q answers (%s: %w)", app, w.client.Address, problem)
		}
	}
	return fmt.Errorf("no worker of app %q is registered", app)
}

// deliver sends an attempt to w, and on to other workers for as long as each
// surely did not accept it.
func (c *Center) deliver(ctx context.Context, d *remote.Dispatch, a jobs.Attempt, w *worker) {
	request := runRequest(d, a)
	var tried []*worker
	var reasons []string
	unaccepted := jobs.Failed
	for {
		if a.Shards > 1 && (a.Number > 1 || len(tried) > 0) {
			request.Block = wire.BlockSerial // it may join another shard, which it must not displace
		}
		err := w.send(ctx, request)
		refusal := asRefusal(err)
		if refusal == nil && !errors.Is(err, wire.ErrNotSent) {
			return // it was accepted or may have been: a result or the audit will tell
		}
		if refusal != nil && refusal.Busy() {
			c.settle(ctx, a, jobs.Skipped, "discarded: the job was still running on "+w.client.Address)
			return
		}
		if (refusal == nil || refusal.Stopping()) && !d.Job.AtMostOnce {
			unaccepted = jobs.Interrupted // the next attempt waits for a worker to come back
		}
		tried, reasons = append(tried, w), append(reasons, fmt.Sprintf("%s: %v", w.client.Address, err))
		if w = c.next(ctx, d, tried); w == nil {
			c.settle(ctx, a, unaccepted, "no worker accepted the run: "+strings.Join(reasons, "; "))
			return
		}
		if c.directory.trust(w) != nil || c.gateway.Reassign(ctx, a.ID, w.client.Address) != nil {
			return // it has ended, or the audit will find that no worker has it
		}
	}
}

// next returns the worker to try after those that refused, or nil.
func (c *Center) next(ctx context.Context, d *remote.Dispatch, tried []*worker) *worker {
	workers := c.live(d.Run.App, tried)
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

func (c *Center) settle(ctx context.Context, a jobs.Attempt, state jobs.State, message string) {
	if _, err := c.gateway.Complete(ctx, remote.Result{AttemptID: a.ID, State: state, Message: message}); err != nil {
		c.logger.Warn("cannot store a refused run; it will count as lost", "run", a.RunID, "error", err)
	}
}

func runRequest(d *remote.Dispatch, a jobs.Attempt) wire.RunRequest {
	block := wire.BlockSerial
	switch d.Job.Block {
	case jobs.BlockDiscard:
		block = wire.BlockDiscard
	case jobs.BlockCover:
		block = wire.BlockCover
	}
	return wire.RunRequest{
		JobID: d.JobID, RunID: a.ID, Time: keyOf(a).Time, GlueType: wire.GlueBean,
		Handler: d.Run.Handler, Params: d.Run.Params, Block: block,
		TimeoutSeconds: int32(min(math.Ceil(time.Duration(d.Job.Timeout).Seconds()), math.MaxInt32)),
		Shard:          int32(a.Shard), Shards: int32(a.Shards),
		Job: d.Run.Job, Attempt: a.Number, Planned: d.Run.Planned.UnixMilli(),
	}
}
