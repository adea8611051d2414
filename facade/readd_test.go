package facade_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestADebouncedTaskWaitsForItsLastRunUnderEveryOverlapPolicy(t *testing.T) {
	for _, overlap := range []facade.TaskOption{nil, facade.SkipOverlap(), facade.AllowOverlap()} {
		f := setup(t)
		must(f.AddDelay(2*sec, f.taking(5*sec), facade.Name("save"), overlap))
		f.clock.Advance(3 * sec)
		must(f.AddDelay(2*sec, f.taking(), facade.Name("save"), overlap))
		f.clock.Advance(time.Minute)
		assert.Equal(t, []float64{2, 7}, f.began)
	}
}

func TestANewJitterAppliesToTheNextTime(t *testing.T) {
	f := setup(t)
	must(f.AddEvery(time.Hour, f.taking(), facade.Name("a"), facade.Jitter(time.Hour)))
	must(f.AddEvery(time.Hour, f.taking(), facade.Name("a")))
	f.clock.Advance(time.Hour)
	assert.Equal(t, []float64{3600}, f.began)
}

func TestANewRuleKeepsTheTimeThatIsInItsJitter(t *testing.T) {
	for expr, want := range map[string][]float64{
		"0 0 13 * * MON-SAT": {3600}, // it has the same time today
		"0 0 12 * * *":       nil,
	} {
		f := setup(t)
		must(f.AddCron("0 0 13 * * *", f.taking(), facade.Name("a"), facade.Jitter(time.Hour)))
		f.clock.Advance(time.Hour + 1)
		require.Empty(t, f.began)
		must(f.AddCron(expr, f.taking(), facade.Name("a"), facade.Jitter(time.Hour)))
		f.clock.Advance(2 * time.Hour)
		assert.Equal(t, want, f.planned, expr)
	}
}

func TestImmediatelyAddsARunBesideTheOneThatIsInItsJitter(t *testing.T) {
	f := setup(t)
	must(f.AddCron("0 0 13 * * *", f.taking(), facade.Name("a"), facade.Jitter(time.Hour)))
	f.clock.Advance(time.Hour + 1)
	must(f.AddCron("0 0 13 * * MON-SAT", f.taking(), facade.Name("a"), facade.Immediately()))
	f.clock.Advance(0)
	assert.Len(t, f.began, 1)
	f.clock.Advance(time.Hour)
	assert.Len(t, f.began, 2)
}

func TestSyncLeavesTheRetriesOfALastRun(t *testing.T) {
	f := setup(t)
	rule := must(timeutil.Between(must(cron.Parse("0 * * * * *")), time.Time{}, start.Add(time.Minute)))
	last := facade.Spec{Name: "a", Rule: rule, Task: f.failing(errBoom), Options: []facade.TaskOption{facade.Retry(3, 10*sec)}}
	require.NoError(t, f.Sync("file", last))
	f.clock.Advance(61 * sec)
	require.NoError(t, f.Sync("file", last))
	f.clock.Advance(time.Hour)
	assert.Equal(t, []float64{60, 60, 60}, f.planned)
	assert.Empty(t, f.Tasks())

	assert.ErrorContains(t, f.Sync("file", spec("b", "0 0 30 2 *", nothing)), "after 2020-01-01")
}

func TestReplicasThatChangeTheirJitterAndRuleRunEachTimeOnce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		clock, locker := fakeclock.New(start), plainLocker{}
		a, b := setupOn(t, clock, facade.WithLocker(locker)), setupOn(t, clock, facade.WithLocker(locker))
		for range 12 {
			var jitter facade.TaskOption
			if bound := rapid.SampledFrom([]time.Duration{0, 30, 500}).Draw(rt, "jitter"); bound > 0 {
				jitter = facade.Jitter(bound * sec)
			}
			expr := rapid.SampledFrom([]string{"*/10 * * * *", "*/10 * * * MON-SAT"}).Draw(rt, "rule")
			must(a.AddCron(expr, a.taking(), facade.Name("a"), facade.SkipMissed(5*sec), jitter))
			must(b.AddCron(expr, b.taking(), facade.Name("a"), facade.SkipMissed(5*sec), jitter))
			clock.Advance(time.Duration(rapid.IntRange(1, 290).Draw(rt, "wait")) * sec)
		}
		clock.Advance(start.Add(69 * time.Minute).Sub(clock.Now()))
		require.ElementsMatch(rt, []float64{600, 1200, 1800, 2400, 3000, 3600}, append(a.planned, b.planned...))
		a.Stop()
		b.Stop()
	})
}
