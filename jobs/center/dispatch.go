package center

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/remote"
)

// pause is the time between two tries at the store.
const pause = 100 * time.Millisecond

// dispatch is the scheduler's handler for every job with an app. It sends a run,
// and first finds its workers if the claim could not: see placer.
func (c *Center) dispatch(ctx context.Context, d *remote.Dispatch) error {
	if d.Placed != nil {
		c.deliverPlaced(context.WithoutCancel(ctx), d)
		return nil
	}
	if !c.backlog.enter(d.Run.App) {
		return jobs.Postpone(postponeFor + rand.N(postponeFor))
	}
	defer c.backlog.leave(d.Run.App)
	seats, err := c.reserve(ctx, d)
	if err != nil {
		return err
	}
	attempts, err := c.handOff(ctx, d, seats)
	// Trouble with the store must not fail the run. If it lasts, the lease ends ctx.
	for err != nil && !errors.Is(err, jobs.ErrEnded) && !errors.Is(err, jobs.ErrCanceled) && sleep(ctx, pause) == nil {
		attempts, err = c.handOff(ctx, d, seats)
	}
	if err != nil {
		leave(seats)
		return err
	}
	var sending sync.WaitGroup
	for _, s := range seats {
		sending.Go(func() {
			defer s.leave()
			for _, a := range attempts {
				if a.Worker == s.client.Address {
					delivered := make(chan struct{})
					c.deliver(ctx, d, a, s.worker, func() { close(delivered) })
					<-delivered
				}
			}
		})
	}
	sending.Wait()
	return nil
}

func (c *Center) deliverPlaced(ctx context.Context, d *remote.Dispatch) {
	w, err := c.directory.holder(ctx, d.Placed.Attempt)
	if err != nil {
		c.settle(ctx, *d.Placed, unsent(err.Error()))
		return
	}
	c.calls.Add(1)
	s, _ := w.takeSeat(ctx) // which fails only when ctx ends
	c.deliver(ctx, d, *d.Placed, w, func() {
		s.leave()
		c.calls.Done()
	})
}

func (c *Center) handOff(ctx context.Context, d *remote.Dispatch, seats []seat) ([]remote.Held, error) {
	for _, s := range seats {
		if err := c.directory.trust(s.worker); err != nil {
			return nil, err
		}
	}
	d.NeedsLane = queuesByJob(c.directory.workersOf(d.Run.App))
	if d.Job.Routing == jobs.RouteBroadcast {
		return d.HandOffShards(ctx, each.Map(seats, func(s seat) string { return s.client.Address }))
	}
	attempt, err := d.HandOff(ctx, seats[0].client.Address)
	return []remote.Held{attempt}, err
}

// reserve chooses the run's workers and takes a seat at each. This waiting is
// done before the hand-off, while another center could still take over.
func (c *Center) reserve(ctx context.Context, d *remote.Dispatch) ([]seat, error) {
	for {
		workers := c.live(d.Run.App, nil)
		if len(workers) == 0 {
			return nil, jobs.Postpone(0) // the next claim makes it wait for one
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
		seats, err := takeSeats(ctx, workers)
		if err != nil || !slices.ContainsFunc(workers, (*worker).isDown) {
			return seats, err
		}
		leave(seats)
	}
}

// live returns the app's workers that take runs, but for those already tried.
func (c *Center) live(app string, tried []*worker) []*worker {
	workers := c.directory.workersOf(app)
	unfit := func(w *worker) bool { return w.isDown() || slices.Contains(tried, w) }
	if slices.ContainsFunc(workers, unfit) {
		return slices.DeleteFunc(slices.Clone(workers), unfit)
	}
	return workers
}
