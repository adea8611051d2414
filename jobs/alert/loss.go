package alert

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/notice"
)

// Loss names the apps and jobs that would lose alerts if a channel were deleted:
// an event of theirs reaches someone today, and would then reach nobody.
type Loss struct {
	Apps     []string `json:"apps"`
	Jobs     []string `json:"jobs"`     // the first 20, by name
	MoreJobs int      `json:"moreJobs"` // how many further jobs there are
}

// LossWithout says who would lose alerts if the channel were deleted. It reads every job.
func (a *Alerts) LossWithout(ctx context.Context, name string) (Loss, error) {
	const namedJobs = 20
	var with routes
	err := a.read(ctx, func(v *view) error {
		with = readRoutes(v)
		if _, exists := a.findChannel(v, check.Lookup(name)); !exists {
			return noSuchChannel(name)
		}
		return nil
	})
	if err != nil {
		return Loss{}, err
	}
	loses := with.lossCheck(check.Lookup(name))
	loss, apps := Loss{Apps: []string{}, Jobs: []string{}}, slices.Collect(maps.Keys(with.apps))
	for query := (jobs.JobQuery{Limit: jobs.MaxPage}); ; {
		page, err := a.scheduler.List(ctx, query)
		if err != nil {
			return Loss{}, err
		}
		for _, job := range page.Jobs {
			apps = append(apps, job.App)
			switch {
			case !loses(job.App, job.Channels, RunFailed, JobRecovered, RunMissed, RunStuck, RunSlow):
			case len(loss.Jobs) < namedJobs:
				loss.Jobs = append(loss.Jobs, job.Name)
			default:
				loss.MoreJobs++
			}
		}
		if query.After = page.Next; query.After == "" {
			break
		}
	}
	slices.Sort(apps)
	for _, app := range slices.Compact(apps) {
		if app != "" && loses(app, nil, Events()...) {
			loss.Apps = append(loss.Apps, app)
		}
	}
	return loss, nil
}

// lossCheck returns a function that says whether one of some events would reach
// nobody without the channel. It remembers its answers, as most jobs share a route.
func (r routes) lossCheck(channel string) func(app string, names []string, events ...Event) bool {
	after := r
	after.channels = maps.Clone(r.channels)
	delete(after.channels, channel)
	after = after.indexed()

	type route struct {
		app, names string
		event      Event
	}
	isLost := map[route]bool{}
	return func(app string, names []string, events ...Event) bool {
		return slices.ContainsFunc(events, func(event Event) bool {
			key := route{app, strings.Join(names, "\n"), event}
			if _, known := isLost[key]; !known {
				n := notice.Notice{Event: string(event), App: app, Channels: names}
				today, _ := r.destinations(n)
				then, _ := after.destinations(n)
				isLost[key] = len(today) > 0 && len(then) == 0
			}
			return isLost[key]
		})
	}
}
