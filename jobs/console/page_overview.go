package console

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
)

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
	Counts             jobs.Counts
	Succeeded, Failed  int
	Ended              int // runs of every outcome in the period
	Outcomes, Lateness chart
	Failing            []jobWithRuns
	Running            []jobs.Run
	Upcoming           []jobs.JobInfo
	Nodes              []jobs.Node
	Apps               []appView
}

func overviewPage(q *request) (err error) {
	chosen := periods[max(0, slices.IndexFunc(periods, func(p period) bool { return p.Name == q.r.Form.Get("period") }))]
	data := overview{Period: chosen.Name, Periods: periods}

	end := q.scheduler.Now().Truncate(chosen.step).Add(chosen.step)
	buckets, err := q.stats(q.ctx, jobs.StatsQuery{From: end.Add(-chosen.length), To: end, Step: chosen.step})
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

	failing, err := q.failing(q.ctx, overviewRows)
	if err != nil {
		return err
	}
	if data.Failing, err = q.withRuns(q.ctx, failing, stripRuns); err != nil {
		return err
	}
	running, err := q.listRuns(q.ctx, jobs.RunQuery{States: []jobs.State{jobs.Running, jobs.Retrying}, Limit: overviewRows})
	if err != nil {
		return err
	}
	data.Running = running.Runs
	if data.Counts, err = q.counts(q.ctx, nil); err != nil {
		return err
	}
	if data.Upcoming, err = q.upcoming(q.ctx, nil, overviewRows); err != nil {
		return err
	}
	if data.Nodes, err = q.nodes(q.ctx); err != nil {
		return err
	}
	if data.Apps, err = q.appViews(); err != nil {
		return err
	}
	// The apps that need attention come first.
	slices.SortStableFunc(data.Apps, func(a, b appView) int { return min(a.Alive, 1) - min(b.Alive, 1) })
	data.Apps = data.Apps[:min(len(data.Apps), overviewRows)]
	return q.show("overview", data)
}

func auditPage(q *request) error {
	trail, err := q.audit(q.ctx, q.r.Form.Get("after"), 0)
	if err != nil {
		return err
	}
	return q.show("audit", trail)
}
