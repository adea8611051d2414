package modeltest

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

// A trial is a cluster and its model, and what has been done to both.
type trial struct {
	*journal
	*cluster
	m *model

	busy     []string        // the jobs that most steps go to, so that their limits are reached
	handlers map[int64]*call // of the running runs, by run ID
	serial   int             // makes parameters unique
}

// With few workers, the jobs compete for the nodes. Many are more than a trial can use.
const fewWorkers, manyWorkers = 2, 1000

func runTrial(t *journal, target string) {
	start := time.Date(2027, 1, 4, 0, 0, 5, 0, time.UTC)
	tr := &trial{journal: t, handlers: map[int64]*call{}}
	workers := pick(tr, fewWorkers, manyWorkers, manyWorkers)
	tr.cluster = newCluster(t, target, start, workers)
	tr.m = &model{now: start, workers: workers, jobs: map[string]*job{}}
	t.Logf("each node has %d workers", workers)
	tr.putJobs()
	for range stepsPerTrial {
		tr.step()
	}
	tr.drain()
}

// api is either of the nodes.
func (t *trial) api() *node { return t.nodes[t.m.round%len(t.nodes)] }

// settle lets the nodes come to rest, tells the model what they have started, and compares the two.
func (t *trial) settle() {
	t.clock.Advance(0)
	m := t.m
	m.noteReadiness()
	stored := t.storedRuns()
	t.learnIDs(stored)

	var called []jobs.Run
	for _, call := range t.takeCalls() {
		run := call.run
		t.Logf("  %s starts run %d of %s: %s, attempt %d, tenant %q, key %q, params %q",
			run.Node, run.ID, run.Job, run.Cause, run.Attempt, run.Tenant, run.Key, run.Params)
		require.WithinDuration(t, m.now, call.at, 0, "the time of the start")
		t.handlers[run.ID], called = call, append(called, run)
	}
	require.NoError(t, m.startAll(called))

	served := map[string]map[string]int{} // by job and tenant
	for _, name := range jobNames {
		served[name] = map[string]int{}
	}
	for _, run := range called {
		r := m.runWithID(run.ID)
		require.Equal(t, r.appliedTo(run), run, "the run as its handler got it")
		if r.isRequest {
			served[run.Job][run.Tenant]++
		}
	}
	for _, name := range jobNames {
		j := m.jobs[name]
		m.skipOverlaps(j)
		require.NoError(t, m.checkAtRest(j))
		require.NoError(t, m.checkTurns(j, served[name]))
	}
	for name, j := range m.jobs {
		m.sendBack(j, served[name])
		for _, r := range j.requests {
			r.justCommitted = false
		}
	}
	t.compareRuns(stored)
	m.round++
}

// pass lets time pass, and settles at each moment at which something may start.
func (t *trial) pass(d time.Duration) {
	for end := t.m.now.Add(d); t.m.now.Before(end); {
		next := t.m.nextEvent(end)
		t.clock.Advance(next.Sub(t.m.now))
		t.m.now = next
		t.Logf("at %s", next.Format("04:05.999999999"))
		t.settle()
	}
}

// act makes changes while the nodes are held, and then lets those go on.
func (t *trial) act(change func()) {
	t.m.now = t.m.now.Add(tick)
	t.whileHeld(change)
	t.settle()
}

// drain cancels the open runs, lifts the jobs' own limits and lets the requests run. They
// fail, so that no flow begins. No row of all that work may be left then.
func (t *trial) drain() {
	t.act(func() {
		t.cancelAll(jobs.RunQuery{})
		for _, name := range jobNames {
			if j := t.m.jobs[name]; !j.deleted {
				spec := j.Job
				spec.Concurrency, spec.Rate, spec.Triggers, spec.Paused = 0, jobs.Rate{}, nil, false
				t.put(spec)
				t.setPaused(j, false)
			}
		}
	})
	for t.hasWork() {
		if running := filter(t.m.runs, (*run).isRunning); len(running) > 0 {
			t.finish(running[0], permanentFailure, func() {})
		} else {
			t.pass(time.Second)
		}
	}
	t.compareTotals()
	t.clock.Advance(2 * time.Hour) // the rows that were kept for a tenant's rate are pruned
	for _, table := range []string{"tenants", "requests", "inbox", "open_runs"} {
		require.Zero(t, t.countRows("punctual_"+table), "rows in punctual_%s", table)
	}
}

func (t *trial) hasWork() bool {
	hasRequests := func(name string) bool { return len(t.m.jobs[name].requests) > 0 }
	return slices.ContainsFunc(t.m.runs, (*run).isOpen) || slices.ContainsFunc(jobNames, hasRequests)
}
