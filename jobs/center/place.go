package center

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
)

// rejoinWait is how long registrations need to come back after an outage that they
// did not outlast: a Java worker's next heartbeat can be 30 s away.
const rejoinWait = 35 * time.Second

// askingRoutings are those that call workers or need all of them.
var askingRoutings = []jobs.Routing{jobs.RouteFailover, jobs.RouteBusyover, jobs.RouteBroadcast}

// placer returns what decides about the runs of one claim. It works inside the
// claim's transaction, so it calls nobody and waits for nothing: a run for which
// that would be needed is left to dispatch.
func (c *Center) placer() func(remote.Offer) remote.Placement {
	type choice struct {
		workers            []*worker
		trusted, needsLane bool
	}
	byApp, placed := map[string]choice{}, map[*worker]int{}
	return func(offer remote.Offer) remote.Placement {
		app, known := byApp[offer.App]
		if !known {
			live := c.live(offer.App, nil)
			app = choice{live, all(live, (*worker).isTrusted), queuesByJob(live)}
			byApp[offer.App] = app
		}
		if len(app.workers) == 0 {
			return c.awaitWorker(offer)
		}
		if !offer.MayHandOff || !app.trusted || slices.Contains(askingRoutings, offer.Routing) {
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

func (c *Center) awaitWorker(offer remote.Offer) remote.Placement {
	problem := c.noWorker(offer.App)
	c.complaints.add("runs wait for a worker", offer.App, "app", offer.App, "problem", problem)
	switch {
	case !offer.WaitIsOver:
		return remote.Placement{Problem: "waiting for a worker: " + problem, Wait: c.workerWait}
	case time.Since(c.returned) < rejoinWait || time.Since(c.lastTrouble()) < rejoinWait:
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

// watchApps returns a step that lets the waiting runs of apps with a live worker
// go on, and logs when an app has lost its last.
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
