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

const storeRetryEvery = 100 * time.Millisecond

// dispatch is the scheduler's handler for every job that has an app. Most attempts
// were handed off when they were claimed (see placer), and only need sending. For the
// others, it first chooses the workers and stores the hand-off.
func (c *Center) dispatch(ctx context.Context, d *remote.Dispatch) error {
	if d.Placed != nil {
		c.deliverPlaced(context.WithoutCancel(ctx), d)
		return nil
	}
	if !c.admission.enter(d.Run.App) {
		return jobs.Postpone(postponeFor + rand.N(postponeFor))
	}
	defer c.admission.leave(d.Run.App)
	seats, err := c.reserve(ctx, d)
	if err != nil {
		return err
	}
	attempts, err := c.handOff(ctx, d, seats)
	// A store that fails must not fail the run, so try again. If it goes on failing,
	// this node loses its lease, which ends ctx.
	for err != nil && !errors.Is(err, jobs.ErrEnded) && !errors.Is(err, jobs.ErrCanceled) && sleep(ctx, storeRetryEvery) == nil {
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
	s, _ := w.takeSeat(ctx) // it fails only when ctx ends, and this one never does
	c.deliver(ctx, d, *d.Placed, w, func() {
		s.leave()
		c.calls.Done()
	})
}

func (c *Center) handOff(ctx context.Context, d *remote.Dispatch, seats []seat) ([]remote.Held, error) {
	for _, s := range seats {
		if err := c.directory.remember(s.worker); err != nil {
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

// reserve chooses the run's workers, and waits for a seat at each. It comes before the
// hand-off, so that another center can take the run over if this one dies while it
// waits.
func (c *Center) reserve(ctx context.Context, d *remote.Dispatch) ([]seat, error) {
	for {
		workers := c.live(d.Run.App, nil)
		if len(workers) == 0 {
			return nil, jobs.Postpone(0) // when the run is claimed again, placer makes it wait for a worker
		}
		if d.Job.Routing != jobs.RouteBroadcast {
			w := c.router.pick(ctx, d.Job.Routing, d.JobID, workers)
			if w == nil && d.Job.Routing == jobs.RouteFailover && ctx.Err() == nil {
				continue // every probe failed, so the next pass finds no live worker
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

// live returns the app's workers that get runs, leaving out those in tried.
func (c *Center) live(app string, tried []*worker) []*worker {
	workers := c.directory.workersOf(app)
	unfit := func(w *worker) bool { return w.isDown() || slices.Contains(tried, w) }
	if slices.ContainsFunc(workers, unfit) {
		return slices.DeleteFunc(slices.Clone(workers), unfit)
	}
	return workers
}
