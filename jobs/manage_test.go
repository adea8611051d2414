package jobs_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/cron"
)

func TestWeeklyJobRedeployedDaily(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for i := range 15 {
			weekly := job("weekly", "ok", jobs.Every(7*day), jobs.At(start.Add(time.Hour)))
			if i%2 == 1 { // an edit that leaves the times alone
				weekly.Params, weekly.Triggers = "odd", []jobs.Trigger{jobs.At(start.Add(time.Hour).Local()), jobs.Every(7 * day)}
			}
			r.restart()
			r.put(weekly)
			r.clock.Advance(day)
		}
		r.expect("weekly", "1h succeeded", "168h succeeded", "336h succeeded")
	})
}

func TestOneOffNeverRunsTwice(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for _, triggers := range [][]jobs.Trigger{{jobs.At(start)}, nil, {jobs.At(start)}, {jobs.At(start), jobs.At(start)}} {
			r.put(job("once", "ok", triggers...))
			r.clock.Advance(time.Hour)
		}
		r.expect("once", "0s succeeded")
	})
}

func TestBadJobsAreRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for _, bad := range [][2]string{
			{"name", `{"name":" "}`},
			{"name", `{"name":".."}`},
			{"name", `{"name":"/"}`},
			{"name", `{"name":"good"}`},
			{"name", `{"name":"a\nb"}`},
			{"name", `{"name":"` + strings.Repeat("x", jobs.MaxName+1) + `"}`},
			{"handler", `{"handler":""}`},
			{"params", `{"params":"\u0000"}`},
			{"params", `{"params":"` + strings.Repeat("x", jobs.MaxParams+1) + `"}`},
			{"missed", `{"missed":"never"}`},
			{"missedThreshold", `{"missedThreshold":"1s"}`},
			{"overlap", `{"overlap":"no"}`},
			{"routing", `{"routing":"first"}`},
			{"block", `{"app":"a","block":"x"}`},
			{"timeout", `{"timeout":"-1s"}`},
			{"attempts", `{"attempts":-1}`},
			{"children[0]", `{"children":["nobody"]}`},
			{"children[0]", `{"children":["bad"]}`},
			{"children[1]", `{"children":["good","good"]}`},
			{"triggers[0].cron", `{"triggers":[{}]}`},
			{"triggers[1].cron", `{"triggers":[{"every":"1h"},{"cron":"61 * * * *"}]}`},
			{"triggers[0].cron", `{"triggers":[{"cron":"0 0 30 2 *"}]}`},
			{"triggers[0].cron", `{"triggers":[{"cron":"TZ=Local 0 0 * * *"}]}`},
			{"triggers[0].every", `{"triggers":[{"cron":"* * * * *","every":"1h"}]}`},
			{"triggers[0].every", `{"triggers":[{"every":"5ns"}]}`},
			{"triggers[0].at", `{"triggers":[{"at":"2300-01-01T00:00:00Z"}]}`},
			{"triggers[0].zone", `{"triggers":[{"every":"1h","zone":"Mars"}]}`},
			{"triggers[0].zone", `{"triggers":[{"every":"1h","zone":"Local"}]}`},
			{"triggers[0].zone", `{"triggers":[{"cron":"TZ=Asia/Tokyo 0 0 * * *","zone":"Europe/Rome"}]}`},
			{"triggers[0].dialect", `{"triggers":[{"cron":"* * * * *","dialect":"vixie"}]}`},
			{"triggers[0].endAt", `{"triggers":[{"every":"1h","endAt":"2020-01-01T00:00:00Z"}]}`},
			{"triggers[0].limit", `{"triggers":[{"every":"1h","limit":-1}]}`},
			{"triggers[0].calendar", `{"triggers":[{"every":"1h","calendar":"none"}]}`},
		} {
			candidate := job("bad", "ok")
			require.NoError(t, json.Unmarshal([]byte(bad[1]), &candidate))
			assert.Equal(t, bad[0], fieldOf(t, r.Put(ctx, job("good", "ok"), candidate)), "%.100s", bad[1])
		}
		assert.ErrorIs(t, r.Put(ctx, job("bad", "ok", jobs.Cron("0 0 9 ? * 2"))), cron.ErrAmbiguous)
		counts, err := r.Counts(ctx, nil)
		require.NoError(t, err)
		assert.Zero(t, counts, "nothing of a refused call is stored")
	})
}

func TestTextStaysText(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		name, params := `报表'; DROP TABLE "x" -- %s $1 {a,b} \`, " NULL\r\n\t\\\"{}<b> "
		r.put(jobs.Job{Name: " " + name + "\r\n", Handler: " ok", Params: params, Overlap: "Skip "})
		r.runNow(name)
		got := r.get(name)
		assert.Equal(t, []any{name, params, jobs.SkipOverlap}, []any{got.Name, got.Params, got.Overlap})
		assert.Equal(t, params, r.runs(name)[0].Params)
		_, err := r.Get(ctx, "\x00\xff")
		assert.ErrorIs(t, err, jobs.ErrNotFound)
	})
}

func TestVersionsAndDryRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("same", "ok"), job("edited", "ok"))
		list := []jobs.Job{job("same", "ok"), job("edited", "fail"), job("new", "ok")}
		want := []jobs.Change{
			{Job: "same", Action: jobs.Unchanged, Version: 1},
			{Job: "edited", Action: jobs.Updated, Version: 2},
			{Job: "new", Action: jobs.Created, Version: 1},
		}
		stale := r.get("edited")
		for _, dry := range []bool{true, false} {
			assert.Equal(t, stale, r.get("edited"))
			changes, err := r.Apply(ctx, jobs.PutOptions{DryRun: dry}, list...)
			require.NoError(t, err)
			assert.Equal(t, want, changes)
		}
		assert.Equal(t, stale.ID, r.get("edited").ID)
		assert.ErrorIs(t, r.Put(ctx, stale.Job), jobs.ErrConflict)
		_, err := r.Apply(ctx, jobs.PutOptions{CreateOnly: true}, job("same", "ok"))
		assert.ErrorIs(t, err, jobs.ErrConflict)

		fresh, wins := r.get("edited").Job, make(chan bool, 8)
		var editors sync.WaitGroup
		for i := range cap(wins) {
			editors.Go(func() {
				mine := fresh
				if mine.Params = fmt.Sprint(i); r.Put(ctx, mine) == nil {
					wins <- true
				}
			})
		}
		editors.Wait()
		assert.Len(t, wins, 1)
	})
}

func TestPauseAndResume(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		minutely := jobs.Job{Name: "minutely", Handler: "ok", Missed: jobs.RunAllMissed, Triggers: []jobs.Trigger{jobs.Every(time.Minute)}}
		r.put(minutely, job("once", "ok", jobs.At(start.Add(5*time.Minute))))
		require.NoError(t, r.Pause(ctx, "minutely", "once"))
		minutely.Params = "edited"
		r.put(minutely)
		assert.True(t, r.get("minutely").Paused)
		assert.Zero(t, r.get("minutely").Next)
		r.clock.Advance(630 * time.Second)
		r.runNow("minutely")
		assert.ErrorIs(t, r.Resume(ctx, "minutely", "nobody"), jobs.ErrNotFound)
		require.NoError(t, r.Resume(ctx, "minutely", "once"))
		r.clock.Advance(time.Minute)
		r.expect("minutely", "1m skipped x10", "10m30s succeeded", "11m succeeded")
		r.expect("once", "5m succeeded from 10m30s")

		r.stop()
		r.clock.Advance(150 * time.Second)
		require.NoError(t, r.Resume(ctx, "minutely"), "not paused, so what is overdue stays")
		r.down(0)
		assert.Len(t, r.runs("minutely"), 6)
	})
}

func TestPauseGroup(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		member := func(name, group string) jobs.Job {
			return jobs.Job{Name: name, Group: group, Handler: "ok", Triggers: hourly}
		}
		r.put(member("old", "g"), member("own", "g"), member("moved", "g"))
		require.NoError(t, r.Pause(ctx, "own"))
		require.NoError(t, r.PauseGroup(ctx, "g"))
		assert.ErrorIs(t, r.PauseGroup(ctx, "typo"), jobs.ErrNotFound)
		r.put(member("new", "g"))
		r.clock.Advance(150 * time.Minute)
		assert.Empty(t, r.called())
		r.put(member("moved", "h"))
		require.NoError(t, r.ResumeGroup(ctx, "g"))
		r.clock.Advance(time.Hour)
		for _, name := range []string{"old", "new", "moved"} {
			r.expect(name, "1h skipped x2", "3h succeeded")
		}
		r.expect("own")
	})
}

func TestCancel(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(jobs.Job{Name: "slow", Handler: "sleep", Params: "1h", Attempts: 3}, jobs.Job{Name: "fail", Handler: "fail", Attempts: 3})
		running, queued, retrying := r.runNow("slow"), r.runNow("slow"), r.runNow("fail")
		for _, run := range []jobs.Run{queued, retrying, running} {
			require.NoError(t, r.Cancel(ctx, run.ID))
			r.clock.Advance(0)
			assert.Equal(t, jobs.Canceled, r.getRun(run.ID).State)
			assert.ErrorIs(t, r.Cancel(ctx, run.ID), jobs.ErrEnded)
		}
		assert.ErrorIs(t, r.Cancel(ctx, 999), jobs.ErrNotFound)
		other, err := r.RunNowWith(ctx, "slow", "1s")
		require.NoError(t, err)
		r.clock.Advance(time.Minute)
		assert.Equal(t, start.Add(time.Second), r.getRun(other.ID).Ended)
		assert.Len(t, r.called(), 3)
	})
}

func TestDeleteLetsARunFinish(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		slow := jobs.Job{Name: "slow", Handler: "sleep", Params: "10m"}
		r.put(slow)
		r.runNow("slow")
		r.clock.Advance(time.Minute)
		r.runNow("slow")
		require.NoError(t, r.Delete(ctx, "slow"))
		_, err := r.Get(ctx, "slow")
		assert.ErrorIs(t, err, jobs.ErrNotFound)
		r.clock.Advance(time.Minute)
		r.put(slow) // and still it does not overlap itself
		r.runNow("slow")
		r.clock.Advance(10 * time.Minute)
		require.NoError(t, r.Delete(ctx, "slow"))
		r.clock.Advance(time.Hour)
		r.expect("slow", "0s succeeded", "1m canceled", "2m succeeded from 10m")
		assert.ErrorIs(t, r.Delete(ctx, "slow"), jobs.ErrNotFound)
	})
}

func TestNodeTakesOnlyWhatItCanRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("new", "v2", hourly...), jobs.Job{Name: "remote", Handler: "ok", App: "billing", Triggers: hourly})
		r.clock.Advance(90 * time.Minute)
		r.expect("new")
		other := jobs.NewScheduler(openStore(t, r.target), jobs.WithClock(r.clock), jobs.WithNodeName("two"))
		run(t, other)
		other.Handle("v2", succeed)
		r.runNow("new")
		r.clock.Advance(30 * time.Minute)
		r.expect("new", "1h succeeded from 1h30m", "1h30m succeeded", "2h succeeded")
		r.expect("remote")
		assert.Equal(t, "two", r.runs("new")[0].Node)
		nodes, err := r.Nodes(ctx)
		require.NoError(t, err)
		assert.Equal(t, []string{"one", "two"}, each(nodes, func(n jobs.Node) string { return n.Name }))
	})
}

func TestQueueIsBounded(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("stuck", "nobody"))
		var callers sync.WaitGroup
		for range 100 {
			callers.Go(func() {
				for range 10_000 / 100 {
					_, err := r.RunNow(ctx, "stuck")
					assert.NoError(t, err)
				}
			})
		}
		callers.Wait()
		_, err := r.RunNow(ctx, "stuck")
		assert.ErrorIs(t, err, jobs.ErrQueueFull)
	})
}
