package jobs_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
	"github.com/punctual/punctual/jobs/internal/remote"
)

func names(infos []jobs.JobInfo, _ error) []string {
	return each(infos, func(info jobs.JobInfo) string { return info.Name })
}

func TestListingJobs(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(
			jobs.Job{Name: "b", Handler: "fail", Group: "g1", Description: "Ärger 100%", Triggers: hourly},
			jobs.Job{Name: "a", Handler: "x", Group: "g2", App: "billing", Triggers: []jobs.Trigger{jobs.Every(day)}},
			jobs.Job{Name: "C", Handler: "x", Group: "g1", App: "mail", Paused: true, Triggers: hourly},
		)
		r.clock.Advance(time.Hour)
		r.runNow("a")
		for want, query := range map[string]jobs.JobQuery{
			"[C a b]": {Limit: 2}, "[b]": {Search: "äRGER 100%"}, "[C b]": {Group: "g1", Limit: 1}, "[]": {Apps: []string{}},
			"[a b]": {Apps: []string{"billing", ""}}, "[C]": {Paused: new(true)}, "[a]": {Paused: new(false), Search: "x"},
		} {
			var got []string
			for more := true; more; more = query.After != "" {
				page, err := r.List(ctx, query)
				require.NoError(t, err)
				got, query.After = append(got, names(page.Jobs, nil)...), page.Next
			}
			assert.Equal(t, want, fmt.Sprint(got))
		}
		page, err := r.List(ctx, jobs.JobQuery{Failing: true})
		assert.Equal(t, []string{"b"}, names(page.Jobs, err))
		assert.Equal(t, []string{"b"}, names(r.Failing(ctx, nil, 0)))
		assert.Empty(t, names(r.Failing(ctx, []string{"mail"}, 0)))
		assert.Equal(t, []string{"b", "a"}, names(r.Upcoming(ctx, nil, 0)))
		groups, _ := r.Groups(ctx)
		apps, _ := r.Apps(ctx)
		assert.Equal(t, []string{"g1", "g2", "billing", "mail"}, append(groups, apps...))
		counts, err := r.Counts(ctx, nil)
		require.NoError(t, err)
		assert.Equal(t, jobs.Counts{Jobs: 3, Paused: 1, Failing: 1, Queued: 1}, counts)
	})
}

func TestRunQueriesAgreeWithFilteringEverything(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		remote.For(r.Scheduler).Handle(handOff)
		r.put(
			job("ok", "ok", hourly...), job("fail", "fail", hourly...),
			jobs.Job{Name: "a", App: "a", Handler: "x", Triggers: hourly, Overlap: jobs.SkipOverlap},
			jobs.Job{Name: "b", App: "b", Handler: "x", Triggers: hourly, Overlap: jobs.AllowOverlap},
		)
		r.clock.Advance(10 * time.Hour)
		all := r.runs("")
		require.Len(t, all, 40)
		hour := rapid.Map(rapid.IntRange(0, 11), func(h int) time.Time { return start.Add(time.Duration(h) * time.Hour) })
		rapid.Check(t, func(t *rapid.T) {
			q := jobs.RunQuery{
				Job:    rapid.SampledFrom([]string{"", "", "ok", "a", "b", "none"}).Draw(t, "job"),
				States: rapid.SliceOfN(rapid.SampledFrom(jobs.States()), 0, 4).Draw(t, "states"),
				From:   hour.Draw(t, "from"), To: hour.Draw(t, "to"), Limit: rapid.IntRange(1, 12).Draw(t, "limit"),
			}
			if rapid.Bool().Draw(t, "by app") {
				q.Apps = append([]string{}, rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "b"}), 0, 3).Draw(t, "apps")...)
			}
			want := slices.DeleteFunc(slices.Clone(all), func(run jobs.Run) bool {
				return q.Job != "" && run.Job != q.Job || q.Apps != nil && !slices.Contains(q.Apps, run.App) ||
					len(q.States) > 0 && !slices.Contains(q.States, run.State) || run.Planned.Before(q.From) || !run.Planned.Before(q.To)
			})
			require.Equal(t, want, append([]jobs.Run{}, allRuns(t, r.Scheduler, q)...))
		})

		manyApps := []string{"b"}
		for i := range 300 {
			manyApps = append(manyApps, fmt.Sprint("app", i))
		}
		assert.Len(t, allRuns(t, r.Scheduler, jobs.RunQuery{Apps: manyApps}), 10)
		recent, err := r.RecentRuns(ctx, []string{"ok", "b", "none"}, 3)
		require.NoError(t, err)
		assert.Len(t, recent, 2)
		assert.Equal(t, []string{"10h", "9h", "8h"}, each(recent["b"], func(run jobs.Run) string { return since(run.Planned).String() }))
		_, err = r.Runs(ctx, jobs.RunQuery{After: "nonsense"})
		assert.Equal(t, "after", fieldOf(t, err))
	})
}

func TestStats(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("ok", "ok", jobs.Every(20*time.Minute)), job("fail", "fail", jobs.At(start.Add(time.Minute))))
		r.clock.Advance(50 * time.Minute)
		r.down(55 * time.Minute)
		r.clock.Advance(10 * time.Minute)
		buckets, err := r.Stats(ctx, jobs.StatsQuery{From: start.Add(time.Second), To: start.Add(3 * time.Hour)})
		require.NoError(t, err)
		late := jobs.Duration(5 * time.Minute)
		assert.Equal(t, []jobs.Bucket{
			{Start: start, Succeeded: 2, Failed: 1},
			{Start: start.Add(time.Hour), Succeeded: 1, Missed: 2, MeanLateness: late, MaxLateness: late},
			{Start: start.Add(2 * time.Hour)},
		}, buckets)
		buckets, err = r.Stats(ctx, jobs.StatsQuery{Apps: []string{""}, From: start, Step: 30 * time.Minute})
		require.NoError(t, err)
		assert.Equal(t, []int64{1, 1, 0, 1}, each(buckets, func(b jobs.Bucket) int64 { return b.Succeeded }))
		_, err = r.Stats(ctx, jobs.StatsQuery{Step: time.Second})
		assert.Equal(t, "step", fieldOf(t, err))
	})
}

func TestRetention(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(jobs.Job{Name: "daily", Handler: "fail", Attempts: 2, Triggers: []jobs.Trigger{jobs.Every(day)}})
		r.clock.Advance(40*day + 2*time.Hour)
		assert.Len(t, r.runs("daily"), 30)
		r.restart(jobs.WithRetention(0, 5))
		r.clock.Advance(0)
		kept := r.runs("daily")
		require.Len(t, kept, 5)
		assert.Equal(t, start.Add(40*day), kept[4].Planned)
	})
}

func TestRecords(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		users := records.In(r.Scheduler, "users")
		put := func(record records.Record) error { _, err := users.Put(ctx, record); return err }
		require.NoError(t, put(records.Record{Key: "a/1", Value: []byte{0, 255}}))
		assert.ErrorIs(t, put(records.Record{Key: "a/1"}), jobs.ErrConflict)
		record, err := users.Get(ctx, "a/1")
		require.NoError(t, err)
		assert.Equal(t, records.Record{Key: "a/1", Value: []byte{0, 255}, Version: 1}, record)
		require.NoError(t, put(record))
		assert.ErrorIs(t, put(record), jobs.ErrConflict)
		for _, key := range []string{"a/语", "a/Z", "a0", "a"} {
			require.NoError(t, users.Set(ctx, records.Record{Key: key}))
		}
		require.NoError(t, users.Set(ctx, records.Record{Key: "a/brief", Expires: start.Add(time.Minute)}))
		require.NoError(t, records.In(r.Scheduler, "other").Set(ctx, records.Record{Key: "a/2"}))
		keys := func(query records.Query) []string {
			stored, err := users.List(ctx, query)
			require.NoError(t, err)
			return each(stored, func(r records.Record) string { return r.Key })
		}
		assert.Equal(t, []string{"a/1", "a/Z", "a/brief", "a/语"}, keys(records.Query{Prefix: "a/"}))
		assert.Equal(t, []string{"a/Z", "a/1"}, keys(records.Query{After: "a/brief", Reverse: true, Limit: 2}))

		r.clock.Advance(time.Minute)
		require.NoError(t, users.Delete(ctx, "a/Z"))
		for _, key := range []string{"a/brief", "a/Z", "", "\x00"} {
			_, err = users.Get(ctx, key)
			assert.ErrorIs(t, err, jobs.ErrNotFound)
		}
		assert.NoError(t, put(records.Record{Key: "a/brief"}), "an expired record is as good as absent")
	})
}
