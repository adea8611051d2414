package jobs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

func TestKindsOfTrigger(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		delayed := job("delay", "sleep", jobs.FixedDelay(time.Hour))
		delayed.Params = "10m"
		r.put(
			job("cron", "ok", jobs.Cron("30 * * * *")),
			job("macro", "ok", jobs.Cron("@every 70m")),
			job("every", "ok", jobs.Every(90*time.Minute)),
			job("at", "ok", jobs.At(start.Add(time.Hour+1))),
			job("past", "ok", jobs.At(start.Add(-time.Hour))),
			job("none", "ok"),
			job("shared", "ok", jobs.Cron("0 * * * *"), jobs.Every(90*time.Minute), jobs.At(start.Add(time.Hour))),
			delayed,
		)
		r.clock.Advance(3 * time.Hour)
		r.expect("cron", "30m succeeded", "1h30m succeeded", "2h30m succeeded")
		r.expect("macro", "1h10m succeeded", "2h20m succeeded")
		r.expect("every", "1h30m succeeded", "3h succeeded")
		r.expect("at", "1h0m0.000000001s succeeded")
		r.expect("past", "-1h succeeded from 0s")
		r.expect("none")
		r.expect("shared", "1h succeeded", "1h30m succeeded", "2h succeeded", "3h succeeded")
		r.expect("delay", "1h succeeded", "2h10m succeeded")
		assert.Zero(t, r.get("at").Next)
		assert.Equal(t, start.Add(200*time.Minute), r.get("delay").Next)
	})
}

func TestStartEndAndLimit(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hour := jobs.Duration(time.Hour)
		r.put(
			job("window", "ok", jobs.Trigger{Cron: "0 * * * *", StartAt: start.Add(2 * time.Hour), EndAt: start.Add(3 * time.Hour)}),
			job("now", "ok", jobs.Trigger{Every: hour, StartAt: start, Limit: 2}),
			job("grid", "ok", jobs.Trigger{Every: hour, StartAt: start.Add(-100 * time.Minute), Limit: 1}),
			job("delay", "ok", jobs.Trigger{FixedDelay: hour, StartAt: start.Add(time.Minute), EndAt: start.Add(2 * time.Hour)}),
		)
		r.clock.Advance(day)
		r.expect("window", "2h succeeded", "3h succeeded")
		r.expect("now", "0s succeeded", "1h succeeded")
		r.expect("grid", "20m succeeded")
		r.expect("delay", "1m succeeded", "1h1m succeeded")

		r.put(job("now", "ok", jobs.Trigger{Every: hour, StartAt: start, Limit: 3}))
		r.clock.Advance(day)
		r.expect("now", "0s succeeded", "1h succeeded", "25h succeeded")
	})
}

func TestDaylightSaving(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.clock.Jump(time.Date(2027, 3, 13, 0, 0, 0, 0, time.UTC).Sub(start))
		r.put(job("nightly", "ok", jobs.Cron("30 2 * * *").In("America/New_York")))
		r.clock.Advance(3 * day)
		assert.Equal(t, []string{"13 02:30 EST", "14 03:00 EDT", "15 02:30 EDT"},
			each(r.called(), func(run jobs.Run) string { return run.Planned.Format("02 15:04 MST") }))
	})
}

func TestPriority(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.restart(jobs.WithWorkers(1))
		at := start.Add(time.Hour)
		r.put(
			job("low", "ok", jobs.Trigger{At: at, Priority: -1}),
			job("middle", "fail", jobs.Trigger{At: at}),
			job("high", "ok", jobs.Trigger{At: at, Priority: 5}),
			job("highest", "fail", jobs.Trigger{At: at, Priority: 9}),
		)
		r.clock.Advance(time.Hour)
		assert.Equal(t, []string{"highest", "high", "middle", "low"}, each(r.called(), func(run jobs.Run) string { return run.Job }))
	})
}

func TestCalendars(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		closed := jobs.Calendar{Name: "closed", Dates: []string{"2027-01-05", "01-06"}, Weekdays: []string{" Sat", "SUNDAY"}, MonthDays: []int{7}}
		require.NoError(t, r.PutCalendar(ctx, closed))
		require.NoError(t, r.PutCalendar(ctx, jobs.Calendar{Name: "night", Hours: []string{"22:00 - 06:00"}}))
		r.put(
			job("daily", "ok", jobs.Trigger{Cron: "0 12 * * *", Calendar: "closed"}),
			job("tokyo", "ok", jobs.Trigger{Every: jobs.Duration(7 * time.Hour), Zone: "Asia/Tokyo", Calendar: "night", Limit: 2}),
			job("delay", "ok", jobs.Trigger{FixedDelay: jobs.Duration(time.Hour), Calendar: "night", Limit: 2}),
		)
		r.clock.Advance(5 * day)
		r.expect("daily", "12h succeeded", "108h succeeded")
		r.expect("tokyo", "7h succeeded", "21h succeeded")
		r.expect("delay", "6h succeeded", "7h succeeded")
		assert.Equal(t, start.Add(7*day+12*time.Hour), r.get("daily").Next)

		closed.Weekdays = nil
		require.NoError(t, r.PutCalendar(ctx, closed))
		r.clock.Advance(2 * day)
		r.expect("daily", "12h succeeded", "108h succeeded", "132h succeeded", "156h succeeded")

		calendars, err := r.Calendars(ctx)
		require.NoError(t, err)
		assert.Equal(t, closed, calendars[0])
		assert.ErrorIs(t, r.DeleteCalendar(ctx, "closed"), jobs.ErrConflict)
		require.NoError(t, r.Delete(ctx, "daily"))
		assert.NoError(t, r.DeleteCalendar(ctx, "closed"))
		assert.ErrorIs(t, r.DeleteCalendar(ctx, "closed"), jobs.ErrNotFound)

		for field, bad := range map[string]jobs.Calendar{
			"name":        {},
			"dates[1]":    {Name: "x", Dates: []string{"01-01", "2027-02-30"}},
			"weekdays[0]": {Name: "x", Weekdays: []string{"s"}},
			"monthDays":   {Name: "x", MonthDays: []int{32}},
			"hours[0]":    {Name: "x", Hours: []string{"22:00"}},
			"cron[0]":     {Name: "x", Cron: []string{"* * * * *"}},
		} {
			assert.Equal(t, field, fieldOf(t, r.PutCalendar(ctx, bad)))
		}
	})
}

func TestPreviewIsWhatHappens(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for name, trigger := range map[string]jobs.Trigger{
			"cron":  {Cron: "0 0 9 ? * 3", Dialect: " Quartz", Zone: "Europe/Berlin", Limit: 3},
			"every": {Every: jobs.Duration(5 * day), Limit: 2},
			"delay": {FixedDelay: jobs.Duration(day), Limit: 4},
		} {
			preview, err := r.Preview(ctx, trigger, 5)
			require.NoError(t, err)
			assert.NotEmpty(t, preview.Description)
			r.put(job(name, "ok", trigger))
			r.clock.Advance(30 * day)
			assert.Equal(t, each(preview.Times, since), each(r.runs(name), func(run jobs.Run) jobs.Duration { return since(run.Planned) }))
		}
		_, err := r.Preview(ctx, jobs.Cron("0 0 30 2 *"), 5)
		assert.Equal(t, "cron", fieldOf(t, err))
	})
}

func TestClockSteps(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("hourly", "ok", jobs.Cron("0 * * * *")))
		r.clock.Advance(90 * time.Minute)
		r.clock.Jump(-time.Hour)
		r.put(job("hourly", "ok", jobs.Cron("0 */1 * * *")))
		r.clock.Advance(time.Hour)
		r.expect("hourly", "1h succeeded")
		r.clock.Jump(2 * time.Hour)
		r.expect("hourly", "1h succeeded", "2h missed", "3h succeeded from 3h30m")
	})
}
