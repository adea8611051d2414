//go:build unix

package crashtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

const (
	jobCount = 30 // every third runs at most once
	period   = 100 * time.Millisecond
	turn     = time.Second

	requestedJob = "requested"
	requestCount = 140 // a period apart, which spans the kills
)

// firing is a job's planned time, in Unix milliseconds.
type firing struct {
	job     string
	planned int64
}

func TestEveryFiringIsAccountedFor(t *testing.T) {
	url, binary, ledger := pgtest.URL(t), buildCommand(t), filepath.Join(t.TempDir(), "ledger")
	store, err := sqlstore.Open(t.Context(), url)
	require.NoError(t, err)
	defer store.Close()
	scheduler := jobs.NewScheduler(store) // never runs: it only puts jobs and reads runs

	var centers, workers []*process
	for range 2 {
		address := freeAddress(t)
		centers = append(centers, startProcess(t, address, binary, "serve", "--db", url, "--listen", address))
	}
	for range 3 {
		address := freeAddress(t)
		workers = append(workers, startProcess(t, address, os.Args[0], "worker", address, t.TempDir(), ledger, centers[0].address+","+centers[1].address))
	}
	start := time.Now().Add(turn).Truncate(period)
	names := putJobs(t, scheduler, start)
	enqueue(t, scheduler, start)

	// The losses that take longest to notice come first, so that those waits overlap
	// with the later kills.
	for _, victim := range []*process{centers[1], workers[2], centers[0], workers[1], workers[0]} {
		time.Sleep(2 * turn)
		victim.kill()
		time.Sleep(turn)
		if victim == workers[1] {
			victim.args[3] = t.TempDir() // it comes back without its journal
		}
		if victim != workers[2] { // which stays dead
			victim.start()
		}
	}
	require.NoError(t, centers[0].cmd.Process.Signal(syscall.SIGTERM))
	require.NoError(t, centers[0].cmd.Wait(), "SIGTERM is a clean stop")
	end := time.Now()

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		upcoming, err := scheduler.Upcoming(t.Context(), nil, 1)
		require.NoError(c, err)
		assert.True(c, upcoming[0].Next.After(end), "the centers have yet to catch up")
	}, time.Minute, period)
	require.NoError(t, scheduler.Pause(t.Context(), names...))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		open, err := scheduler.Runs(t.Context(), jobs.RunQuery{States: []jobs.State{jobs.Queued, jobs.Running, jobs.Retrying}, Limit: 3})
		require.NoError(c, err)
		assert.Empty(c, open.Runs)
		requested, err := scheduler.Get(t.Context(), requestedJob)
		require.NoError(c, err)
		assert.Zero(c, requested.Requests+requested.Running)
	}, time.Minute, period)

	runs, begun := readRuns(t, scheduler), readLedger(t, ledger)
	var total, repeated, failed int
	for _, name := range append(names, requestedJob) {
		if name == requestedJob {
			end = start.Add(requestCount * period)
		}
		for planned := start; planned.Before(end); planned = planned.Add(period) {
			f := firing{name, planned.UnixMilli()}
			require.Len(t, runs[f], 1, "records of %v", f)
			run, times := runs[f][0], begun[f]
			if total++; times > 1 {
				repeated++
				requireLostBetween(t, scheduler, run, times)
			}
			if strings.HasPrefix(name, "once") {
				require.LessOrEqual(t, times, 1, "%+v", run)
				if run.State == jobs.Failed {
					failed++
					require.Regexp(t, lostPattern, run.Message)
					continue
				}
			}
			require.Equal(t, jobs.Succeeded, run.State, "%+v", run)
			require.Positive(t, times, "%+v", run)
		}
	}
	t.Logf("%d firings: %d began again after a worker's death, %d at-most-once ones were reported lost", total, repeated, failed)
	assert.Positive(t, repeated+failed, "no kill hit a run")
}

const lostPattern = "^(lost by worker|the worker stopped|no worker accepted)"

func putJobs(t *testing.T, scheduler *jobs.Scheduler, start time.Time) (names []string) {
	var all []jobs.Job
	for i := range jobCount {
		job := jobs.Job{
			Name: fmt.Sprint("retried", i), App: "app", Handler: "work",
			Missed: jobs.RunAllMissed, Overlap: jobs.AllowOverlap,
			Triggers: []jobs.Trigger{{Every: jobs.Duration(period), StartAt: start}},
		}
		if i%3 == 0 {
			job.Name, job.AtMostOnce = fmt.Sprint("once", i), true
		}
		all, names = append(all, job), append(names, job.Name)
	}
	require.NoError(t, scheduler.Put(t.Context(), all...))
	return names
}

func enqueue(t *testing.T, scheduler *jobs.Scheduler, start time.Time) {
	require.NoError(t, scheduler.Put(t.Context(), jobs.Job{Name: requestedJob, App: "app", Handler: "work", Concurrency: 10}))
	requests := make([]jobs.Request, requestCount)
	for i := range requests {
		requests[i] = jobs.Request{Job: requestedJob, At: start.Add(time.Duration(i) * period)}
	}
	require.NoError(t, scheduler.Enqueue(t.Context(), requests...))
}

// requireLostBetween checks that each beginning but the last has a recorded loss.
func requireLostBetween(t *testing.T, scheduler *jobs.Scheduler, run jobs.Run, times int) {
	attempts, err := scheduler.Attempts(t.Context(), run.ID)
	require.NoError(t, err)
	lost := 0
	for _, a := range attempts {
		if a.State == jobs.Interrupted && a.Worker != "" {
			assert.Regexp(t, lostPattern, a.Message)
			lost++
		}
	}
	require.LessOrEqual(t, times, lost+1, "%+v", attempts)
}

func readRuns(t *testing.T, scheduler *jobs.Scheduler) map[firing][]jobs.Run {
	runs := map[firing][]jobs.Run{}
	for query := (jobs.RunQuery{Limit: jobs.MaxPage}); ; {
		page, err := scheduler.Runs(t.Context(), query)
		require.NoError(t, err)
		for _, run := range page.Runs {
			f := firing{run.Job, run.Planned.UnixMilli()}
			runs[f] = append(runs[f], run)
		}
		if query.After = page.Next; page.Next == "" {
			return runs
		}
	}
}

// readLedger counts how often each firing began.
func readLedger(t *testing.T, path string) map[firing]int {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	begun, attempts := map[firing]int{}, map[int64]bool{}
	for line := range strings.Lines(string(text)) {
		var f firing
		var attempt, at int64
		_, err := fmt.Sscan(line, &f.job, &f.planned, &attempt, &at)
		require.NoError(t, err)
		require.False(t, attempts[attempt], "an attempt ran twice: %s", line)
		require.GreaterOrEqual(t, at, f.planned, "a run was early: %s", line)
		attempts[attempt] = true
		begun[f]++
	}
	return begun
}
