package facade_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

type adder func(f *fixture) (*facade.Handle, error)

func TestEachHelpersFirstTwoRuns(t *testing.T) {
	const hour, day = 3600, 24 * 3600
	for name, c := range map[string]struct {
		add  adder
		want []float64
	}{
		"millisecond":    {func(f *fixture) (*facade.Handle, error) { return f.AddEveryMillisecond(250, f.taking()) }, []float64{0, 0.25}},
		"second":         {func(f *fixture) (*facade.Handle, error) { return f.AddEverySecond(3, f.taking()) }, []float64{3, 6}},
		"second after":   {func(f *fixture) (*facade.Handle, error) { return f.AddEverySecondAfter(1, 5, f.taking()) }, []float64{1, 6}},
		"minute":         {func(f *fixture) (*facade.Handle, error) { return f.AddEveryMinute(2, f.taking()) }, []float64{120, 240}},
		"aligned":        {func(f *fixture) (*facade.Handle, error) { return f.AddEveryMinuteZeroStart(7, f.taking()) }, []float64{60, 480}},
		"hour":           {func(f *fixture) (*facade.Handle, error) { return f.AddEveryHour(f.taking()) }, []float64{hour + 1, 2*hour + 1}},
		"time":           {func(f *fixture) (*facade.Handle, error) { return f.AddFixedTime(12, 0, 30, f.taking()) }, []float64{31, day + 31}},
		"time, just now": {func(f *fixture) (*facade.Handle, error) { return f.AddFixedHour(12, f.taking()) }, []float64{day + 1, 2*day + 1}},
		"midnight":       {func(f *fixture) (*facade.Handle, error) { return f.AddFixedHour(24, f.taking()) }, []float64{12*hour + 2, 36*hour + 2}},
		"delay seconds":  {func(f *fixture) (*facade.Handle, error) { return f.AddDelaySeconds(5, f.taking()) }, []float64{5}},
		"negative delay": {func(f *fixture) (*facade.Handle, error) { return f.AddDelay(-sec, f.taking()) }, []float64{0}},
		"date":           {func(f *fixture) (*facade.Handle, error) { return f.AddDelayTask(start.AddDate(0, 0, 1), f.taking()) }, []float64{day}},
		"every":          {func(f *fixture) (*facade.Handle, error) { return f.AddEvery(time.Hour, f.taking()) }, []float64{hour, 2 * hour}},
		"fixed delay":    {func(f *fixture) (*facade.Handle, error) { return f.AddFixedDelay(10*sec, f.taking(3*sec)) }, []float64{10, 23}},
		"cron":           {func(f *fixture) (*facade.Handle, error) { return f.AddCron("*/5 * * * *\r\n", f.taking()) }, []float64{300, 600}},
		"cron @every":    {func(f *fixture) (*facade.Handle, error) { return f.AddCron("@every 90s", f.taking()) }, []float64{90, 180}},
		"rule":           {func(f *fixture) (*facade.Handle, error) { return f.Add(timeutil.Hourly(), f.taking()) }, []float64{hour, 2 * hour}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			h := must(c.add(f))
			assert.Equal(t, c.want[0], h.Next().Sub(start).Seconds())
			f.clock.Advance(time.Duration(c.want[len(c.want)-1] * float64(sec)))
			assert.Equal(t, c.want, f.began)
			assert.Equal(t, c.want, f.planned)
			assert.Equal(t, len(c.want) == 1, isDone(h.Done()))
		})
	}
}

func TestWithoutGuardDelay(t *testing.T) {
	f := setup(t, facade.WithoutGuardDelay())
	assert.Equal(t, start.Add(time.Hour), must(f.AddEveryHour(nothing)).Next())
	assert.Equal(t, start.Add(12*time.Hour), must(f.AddFixedHour(0, nothing)).Next())
}

func TestBadArguments(t *testing.T) {
	f := setup(t)
	refused := func(h *facade.Handle, err error) string {
		t.Helper()
		assert.Nil(t, h)
		require.ErrorIs(t, err, executor.ErrInvalid)
		return err.Error()
	}
	assert.Contains(t, refused(f.AddDelay(0, nil)), "task nil")
	assert.Contains(t, refused(f.AddEveryHour(facade.Func(nil))), "task nil")
	assert.Contains(t, refused(f.AddEveryMillisecond(0, nothing)), "n 0")
	assert.Contains(t, refused(f.AddEverySecond(-3, nothing)), "n -3")
	assert.Contains(t, refused(f.AddEveryMinute(math.MaxInt32, nothing)), "n 2147483647 overflows")
	assert.Contains(t, refused(f.AddEveryMinuteZeroStart(1441, nothing)), "1441")
	assert.Contains(t, refused(f.AddFixedHour(25, nothing)), "hour is 25")
	assert.Contains(t, refused(f.AddFixedTime(1, 60, 0, nothing)), "60")
	assert.Contains(t, refused(f.AddEvery(0, nothing)), "period 0s")
	assert.Contains(t, refused(f.AddFixedDelay(-sec, nothing)), "delay -1s")
	assert.Contains(t, refused(f.Add(nil, nothing)), "rule nil")
	assert.Contains(t, refused(f.AddCron("0 0 30 2 *", nothing)), "never fires")
	assert.Contains(t, refused(f.AddCron("61 * * * *", nothing)), "61")
	refused(f.AddCron("TZ=UTC", nothing))
	for want, opt := range map[string]facade.TaskOption{
		"name": facade.Name(" "), "timeout -1s": facade.Timeout(-sec), "attempts 0": facade.Retry(0, sec),
		"firstBackoff -1s": facade.Retry(2, -sec), "jitter -1s": facade.Jitter(-sec), "limit 0": facade.Limit(0),
		"location": facade.In(nil), "threshold -1s": facade.SkipMissed(-sec), "EndAt": facade.EndAt(start),
	} {
		assert.Contains(t, refused(f.AddEvery(sec, nothing, nil, opt)), want)
	}
	assert.Empty(t, f.Tasks())
}

func TestCronDialects(t *testing.T) {
	_, err := setup(t).AddCron("0 0 9 ? * 2", nothing)
	assert.ErrorIs(t, err, cron.ErrAmbiguous)
	assert.ErrorIs(t, err, executor.ErrInvalid)
	assert.Equal(t, time.Monday, must(setup(t, facade.WithCronDialect(cron.Quartz)).AddCron("0 0 9 ? * 2", nothing)).Next().Weekday())
}

func TestACronWithOneTimeRunsOnceAndFinishes(t *testing.T) {
	f := setup(t)
	h := must(f.AddCron("0 0 20 19 8 ? 2029", f.taking()))
	f.clock.Advance(20 * 365 * 24 * time.Hour)
	assert.Len(t, f.began, 1)
	assert.NoError(t, h.Wait(t.Context()))
	assert.Empty(t, f.Tasks())
}

func TestDaylightSavingInNewYork(t *testing.T) {
	newYork := must(time.LoadLocation("America/New_York"))
	runs := func(from string, d time.Duration, add func(*fixture, facade.Task) (*facade.Handle, error)) (times []string) {
		f := setupOn(t, fakeclock.New(must(time.Parse(time.RFC3339, from))), facade.WithLocation(newYork))
		must(add(f, func(ctx context.Context) error {
			times = append(times, executor.Planned(ctx).Format("02 15:04:05 MST"))
			return nil
		}))
		f.clock.Advance(d)
		return times
	}
	daily := func(hour int) func(*fixture, facade.Task) (*facade.Handle, error) {
		return func(f *fixture, task facade.Task) (*facade.Handle, error) { return f.AddFixedTime(hour, 30, 0, task) }
	}
	assert.Equal(t, []string{"14 03:00:01 EDT", "15 02:30:01 EDT"}, runs("2027-03-14T00:00:00-05:00", 48*time.Hour, daily(2)))
	assert.Equal(t, []string{"07 01:30:01 EDT", "08 01:30:01 EST"}, runs("2027-11-07T00:00:00-04:00", 48*time.Hour, daily(1)))
	assert.Empty(t, runs("2027-11-07T01:10:00-05:00", 12*time.Hour, daily(1)), "started during the second pass")
	assert.Len(t, runs("2027-11-06T00:30:00-04:00", 48*time.Hour, func(f *fixture, task facade.Task) (*facade.Handle, error) {
		return f.AddEveryHour(task)
	}), 48)
}

func TestInOverridesTheSchedulesZone(t *testing.T) {
	f := setup(t)
	h := must(f.AddEveryHour(nothing, facade.In(must(time.LoadLocation("Asia/Kathmandu")))))
	assert.Equal(t, 15*time.Minute+sec, h.Next().Sub(start))
}
