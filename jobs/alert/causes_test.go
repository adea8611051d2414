package alert_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
)

var everything = alert.Channel{Name: "ops", Default: true}

func TestAFinalFailureAndARecovery(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		r := newRig(t, target)
		chat := r.chat(everything)
		failed := r.runNow(jobs.Job{Name: "nightly", Owner: "Ann", Params: "no rows\nat line 2", Attempts: 2, Backoff: jobs.Duration(4 * time.Second)})
		r.settle()
		assert.Empty(t, chat.Messages(), "a retry is to come")
		r.pass(4*time.Second, time.Second)
		recovered := r.runNow(jobs.Job{Name: "nightly"})
		r.runNow(jobs.Job{Name: "nightly"})
		r.settle()
		assert.Equal(t, []string{
			fmt.Sprintf("Punctual\n\nJob nightly failed (run %d, attempt 2): no rows [owner: Ann]\n%s", failed.ID, linkTo(failed)),
			fmt.Sprintf("Punctual\n\nJob nightly has recovered (run %d): 1 had failed in a row\n%s", recovered.ID, linkTo(recovered)),
		}, chat.Messages())
	})
}

func TestAMissedTime(t *testing.T) {
	r := newRig(t, sqliteFile(t))
	chat := r.chat(everything)
	r.put(jobs.Job{Name: "hourly", Handler: "echo", Missed: jobs.SkipMissed, Triggers: []jobs.Trigger{jobs.Cron("0 * * * *")}})
	r.stop()
	r.clock.Advance(150 * time.Minute)
	r.restart("")
	r.settle()
	require.Len(t, chat.Messages(), 1)
	assert.Regexp(t, `Job hourly missed its time \(run \d+\): 2 not run, from 2027-03-01T01:00:00Z on`, chat.Messages()[0])
}

func TestASlowRunIsToldOfOnceWhileItRuns(t *testing.T) {
	r := newRig(t, sqliteFile(t))
	chat := r.chat(everything)
	r.runNow(jobs.Job{Name: "in time", Handler: "sleep", Params: "9s", ExpectedDuration: jobs.Duration(10 * time.Second)})
	slow := r.runNow(jobs.Job{Name: "slow", Handler: "sleep", Params: "1m", ExpectedDuration: jobs.Duration(10 * time.Second)})
	r.pass(20*time.Second, 5*time.Second)
	want := []string{fmt.Sprintf("Punctual\n\nJob slow is slow (run %d): running for 15s, and it should take 10s\n%s", slow.ID, linkTo(slow))}
	assert.Equal(t, want, chat.Messages())

	r.step = r.Stepper() // as another process would see it
	r.pass(2*time.Minute, 20*time.Second)
	assert.Equal(t, want, chat.Messages())

	r.runNow(jobs.Job{Name: "brief", Handler: "sleep", Params: "2s", ExpectedDuration: jobs.Duration(time.Second)})
	r.pass(10*time.Second, 5*time.Second)
	require.Len(t, chat.Messages(), 2, "it ended between two looks")
	assert.Contains(t, chat.Messages()[1], "it took 2s, and should take 1s")
}

func TestAStuckRun(t *testing.T) {
	r := newRig(t, sqliteFile(t))
	chat := r.chat(alert.Channel{Name: "ops", Default: true, Events: []alert.Event{alert.RunStuck}})
	r.runNow(jobs.Job{Name: "deaf", Handler: "sleep", Params: "90s", Timeout: jobs.Duration(time.Second)})
	canceled := r.runNow(jobs.Job{Name: "stubborn", Handler: "sleep", Params: "90s"})
	require.NoError(t, r.scheduler.Cancel(ctx, canceled.ID))
	r.pass(2*time.Minute, 10*time.Second)
	all := strings.Join(chat.Messages(), "\n")
	assert.Equal(t, 2, strings.Count(all, "is stuck"), all)
	assert.Regexp(t, `Job deaf is stuck .* its timeout is 1s`, all)
	assert.Regexp(t, `Job stubborn is stuck .* does not stop when asked to`, all)
}

func TestAnAppWithNoWorker(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		r := newRig(t, target)
		chat := r.chat(alert.Channel{Name: "billing team"})
		require.NoError(t, r.SetAppChannels(ctx, "billing", "billing team"))
		others := r.chat(everything)
		r.put(jobs.Job{Name: "a", App: "billing", Handler: "h"}, jobs.Job{Name: "b", App: "retired", Handler: "h", Paused: true})

		r.pass(40*time.Second, 20*time.Second)
		r.live = []string{"billing"}
		r.pass(40*time.Second, 20*time.Second)
		assert.Empty(t, chat.Messages(), "it only restarted")

		r.live = nil
		r.pass(90*time.Second, 30*time.Second)
		r.restart("")
		r.pass(90*time.Second, 30*time.Second)
		r.live = []string{"billing"}
		r.settle()
		assert.Equal(t, []string{
			"Punctual\n\nApp billing has no live worker: 1 of its jobs cannot run\n" + consoleURL + "/workers",
			"Punctual\n\nApp billing has a live worker again\n" + consoleURL + "/workers",
		}, chat.Messages())
		assert.Empty(t, others.Messages())
	})
}
