package jobs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

func TestApplyStoresCalendarsWithTheJobs(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		daily := func(name string) jobs.Job {
			return jobs.Job{Name: name, Handler: "absent", Triggers: []jobs.Trigger{{Cron: "0 9 * * *", Calendar: "closed"}}}
		}
		closed := func(days ...string) []jobs.Calendar { return []jobs.Calendar{{Name: "closed", Weekdays: days}} }
		nextDay := func(name string) time.Weekday {
			job, err := r.Get(ctx, name)
			require.NoError(t, err)
			return job.Next.UTC().Weekday()
		}

		changes, err := r.Apply(ctx, jobs.PutOptions{DryRun: true, Calendars: closed("mon")}, daily("a"))
		require.NoError(t, err)
		assert.Equal(t, []jobs.Change{{Job: "a", Action: jobs.Created, Version: 1}, {Calendar: "closed", Action: jobs.Created}}, changes)
		assert.ErrorContains(t, r.Put(ctx, daily("a")), "there is no calendar")

		_, err = r.Apply(ctx, jobs.PutOptions{Calendars: closed("mon")}, daily("a"), daily("b"))
		require.NoError(t, err)
		assert.Equal(t, time.Tuesday, nextDay("a"))

		_, err = r.Apply(ctx, jobs.PutOptions{Calendars: closed("mon", "tue")}, jobs.Job{Name: "c", Handler: "h", Children: []string{"none"}})
		require.Error(t, err)
		assert.Equal(t, time.Tuesday, nextDay("a"), "a refused job keeps the calendar out too")

		edited := daily("b")
		edited.Params = "new"
		changes, err = r.Apply(ctx, jobs.PutOptions{Calendars: closed("mon", "tue")}, edited, daily("c"))
		require.NoError(t, err)
		assert.Equal(t, jobs.Change{Calendar: "closed", Action: jobs.Updated}, changes[2])
		for _, name := range []string{"a", "b", "c"} {
			assert.Equal(t, time.Wednesday, nextDay(name), name)
		}

		_, err = r.Apply(ctx, jobs.PutOptions{Calendars: closed("someday")})
		assert.ErrorContains(t, err, "calendars[0].weekdays[0]")
	})
}

func TestApplyPrunesOnlyWithinItsScope(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job := func(name, app, group string, children ...string) jobs.Job {
			return jobs.Job{Name: name, App: app, Group: group, Handler: "h", Children: children}
		}
		stored := func() (names []string) {
			page, err := r.List(ctx, jobs.JobQuery{})
			require.NoError(t, err)
			for _, job := range page.Jobs {
				names = append(names, job.Name)
			}
			return names
		}
		require.NoError(t, r.Put(ctx, job("a", "ops", "night", "b"), job("b", "ops", ""), job("c", "ops", "night"), job("d", "shop", "night", "c")))
		ops := jobs.PutOptions{Prune: jobs.Scope{Apps: []string{"ops"}}}

		_, err := r.Apply(ctx, ops, job("d", "shop", "night"))
		assert.ErrorContains(t, err, "none of the given jobs")
		_, err = r.Apply(ctx, ops, job("a", "ops", "night", "b"), job("c", "ops", "night"))
		assert.ErrorContains(t, err, `job "b" is not among those given`)
		_, err = r.Apply(ctx, ops, job("a", "ops", "night"))
		assert.ErrorContains(t, err, `job "c" is a child of job "d"`)
		ops.DryRun = true
		changes, err := r.Apply(ctx, ops, job("a", "ops", "night"), job("c", "ops", "night"))
		require.NoError(t, err)
		assert.Equal(t, []jobs.Change{{Job: "b", Action: jobs.Deleted}}, changes[2:])
		assert.Equal(t, []string{"a", "b", "c", "d"}, stored())

		_, err = r.Apply(ctx, jobs.PutOptions{Prune: jobs.Scope{Apps: []string{"ops"}, Group: " "}}, job("a", "ops", "night"))
		require.ErrorContains(t, err, "is blank")
		_, err = r.Apply(ctx, jobs.PutOptions{Prune: jobs.Scope{Group: "night"}}, job("a", "ops", "night"))
		require.NoError(t, err)
		assert.Equal(t, []string{"a", "b"}, stored())
	})
}
