package jobs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

// docs/requests.md describes each of these effects.
func TestAnOldProcessPutsItsJobsDuringADeploy(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		oldJobs := []jobs.Job{
			{Name: "mail", Handler: "ok"},
			{Name: "paused", Handler: "ok"},
			job("dropped", "ok"),
			job("migrate", "ok", jobs.At(start)),
			job("tick", "ok", jobs.Every(time.Hour)),
		}
		newJobs := []jobs.Job{
			{Name: "mail", Handler: "ok", Rate: jobs.Rate{Starts: 1, Per: day}},
			job("added", "ok"),
			job("migrate", "ok"),
			job("tick", "ok", jobs.Every(2*time.Hour)),
		}
		r.put(oldJobs...)
		r.clock.Advance(10 * time.Minute)
		r.put(newJobs...)
		require.NoError(t, r.Delete(ctx, "dropped"))
		require.NoError(t, r.Pause(ctx, "paused"))
		r.enqueue(append(many("mail", 5, ""), jobs.Request{Job: "mail", At: start.Add(day)})...)
		r.clock.Advance(10 * time.Minute)
		require.Len(t, r.runs("mail"), 1)

		r.put(oldJobs...)
		r.clock.Advance(0)
		assert.Len(t, r.runs("mail"), 5, "the rate is gone")
		assert.Equal(t, 1, r.get("mail").Requests, "no request is lost")
		assert.True(t, r.get("paused").Paused)
		assert.Equal(t, []string{"added", "dropped"}, []string{r.get("added").Name, r.get("dropped").Name})
		assert.Equal(t, start.Add(80*time.Minute), r.get("tick").Next, "the interval counts from this Put")
		r.expect("migrate", "0s succeeded")
	})
}
