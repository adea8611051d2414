package jobs_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

func (r *rig) enqueue(requests ...jobs.Request) {
	r.t.Helper()
	require.NoError(r.t, r.Enqueue(ctx, requests...))
	r.clock.Advance(0)
}

func (r *rig) withdraw(job string, keys ...string) int {
	r.t.Helper()
	n, err := r.Withdraw(ctx, job, keys...)
	require.NoError(r.t, err)
	return n
}

// served tells the calls of handlers as "key params start".
func (r *rig) served() []string {
	return each(r.called(), func(run jobs.Run) string { return fmt.Sprint(run.Key, " ", run.Params, " ", since(run.Started)) })
}

func many(job string, n int, params string) []jobs.Request {
	return slices.Repeat([]jobs.Request{{Job: job, Params: params}}, n)
}

func TestRequestsRunAtTheirTimesAndSurviveARestart(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(jobs.Job{Name: "remind", Handler: "ok", Params: "own", Missed: jobs.SkipMissed, Overlap: jobs.SkipOverlap})
		r.enqueue(
			jobs.Request{Job: "remind", Key: "b", Params: "x", At: start.Add(2 * time.Hour)},
			jobs.Request{Job: " remind ", Key: "a", At: start.Add(time.Hour)},
			jobs.Request{Job: "remind", Params: "now"},
		)
		assert.Equal(t, 2, r.get("remind").Requests)
		assert.Equal(t, start.Add(time.Hour), r.get("remind").NextRequest)
		r.clock.Advance(time.Hour)
		r.down(day)
		assert.Equal(t, []string{" now 0s", "a own 1h", "b x 25h"}, r.served())
		r.expect("remind", "0s succeeded", "1h succeeded", "2h succeeded from 25h")
		assert.Equal(t, jobs.ByRequest, r.runs("remind")[1].Cause)
		assert.Equal(t, "a", r.runs("remind")[1].Key)
		assert.Zero(t, r.get("remind").Requests)
	})
}

func TestEnqueueStoresAllOrNone(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("mail", "ok"))
		good := jobs.Request{Job: "mail"}
		assert.ErrorIs(t, r.Enqueue(ctx, good, jobs.Request{Job: "absent"}), jobs.ErrNotFound)
		for field, bad := range map[string]jobs.Request{
			"job":    {},
			"key":    {Job: "mail", Key: strings.Repeat("k", jobs.MaxKey+1)},
			"params": {Job: "mail", Params: "\x00"},
			"at":     {Job: "mail", At: start.AddDate(300, 0, 0)},
		} {
			assert.Equal(t, "requests[1]."+field, fieldOf(t, r.Enqueue(ctx, good, bad)))
		}
		r.enqueue()
		assert.Empty(t, r.called())
		assert.Zero(t, r.withdraw("mail", "", "\x00", "absent"))
		_, err := r.Withdraw(ctx, "absent", "key")
		assert.ErrorIs(t, err, jobs.ErrNotFound)
	})
}

func TestKeysReplaceWhatWaits(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("a", "sleep"), job("b", "ok"))
		at := func(key, params string, minutes time.Duration) jobs.Request {
			return jobs.Request{Job: "a", Key: key, Params: params, At: start.Add(minutes * time.Minute)}
		}
		r.enqueue(at("later", "1s", 1), at("sooner", "1s", 9), at("gone", "1s", 1), at("long", "1s", 5), at("long", "10m", 0))
		r.enqueue(at("later", "2s", 3), at("sooner", "2s", 2), jobs.Request{Job: "b", Key: "gone", At: start.Add(time.Hour)})
		assert.Equal(t, 1, r.withdraw("a", "gone", "gone", "long"), "the one that runs goes on")
		r.enqueue(at("long", "3s", 0))
		r.enqueue(at("long", "4s", 4))
		r.clock.Advance(time.Hour)
		assert.Equal(t, []string{"long 10m 0s", "sooner 2s 2m", "later 2s 3m", "long 4s 10m", "gone  1h"}, r.served())
	})
}

func TestARequestBetweenAttemptsWaitsAndHoldsNoSlot(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.handle("picky", func(_ context.Context, run jobs.Run) error {
			if run.Params == "later" && r.clock.Since(start) < time.Hour {
				return jobs.Postpone(time.Hour)
			}
			return nil
		})
		r.put(jobs.Job{Name: "j", Handler: "picky", Concurrency: 1})
		for _, key := range []string{"kept", "replaced", "withdrawn"} {
			r.enqueue(jobs.Request{Job: "j", Key: key, Params: "later"})
		}
		r.enqueue(jobs.Request{Job: "j", Key: "replaced", Params: "new"})
		assert.Equal(t, 1, r.withdraw("j", "withdrawn"))
		r.clock.Advance(day)
		assert.Equal(t, []string{"kept succeeded", "replaced canceled", "withdrawn canceled", "replaced succeeded"},
			each(r.runs("j"), func(run jobs.Run) string { return fmt.Sprint(run.Key, " ", run.State) }))
		assert.Len(t, r.called(), 5)
	})
}

func TestConcurrency(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(
			job("default", "sleep"),
			jobs.Job{Name: "two", Handler: "sleep", Concurrency: 2, Timeout: jobs.Duration(61 * time.Second)},
			jobs.Job{Name: "mixed", Handler: "sleep", Params: "1m", Concurrency: 2, Overlap: jobs.AllowOverlap},
		)
		r.enqueue(slices.Concat(many("default", 150, "1m"), many("two", 5, "1m"), many("mixed", 1, "1m"))...)
		r.runNow("mixed")
		r.runNow("mixed")
		assert.Equal(t, []int{100, 2, 2}, []int{r.get("default").Running, r.get("two").Running, r.get("mixed").Running})
		backlogs, err := r.Backlogs(ctx)
		require.NoError(t, err)
		assert.Equal(t, []jobs.Backlog{{Handler: "sleep", Due: 54, Oldest: start}}, backlogs)
		r.clock.Advance(time.Hour)
		r.expect("two", "0s succeeded", "0s succeeded", "0s succeeded from 1m", "0s succeeded from 1m", "0s succeeded from 2m")
		r.expect("mixed", "0s succeeded", "0s succeeded", "0s succeeded from 1m")
		assert.Len(t, r.runs("default"), 150)
	})
}

func TestRequestsAreOutsideTheOverlapPolicy(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for _, overlap := range []jobs.OverlapPolicy{jobs.WaitOverlap, jobs.SkipOverlap, jobs.ReplaceOverlap} {
			name := string(overlap)
			r.put(jobs.Job{Name: name, Handler: "sleep", Params: "1m", Overlap: overlap})
			r.enqueue(many(name, 1, "")...)
			r.runNow(name)
			r.enqueue(many(name, 1, "")...)
			assert.Equal(t, 3, r.get(name).Running, name)
		}
		r.runNow("replace")
		r.clock.Advance(time.Minute)
		r.expect("replace", "0s succeeded", "0s canceled", "0s succeeded", "0s succeeded")
	})
}

func TestABacklogHoldsUpNoOtherJob(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.restart(jobs.WithWorkers(2))
		r.put(job("bulk", "sleep"), job("urgent", "sleep"))
		r.enqueue(many("bulk", 40, "1s")...)
		r.clock.Advance(time.Second / 2)
		r.enqueue(many("urgent", 1, "1s")...)
		r.clock.Advance(time.Minute)
		assert.LessOrEqual(t, since(r.runs("urgent")[0].Started), jobs.Duration(2*time.Second))
		assert.Len(t, r.runs("bulk"), 40)
	})
}

func TestPauseHoldsARequestBetweenAttempts(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(jobs.Job{Name: "j", Handler: "fail", Attempts: 2})
		r.enqueue(jobs.Request{Job: "j"})
		r.clock.Advance(0)
		require.NoError(t, r.Pause(ctx, "j"))
		r.clock.Advance(time.Hour)
		assert.Len(t, r.called(), 1)
		require.NoError(t, r.Resume(ctx, "j"))
		r.clock.Advance(0)
		assert.Len(t, r.called(), 2)
		r.expect("j", "0s failed")
	})
}

func TestPauseHoldsRequestsAndDeleteDropsThem(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(jobs.Job{Name: "j", Handler: "ok", Paused: true}, jobs.Job{Name: "parent", Handler: "ok", Children: []string{"j"}})
		r.enqueue(many("j", 10_001, "old")...)
		assert.ErrorIs(t, r.Delete(ctx, "j"), jobs.ErrConflict)
		assert.Equal(t, 10_001, r.get("j").Requests, "a refusal loses nothing")
		require.NoError(t, r.Delete(ctx, "j", "parent"))

		r.put(jobs.Job{Name: "j", Handler: "ok", Paused: true})
		r.enqueue(many("j", 1, "new")...)
		r.clock.Advance(time.Hour)
		require.NoError(t, r.Resume(ctx, "j"))
		r.clock.Advance(0)
		assert.Equal(t, []string{" new 1h"}, r.served())
	})
}

func TestListingRequests(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("j", "ok"))
		for i, key := range []string{"user-3", "user-1", "other", "user-2", ""} {
			r.enqueue(jobs.Request{Job: "j", Key: key, At: start.Add(time.Duration(1+i/3) * time.Hour)})
		}
		keys := func(query jobs.RequestQuery) (keys []string) {
			for {
				page, err := r.Requests(ctx, query)
				require.NoError(t, err)
				keys = append(keys, each(page.Requests, func(r jobs.Request) string { return r.Key })...)
				if query.After = page.Next; page.Next == "" {
					return keys
				}
			}
		}
		assert.Equal(t, []string{"user-3", "user-1", "other", "user-2", ""}, keys(jobs.RequestQuery{Job: "j", Limit: 2}))
		assert.Equal(t, []string{"user-1", "user-2", "user-3"}, keys(jobs.RequestQuery{Job: "j", Key: "user-", Limit: 2}))
		counts, err := r.Counts(ctx, nil)
		require.NoError(t, err)
		assert.Equal(t, 5, counts.Requests)
	})
}

func TestTypedParameters(t *testing.T) {
	type reminder struct{ User int }
	const remind jobs.Typed[reminder] = "remind"
	onBoth(t, func(t *testing.T, r *rig) {
		var got []reminder
		remind.Handle(r.Scheduler, func(_ context.Context, _ jobs.Run, value reminder) error {
			got = append(got, value)
			return nil
		})
		r.put(jobs.Job{Name: "remind", Handler: "remind", Attempts: 5, Concurrency: 1})
		request, err := remind.Request(reminder{7})
		require.NoError(t, err)
		r.enqueue(request, jobs.Request{Job: "remind", Params: `{"User": "ann"}`})
		r.clock.Advance(time.Hour)
		assert.Equal(t, []reminder{{7}}, got)
		failed := r.runs("remind")[1]
		assert.Equal(t, []any{jobs.Failed, 1}, []any{failed.State, failed.Attempt})
		assert.Contains(t, failed.Message, "reminder.User of type int")
		_, err = jobs.Typed[float64]("remind").Request(math.NaN())
		assert.ErrorIs(t, err, jobs.ErrInvalid)
	})
}

func TestARerunKeepsItsKey(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("j", "sleep"))
		r.enqueue(jobs.Request{Job: "j", Key: "k", Params: "10m"})
		r.clock.Advance(10 * time.Minute)
		first := r.runs("j")[0].ID
		r.enqueue(jobs.Request{Job: "j", Key: "k", Params: "1m", At: start.Add(15 * time.Minute)})
		_, err := r.Rerun(ctx, first)
		require.NoError(t, err)
		_, err = r.Rerun(ctx, first)
		assert.ErrorIs(t, err, jobs.ErrConflict)
		r.clock.Advance(time.Hour)
		assert.Equal(t, []string{"k 10m 0s", "k 10m 10m", "k 1m 20m"}, r.served())
	})
}

func TestRequestsOutlastAClockThatWasAhead(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("now", "later"), job("dated", "later"), job("overdue", "later"))
		r.enqueue(jobs.Request{Job: "dated", Params: "before", At: start.Add(time.Hour)})
		r.clock.Jump(year)
		r.enqueue(jobs.Request{Job: "now", Params: "during"}, jobs.Request{Job: "dated", Params: "far", At: start.Add(2 * year)})
		r.enqueue(jobs.Request{Job: "overdue", Params: "overdue", At: start.Add(2 * time.Hour)})
		r.stop()
		r.clock.Jump(-year)
		r.restart()
		r.handle("later", succeed)
		r.clock.Advance(day)
		assert.Equal(t, []string{" during 0s", " before 1h", " overdue 2h"}, r.served())
	})
}
