package jobs_test

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs"
)

var (
	hourly   = []jobs.Trigger{jobs.Every(time.Hour)}
	everyTen = []jobs.Trigger{jobs.Every(10 * time.Second)}
)

func TestMissedPolicies(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(
			job("latest", "ok", hourly...),
			job("once", "ok", jobs.At(start.Add(time.Hour))),
			job("two", "ok", jobs.Every(time.Hour), jobs.Every(90*time.Minute)),
			jobs.Job{Name: "all", Handler: "ok", Triggers: hourly, Missed: jobs.RunAllMissed, Overlap: jobs.SkipOverlap},
			jobs.Job{Name: "skip", Handler: "ok", Triggers: hourly, Missed: jobs.SkipMissed},
			jobs.Job{Name: "lenient", Handler: "ok", Triggers: hourly, Missed: jobs.SkipMissed, MissedThreshold: jobs.Duration(time.Hour)},
			jobs.Job{Name: "delay", Handler: "ok", Triggers: []jobs.Trigger{jobs.FixedDelay(30 * time.Minute)}, Missed: jobs.SkipMissed},
		)
		r.down(185 * time.Minute)
		r.clock.Advance(55 * time.Minute)
		r.expect("latest", "1h missed x2", "3h succeeded from 3h5m", "4h succeeded")
		r.expect("once", "1h succeeded from 3h5m")
		r.expect("two", "1h missed x3", "3h succeeded from 3h5m", "4h succeeded")
		r.expect("all", "1h succeeded from 3h5m", "2h succeeded from 3h5m", "3h succeeded from 3h5m", "4h succeeded")
		r.expect("skip", "1h missed x3", "4h succeeded")
		r.expect("lenient", r.story("latest")...)
		r.expect("delay", "30m missed", "3h35m succeeded")
	})
}

func TestTwoDaysDownIsOneLateRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.stop()
		r.put(job("fast", "ok", jobs.Every(time.Second)))
		r.down(2 * day)
		r.expect("fast", "1s missed x172799", "48h succeeded")
	})
}

func TestOverlapPolicies(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for _, overlap := range []jobs.OverlapPolicy{jobs.WaitOverlap, jobs.SkipOverlap, jobs.AllowOverlap, jobs.ReplaceOverlap} {
			r.put(jobs.Job{Name: string(overlap), Handler: "sleep", Params: "22s", Triggers: everyTen, Overlap: overlap})
		}
		r.clock.Advance(41 * time.Second)
		r.expect("wait", "10s succeeded", "20s missed", "30s running from 32s")
		r.expect("skip", "10s succeeded", "20s skipped", "30s skipped", "40s running")
		r.expect("allow", "10s succeeded", "20s running", "30s running", "40s running")
		r.expect("replace", "10s canceled", "20s canceled", "30s canceled", "40s running")
		assert.Equal(t, 3, r.get("allow").Running)
	})
}

func TestOverlapAppliesToManualRuns(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		overlaps := []jobs.OverlapPolicy{jobs.WaitOverlap, jobs.SkipOverlap, jobs.AllowOverlap, jobs.ReplaceOverlap}
		for _, overlap := range overlaps {
			r.put(jobs.Job{Name: string(overlap), Handler: "sleep", Params: "5s", Overlap: overlap})
		}
		for range 3 {
			for _, overlap := range overlaps {
				r.runNow(string(overlap))
			}
			r.clock.Advance(time.Second)
		}
		r.clock.Advance(time.Minute)
		r.expect("wait", "0s succeeded", "1s succeeded from 5s", "2s succeeded from 10s")
		r.expect("skip", "0s succeeded", "1s skipped", "2s skipped")
		r.expect("allow", "0s succeeded", "1s succeeded", "2s succeeded")
		r.expect("replace", "0s canceled", "1s canceled", "2s succeeded")
	})
}

func TestRetries(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		succeedThirdTime := func(ctx context.Context, run jobs.Run) error {
			if jobs.SetMessage(ctx, "12 rows"); run.Attempt < 3 {
				return errBoom
			}
			return nil
		}
		r.handle("third", succeedThirdTime)
		r.handle("permanent", func(context.Context, jobs.Run) error { return errorhandling.Permanent(errBoom) })
		minute := jobs.Duration(time.Minute)
		for _, name := range []string{"third", "fail", "permanent"} {
			r.put(jobs.Job{Name: name, Handler: name, Attempts: 4, Backoff: minute})
		}
		third, failing, permanent := r.runNow("third"), r.runNow("fail"), r.runNow("permanent")
		waiting := r.getRun(third.ID)
		assert.Equal(t, jobs.Retrying, waiting.State)
		assert.WithinRange(t, waiting.RetryAt, start.Add(time.Minute), start.Add(72*time.Second))
		r.runNow("third") // waits for the retries
		r.down(0)         // which survive a restart
		r.handle("third", succeedThirdTime)
		r.clock.Advance(time.Hour)

		done := r.getRun(third.ID)
		assert.Equal(t, []any{jobs.Succeeded, 3, "12 rows", "one"}, []any{done.State, done.Attempt, done.Message, done.Node})
		assert.Equal(t, done.Ended, r.runs("third")[1].Started)
		attempts := r.attempts(third.ID)
		assert.Equal(t, []string{"boom", "boom", "12 rows"}, each(attempts, func(a jobs.Attempt) string { return a.Message }))
		assert.Equal(t, third.ID, attempts[0].ID)
		assert.GreaterOrEqual(t, attempts[2].Started.Sub(attempts[1].Ended), 2*time.Minute)
		assert.Len(t, r.attempts(failing.ID), 4)
		assert.Len(t, r.attempts(permanent.ID), 1)
		assert.Equal(t, 1, r.get("fail").Failures)
		assert.Zero(t, r.get("third").Failures)
	})
}

func TestTimeout(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(jobs.Job{Name: "slow", Handler: "sleep", Params: "1h", Timeout: jobs.Duration(time.Minute), Attempts: 2})
		id := r.runNow("slow").ID
		r.clock.Advance(time.Hour)
		run := r.getRun(id)
		assert.Equal(t, []any{jobs.Failed, 2}, []any{run.State, run.Attempt})
		assert.Contains(t, run.Message, "timed out after 1m")
		assert.Equal(t, start.Add(time.Minute), r.attempts(id)[0].Ended)
	})
}

func TestChildren(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(
			jobs.Job{Name: "parent", Handler: "sleep", Params: "1m", Triggers: hourly, Children: []string{"good", "bad", "held"}},
			jobs.Job{Name: "good", Handler: "ok", Params: "own", Children: []string{"grandchild"}},
			jobs.Job{Name: "bad", Handler: "fail", Children: []string{"grandchild"}},
			jobs.Job{Name: "held", Handler: "ok", Paused: true},
			job("grandchild", "ok"),
		)
		r.clock.Advance(90 * time.Minute)
		r.expect("good", "1h succeeded from 1h1m")
		r.expect("bad", "1h failed from 1h1m")
		r.expect("held", "1h skipped")
		r.expect("grandchild", "1h succeeded from 1h1m")
		assert.Equal(t, []any{jobs.ByParent, "own"}, []any{r.runs("good")[0].Cause, r.runs("good")[0].Params})

		err := r.Put(ctx, jobs.Job{Name: "grandchild", Handler: "ok", Children: []string{"held", "parent"}})
		assert.Equal(t, "children[1]", fieldOf(t, err))
		assert.ErrorContains(t, err, "grandchild → parent → good → grandchild")
		assert.ErrorIs(t, r.Delete(ctx, "grandchild"), jobs.ErrConflict)
		assert.ErrorIs(t, r.Delete(ctx, "good", "bad"), jobs.ErrConflict)
		assert.NoError(t, r.Delete(ctx, "good", "parent"))
	})
}

func TestNoHandlerCanHurtAnother(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var mu sync.Mutex
		var reported []string
		r.restart(
			jobs.WithListener(func(facade.Event) { panic("listener") }),
			jobs.WithErrorHandler(func(f errorhandling.Failure) {
				mu.Lock()
				defer mu.Unlock()
				reported = append(reported, f.Task)
				panic("error handler")
			}))
		r.OnEnd(func(jobs.Run) { runtime.Goexit() })
		r.handle("panic", func(context.Context, jobs.Run) error { panic("bytes \x00\xff" + strings.Repeat("é", 16<<10)) })
		r.handle("exit", func(context.Context, jobs.Run) error { runtime.Goexit(); return nil })
		r.put(job("panic", "panic", hourly...), job("exit", "exit", hourly...), job("fine", "ok", hourly...))
		r.clock.Advance(2 * time.Hour)
		r.expect("panic", "1h failed", "2h failed")
		r.expect("exit", "1h failed", "2h failed")
		r.expect("fine", "1h succeeded", "2h succeeded")
		assert.ElementsMatch(t, []string{"panic", "panic", "exit", "exit"}, reported)
		message := r.runs("panic")[0].Message
		assert.True(t, strings.HasPrefix(message, "panic: bytes \uFFFD\uFFFDé"))
		assert.LessOrEqual(t, len(message), 16<<10)
	})
}

func TestListenersAndMiddleware(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var mu sync.Mutex
		events := map[facade.EventKind]int{}
		var longest time.Duration
		type key struct{}
		r.restart(
			jobs.WithListener(func(e facade.Event) {
				mu.Lock()
				defer mu.Unlock()
				events[e.Kind] += e.Count
				longest = max(longest, e.Duration)
			}),
			jobs.WithMiddleware(func(ctx context.Context, run facade.Run, next facade.Task) error {
				return next(context.WithValue(ctx, key{}, run.Task))
			}))
		r.handle("inspect", func(ctx context.Context, run jobs.Run) error {
			assert.Equal(t, run.Job, ctx.Value(key{}))
			assert.True(t, run.Planned.Equal(executor.Planned(ctx)))
			_, err := r.RunNow(ctx, "fail") // any method may be called from a handler
			return err
		})
		two := []jobs.Trigger{{Every: jobs.Duration(10 * time.Second), EndAt: start.Add(30 * time.Second)}}
		r.put(
			job("inspect", "inspect", jobs.At(start)), job("fail", "fail"),
			jobs.Job{Name: "wait", Handler: "sleep", Params: "25s", Triggers: two},
			jobs.Job{Name: "skip", Handler: "sleep", Params: "25s", Triggers: two, Overlap: jobs.SkipOverlap},
		)
		r.clock.Advance(time.Hour)
		require.Equal(t, map[facade.EventKind]int{facade.Started: 5, facade.Finished: 4, facade.Failed: 1, facade.Missed: 1, facade.Skipped: 2}, events)
		assert.Equal(t, 25*time.Second, longest)
	})
}
