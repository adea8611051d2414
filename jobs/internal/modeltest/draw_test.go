package modeltest

import (
	"fmt"
	"math/rand/v2"
	"time"

	"pgregory.net/rapid"

	"github.com/punctual/punctual/jobs"
)

// The first two jobs stand alone, and only they are deleted. The others form a diamond:
// "nightly" has a trigger, and "report" is the join of its two children.
var (
	jobNames = []string{"mail", "hook", "nightly", "left", "right", "report"}
	children = map[string][]string{"nightly": {"left", "right"}, "left": {"report"}, "right": {"report"}}
	tenants  = []string{"", "ant", "bee", "cat"}
	keys     = []string{"k1", "k2", "other"}
)

// pick draws one of the values, each as often as the others. Left to itself, rapid would
// favor the first ones.
func pick[T any](t *trial, values ...T) T {
	t.serial++
	return values[rand.New(rand.NewPCG(seeds.Draw(t.T, "pick"), uint64(t.serial))).IntN(len(values))]
}

var seeds = rapid.Uint64()

func (t *trial) oneIn(n int) bool { return pick(t, append(make([]bool, n-1), true)...) }

func (t *trial) drawJob() *job {
	if t.oneIn(6) {
		return t.m.jobs[pick(t, jobNames...)]
	}
	return t.m.jobs[pick(t, t.busy...)]
}

// drawRun is nil if no run with a known ID matches.
func (t *trial) drawRun(matches func(*run) bool) *run {
	runs := filter(t.m.runs, func(r *run) bool { return r.id != 0 && matches(r) })
	if len(runs) == 0 {
		return nil
	}
	return pick(t, runs...)
}

func (t *trial) newParams() string {
	t.serial++
	return fmt.Sprint("p", t.serial)
}

// drawSpec draws a job's limits and parameters. Its overlap policy stays as it is.
func (t *trial) drawSpec(name string, overlap jobs.OverlapPolicy) jobs.Job {
	rate := func(per time.Duration, starts ...int) jobs.Rate {
		if count := pick(t, starts...); count > 0 {
			return jobs.Rate{Starts: count, Per: per}
		}
		return jobs.Rate{}
	}
	spec := jobs.Job{
		Name: name, Handler: name, Params: t.newParams(), Overlap: overlap,
		Children: children[name], Join: name == "report",
		Attempts: pick(t, 1, 2, 4), AtMostOnce: t.oneIn(5),
		Backoff: jobs.Duration(time.Second), MaxBackoff: jobs.Duration(pick(t, time.Second, 3*time.Second)),
		Concurrency:       pick(t, 0, 1, 1, 2, 3),
		TenantConcurrency: pick(t, 0, 0, 1, 2),
		TenantRate:        rate(4*time.Second, 0, 0, 1, 2),
	}
	if overlap != jobs.SkipOverlap { // the rules do not say whether a run waits for the rate before it is skipped
		spec.Rate = rate(3*time.Second, 0, 0, 0, 1, 2, 4)
	}
	if name == "nightly" {
		spec.Triggers = []jobs.Trigger{{Cron: "*/10 * * * * *"}}
	}
	return spec
}

func (t *trial) drawRequest(j *job) jobs.Request {
	r := jobs.Request{Job: j.Name, Tenant: pick(t, tenants...), Params: pick(t, "", t.newParams(), t.newParams())}
	if t.oneIn(2) {
		r.Key, r.KeepFirst = pick(t, keys...), t.oneIn(3)
	}
	if t.oneIn(3) {
		r.At = t.m.now.Add(pick[time.Duration](t, -20, -1, 1, 3) * time.Second)
	}
	return r
}

func (t *trial) drawQuery() jobs.RunQuery {
	return jobs.RunQuery{
		Job:       pick(t, "", t.drawJob().Name),
		Tenant:    pick(t, "", pick(t, tenants...)),
		States:    pick(t, nil, []jobs.State{jobs.Failed, jobs.Retrying}, []jobs.State{jobs.Queued, jobs.Canceled, jobs.Skipped}),
		EndedFrom: pick(t, time.Time{}, time.Time{}, t.m.now.Add(-3*time.Second)),
		NotRerun:  t.oneIn(2),
	}
}
