package pages

import (
	"cmp"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

var overviewRoutes = []route{
	{"GET /{$}", account.Viewer, overviewPage},
}

// period is a stretch of history that the overview can chart.
type period struct {
	Name         string
	length, step time.Duration
}

var periods = []period{
	{"hour", time.Hour, time.Minute},
	{"day", 24 * time.Hour, 30 * time.Minute},
	{"week", 7 * 24 * time.Hour, 3 * time.Hour},
}

// overviewRows is the length of each list on the overview.
const overviewRows = 5

type overview struct {
	Period             string
	Periods            []period
	From               string // the period's start, for links to its runs
	Counts             jobs.Counts
	Succeeded, Failed  int
	Ended              int // runs of every outcome in the period
	Outcomes, Lateness chart
	Failing            []ops.JobWithRuns
	Running            []jobs.Run
	Upcoming           []jobs.JobInfo
	Nodes              []jobs.Node
	Apps               []appView
}

func overviewPage(q *request) (err error) {
	chosen := periods[max(0, slices.IndexFunc(periods, func(p period) bool { return p.Name == q.R.Form.Get("period") }))]
	data := overview{Period: chosen.Name, Periods: periods}

	end := q.Now().Truncate(chosen.step).Add(chosen.step)
	start := end.Add(-chosen.length)
	data.From = wallTime(start, q.zone())
	buckets, err := q.Stats(q.Ctx, jobs.StatsQuery{From: start, To: end, Step: chosen.step})
	if err != nil {
		return err
	}
	for _, b := range buckets {
		data.Succeeded += int(b.Succeeded)
		data.Failed += int(b.Failed)
		data.Ended += int(b.Succeeded + b.Failed + b.Canceled + b.Skipped + b.Missed)
	}
	zone := q.zone()
	data.Outcomes, data.Lateness = outcomeChart(buckets, zone), latenessChart(buckets, zone)

	failing, err := q.Failing(q.Ctx, overviewRows)
	if err != nil {
		return err
	}
	if data.Failing, err = q.WithRuns(q.Ctx, failing, stripRuns); err != nil {
		return err
	}
	running, err := q.ListRuns(q.Ctx, jobs.RunQuery{States: []jobs.State{jobs.Running, jobs.Retrying}, Limit: overviewRows})
	if err != nil {
		return err
	}
	data.Running = running.Runs
	if data.Counts, err = q.Counts(q.Ctx, nil); err != nil {
		return err
	}
	if data.Upcoming, err = q.Upcoming(q.Ctx, nil, overviewRows); err != nil {
		return err
	}
	if data.Nodes, err = q.Nodes(q.Ctx); err != nil {
		return err
	}
	if data.Apps, err = q.appViews(); err != nil {
		return err
	}
	// The apps that need attention come first.
	slices.SortStableFunc(data.Apps, func(a, b appView) int { return cmp.Or(min(a.Alive, 1)-min(b.Alive, 1), b.Down()-a.Down()) })
	data.Apps = data.Apps[:min(len(data.Apps), overviewRows)]
	return q.show("overview", data)
}
