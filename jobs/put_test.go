package jobs_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

// A large put is written in parts, which must not show.
func TestALargePutIsAllOrNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const count = 2100
		var list []jobs.Job
		for i := range count {
			list = append(list, jobs.Job{Name: fmt.Sprint("job-", i), Group: "g", Handler: "ok"})
		}
		last := list[count-1].Name
		list[0].Children = []string{last}
		list[count-2].Triggers = []jobs.Trigger{{Cron: "0 0 * * *", Calendar: "off"}}
		options := jobs.PutOptions{Calendars: []jobs.Calendar{{Name: "off", Dates: []string{"12-25"}}}, Prune: jobs.Scope{Group: "g"}}
		stored := func() int {
			n, err := r.Count(ctx, jobs.JobQuery{})
			require.NoError(t, err)
			return n
		}

		bad := append(slices.Clone(list), job("bad", "ok", jobs.Trigger{Cron: "* * * * *", Calendar: "unknown"}))
		_, err := r.Apply(ctx, options, bad...)
		require.ErrorContains(t, err, `job "bad": triggers[0].calendar`)
		assert.Zero(t, stored())

		_, err = r.Apply(ctx, options, list...)
		require.NoError(t, err)
		assert.Equal(t, count, stored())

		list = slices.Delete(list, 1500, 1501)
		list[len(list)-1].Triggers = []jobs.Trigger{jobs.Every(time.Second)}
		list[len(list)-2].Params = "changed with its calendar"
		tomorrow := r.get(list[len(list)-2].Name).Next
		options.Calendars[0].Dates = []string{tomorrow.Format(time.DateOnly)}
		changes, err := r.Apply(ctx, options, list...)
		require.NoError(t, err)
		changes = slices.DeleteFunc(changes, func(c jobs.Change) bool { return c.Action == jobs.Unchanged })
		assert.Equal(t, []jobs.Change{
			{Job: "job-2098", Action: jobs.Updated, Version: 2}, {Job: last, Action: jobs.Updated, Version: 2},
			{Job: "job-1500", Action: jobs.Deleted}, {Calendar: "off", Action: jobs.Updated},
		}, changes)
		assert.Equal(t, tomorrow.AddDate(0, 0, 1), r.get("job-2098").Next)
		assert.Equal(t, "changed with its calendar", r.get("job-2098").Params)

		r.clock.Advance(time.Second)
		assert.Len(t, r.runs(last), 1, "the node heard of the job in the last part")
	})
}
