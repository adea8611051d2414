//go:build unix

package clustertest

import (
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

func TestRequestsThroughKills(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { killWhileServing(t, filepath.Join(t.TempDir(), "jobs.db")) })
	t.Run("postgres", func(t *testing.T) { killWhileServing(t, pgtest.URL(t)) })
}

func killWhileServing(t *testing.T, target string) {
	t.Parallel()
	const slots, total = 4, 60
	c := newCluster(t, target)
	require.NoError(t, c.Put(ctx, jobs.Job{Name: "serve", Handler: "sleep", Concurrency: slots}))
	requests := make([]jobs.Request, total)
	for i := range requests {
		requests[i] = jobs.Request{Job: "serve", Key: fmt.Sprint(i), Params: "20ms"}
	}
	// The kill surely interrupts two. One of them is replaced meanwhile, and the other starts again.
	requests[0].Params = "2h"
	require.NoError(t, c.Enqueue(ctx, append([]jobs.Request{{Job: "serve", Key: "long", Params: "1h"}}, requests...)...))
	c.start("victim", shortLease)
	c.awaitLine("start serve")
	c.signal("victim", syscall.SIGKILL)
	require.NoError(t, c.Enqueue(ctx, jobs.Request{Job: "serve", Key: "0", Params: "1ms"}))
	c.start("b", shortLease)
	c.start("c", shortLease)

	var long jobs.Run
	c.await("the interrupted request to start again", func() bool {
		page, _ := c.Runs(ctx, jobs.RunQuery{States: []jobs.State{jobs.Running}})
		i := slices.IndexFunc(page.Runs, func(run jobs.Run) bool { return run.Params == "1h" && run.Attempt > 1 })
		if i >= 0 {
			long = page.Runs[i]
		}
		return i >= 0
	})
	require.NoError(t, c.Cancel(ctx, long.ID))
	var page jobs.RunPage
	c.await("all to succeed", func() bool {
		page, _ = c.Runs(ctx, jobs.RunQuery{States: []jobs.State{jobs.Succeeded}, Limit: jobs.MaxPage})
		return len(page.Runs) >= total
	})

	attempts, err := c.Attempts(ctx, long.ID)
	require.NoError(t, err)
	canceled, err := c.Runs(ctx, jobs.RunQuery{States: []jobs.State{jobs.Canceled}})
	require.NoError(t, err)
	i := slices.IndexFunc(canceled.Runs, func(run jobs.Run) bool { return run.Key == "0" })
	require.GreaterOrEqual(t, i, 0)
	assert.Equal(t, 1, canceled.Runs[i].Attempt, "no attempt follows that of a replaced request")
	freed, keys := canceled.Runs[i].Ended, map[string]jobs.Run{}
	for _, run := range page.Runs {
		keys[run.Key] = run
		more, err := c.Attempts(ctx, run.ID)
		require.NoError(t, err)
		attempts = append(attempts, more...)
	}
	assert.Len(t, page.Runs, total)
	assert.Len(t, keys, total, "one success for each key")
	assert.False(t, keys["0"].Started.Before(freed), "two with one key at once")
	assert.Equal(t, slots, mostAtOnce(attempts))
	c.await("every slot to be free", func() bool { job, err := c.Get(ctx, "serve"); return err == nil && job.Running+job.Requests == 0 })
}

func mostAtOnce(attempts []jobs.Attempt) (most int) {
	for _, a := range attempts {
		others := slices.DeleteFunc(slices.Clone(attempts), func(b jobs.Attempt) bool {
			return b.Started.After(a.Started) || !b.Ended.After(a.Started)
		})
		most = max(most, len(others))
	}
	return most
}
