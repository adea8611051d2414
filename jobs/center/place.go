package center

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
)

// rejoinWait is how long workers get to register again after an outage of the center
// or its store. Their registrations may have expired meanwhile, and a Java worker's
// next heartbeat can be 30 s away.
const rejoinWait = 35 * time.Second

// askingRoutings cannot be decided inside a claim, since they call workers or need a
// seat at every one.
var askingRoutings = []jobs.Routing{jobs.RouteFailover, jobs.RouteBusyover, jobs.RouteBroadcast}

// placer returns the function that chooses a worker for each run of one claim, so that
// one transaction stores both the claim and the hand-off. Inside that transaction it
// may not call a worker or wait. If a run needs either, it returns the zero Placement,
// which leaves the run to dispatch.
func (c *Center) placer() func(remote.Offer) remote.Placement {
	type choice struct {
		workers               []*worker
		remembered, needsLane bool
	}
	byApp, placed := map[string]choice{}, map[*worker]int{}
	return func(offer remote.Offer) remote.Placement {
		app, known := byApp[offer.App]
		if !known {
			live := c.live(offer.App, nil)
			app = choice{live, all(live, (*worker).isRemembered), queuesByJob(live)}
			byApp[offer.App] = app
		}
		if len(app.workers) == 0 {
			return c.awaitWorker(offer)
		}
		if !offer.MayHandOff || !app.remembered || slices.Contains(askingRoutings, offer.Routing) {
			return remote.Placement{}
		}
		w := c.router.pick(context.Background(), offer.Routing, offer.JobID, app.workers)
		if !w.hasSeats(placed[w] + 1) {
			return remote.Placement{}
		}
		placed[w]++
		return remote.Placement{Worker: w.client.Address, NeedsLane: app.needsLane}
	}
}

func all(workers []*worker, test func(*worker) bool) bool {
	return first(workers, func(w *worker) bool { return !test(w) }) == nil
}

// queuesByJob reports whether some of workers run only one attempt of a job at a time.
func queuesByJob(workers []*worker) bool { return !all(workers, (*worker).takesBatches) }

// awaitWorker decides about a run whose app has no live worker: it waits, or if it has
// waited long enough, its attempt fails.
func (c *Center) awaitWorker(offer remote.Offer) remote.Placement {
	problem := c.noWorker(offer.App)
	c.complaints.add("runs wait for a worker", offer.App, "app", offer.App, "problem", problem)
	switch {
	case !offer.WaitIsOver:
		return remote.Placement{Problem: "waiting for a worker: " + problem, Wait: c.workerWait}
	case time.Since(c.restarted) < rejoinWait || time.Since(c.lastTrouble()) < rejoinWait || c.directory.isRestarting(offer.App):
		return remote.Placement{Problem: "waiting for a worker: " + problem, Wait: rejoinWait}
	}
	return remote.Placement{Problem: fmt.Sprintf("gave up waiting after %v: %s", jobs.Duration(c.workerWait), problem)}
}

func (c *Center) noWorker(app string) string {
	for _, w := range c.directory.workersOf(app) {
		if problem := w.state().whyDown(); problem != nil {
			return fmt.Sprintf("no worker of app %q answers (%s: %v)", app, w.client.Address, problem)
		}
	}
	return fmt.Sprintf("no worker of app %q is registered", app)
}

// watchApps returns a function to call repeatedly. It wakes the runs that wait for a
// worker once their app has one, and logs when an app has lost its last.
func (c *Center) watchApps() func(context.Context) error {
	var before []string
	return func(ctx context.Context) error {
		served := c.directory.servedApps()
		for _, app := range before {
			if _, still := slices.BinarySearch(served, app); !still {
				c.complaints.add("an app has no live worker left", app, "app", app)
			}
		}
		before = served
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		return c.gateway.Resume(ctx, served)
	}
}
