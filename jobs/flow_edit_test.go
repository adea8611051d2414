package jobs_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

func TestJoinStopsWaitingForAParentThatLeavesTheFlow(t *testing.T) {
	for name, edit := range map[string]func(r *rig){
		"its own link":      func(r *rig) { r.put(step("late", "ok", "")) },
		"a link further up": func(r *rig) { r.put(step("slow", "sleep", "1h")) },
		"a deletion": func(r *rig) {
			r.put(step("root", "ok", "", "quick"))
			require.NoError(r.t, r.Delete(ctx, "slow"))
		},
		"the end of a large put": func(r *rig) {
			var many []jobs.Job
			for i := range 1100 {
				many = append(many, job(fmt.Sprint("z", i), "ok"))
			}
			r.put(append(many, step("late", "ok", ""))...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, r *rig) {
				r.put(step("root", "ok", "", "quick", "slow"), step("quick", "ok", "", "report"),
					step("slow", "sleep", "1h", "late"), step("late", "ok", "", "report"), join("report", "mail"), job("mail", "ok"))
				root := r.runNow("root")
				r.clock.Advance(time.Minute)
				r.expect("report")
				edit(r)
				r.clock.Advance(2 * time.Hour)
				r.expect("report", "0s succeeded from 1m")
				r.expect("mail", "0s succeeded from 1m")
				require.Len(t, r.runs("report"), 1)
				report := r.runs("report")[0]
				assert.Equal(t, []int64{root.ID, r.runs("quick")[0].ID}, []int64{report.Flow, report.Parent})
			})
		})
	}
}

func TestJoinRunsWhenADeletionCancelsTheLastRunOfItsFlow(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(step("root", "ok", "", "quick", "stuck"), step("quick", "ok", "", "report"), step("stuck", "absent", "", "report"), join("report"))
		r.runNow("root")
		r.put(step("root", "ok", "", "quick"))
		r.clock.Advance(time.Minute)
		r.expect("report") // the run of stuck is open, and still leads to it

		require.NoError(t, r.Delete(ctx, "stuck"))
		r.clock.Advance(0)
		r.expect("report", "0s succeeded from 1m")
	})
}

func TestJoinStillWaitsForTheParentsThatRemain(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(step("root", "ok", "", "quick", "slow", "slower"), step("quick", "ok", "", "report"),
			step("slow", "sleep", "1h", "report"), step("slower", "sleep", "2h", "report"), join("report"))
		r.runNow("root")
		r.put(step("slower", "sleep", "2h"))
		r.clock.Advance(3 * time.Hour)
		r.expect("report", "0s succeeded from 1h")
	})
}

func TestWaitingJoinThatBecomesAPlainChildRunsForEachSuccess(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(step("root", "ok", "", "quick", "slow", "report"), step("quick", "ok", "", "report"), step("slow", "sleep", "1h", "report"), join("report"))
		r.runNow("root")
		r.clock.Advance(time.Minute)
		r.put(job("report", "ok"))
		r.clock.Advance(2 * time.Hour)
		r.expect("report", "0s succeeded from 1m", "0s succeeded from 1m", "0s succeeded from 1h")
	})
}

func TestAnEditLeavesAJoinThatHasItsRecord(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(step("root", "ok", "", "slow", "report"), step("slow", "sleep", "1h"), step("stranger", "ok", "", "report"), join("report"))
		require.NoError(t, r.Pause(ctx, "report"))
		r.runNow("root")
		require.NoError(t, r.Resume(ctx, "report"))
		require.NoError(t, r.Delete(ctx, "stranger"))
		r.clock.Advance(2 * time.Hour)
		r.expect("report", "0s skipped")
	})
}

func TestJoinIsSkippedWhenARequestReplacesItsParent(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		root := step("root", "fail", "", "report")
		root.Attempts = 2
		r.put(root, join("report"))
		require.NoError(t, r.Enqueue(ctx, jobs.Request{Job: "root", Key: "k"}))
		r.clock.Advance(0)
		require.NoError(t, r.Enqueue(ctx, jobs.Request{Job: "root", Key: "k", At: start.Add(day)}))
		r.expect("report", "0s skipped")
	})
}
