package facade_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/cron"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func spec(name, expr string, task facade.Task, opts ...facade.TaskOption) facade.Spec {
	return facade.Spec{Name: name, Rule: must(cron.Parse(expr)), Task: task, Options: opts}
}

func namesOf(infos []facade.Info) (names []string) {
	for _, info := range infos {
		names = append(names, info.Name)
	}
	return names
}

func TestSyncAddsReplacesAndCancels(t *testing.T) {
	f := setup(t)
	var said []string
	say := func(word string) facade.Task {
		return facade.Func(func() { said = append(said, fmt.Sprint(f.clock.Since(start), " ", word)) })
	}
	must(f.AddEvery(time.Hour, nothing, facade.Name("own")))
	unnamed := must(f.AddEvery(time.Hour, nothing, facade.Tags("file")))
	require.NoError(t, f.Sync("file",
		spec("kept", "@every 10s", say("old")), spec("changed", "@every 10s", say("changed")), spec("gone", "@every 10s", say("gone"))))
	kept, _ := f.Lookup("kept")
	f.clock.Advance(6 * sec)
	require.NoError(t, f.Sync("file",
		spec("kept", "@every 10s", say("new"), facade.Tags("more")), spec("changed", "@every 5s", say("changed")),
		spec("added", "12 * * * * *", say("added"), facade.Immediately())))
	f.clock.Advance(6 * sec)

	assert.Equal(t, []string{"6s added", "10s new", "11s changed", "12s added"}, said)
	assert.Equal(t, []string{"file", "more"}, kept.Info().Tags)
	assert.True(t, isDone(unnamed.Done()))
	require.NoError(t, f.Sync("file"))
	assert.Equal(t, []string{"own"}, namesOf(f.Tasks()))
	f.Stop()
	assert.ErrorIs(t, f.Sync("file", spec("late", "@hourly", nothing)), executor.ErrShutdown)
}

func TestSyncWithABadSpecChangesNothing(t *testing.T) {
	f := setup(t)
	must(f.AddEvery(time.Hour, nothing, facade.Name("own")))
	require.NoError(t, f.Sync("file", spec("a", "@every 10s", nothing), spec("b", "@every 20s", nothing)))
	before := f.Tasks()
	for want, bad := range map[string]facade.Spec{
		"is blank":          spec(" ", "@hourly", nothing),
		"comes twice":       spec("new", "@hourly", nothing),
		"without the tag":   spec("own", "@hourly", nothing),
		"task nil":          spec("c", "@hourly", nil),
		"rule nil":          {Name: "c", Task: nothing},
		"broke this year":   {Name: "c", Rule: brokenSince(start.Year()), Task: nothing},
		"never fires after": spec("b", "0 0 30 2 *", nothing),
		"timeout -1s":       spec("c", "@hourly", nothing, facade.Timeout(-sec)),
		"EndAt":             spec("c", "@hourly", nothing, facade.StartAt(start.Add(time.Hour)), facade.EndAt(start)),
	} {
		err := f.Sync("file", spec("a", "@every 1s", nothing), spec("new", "@every 1s", f.taking(), facade.Immediately()), bad)
		assert.ErrorIs(t, err, executor.ErrInvalid)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, fmt.Sprintf("task %q", bad.Name))
		f.clock.Advance(0)
		assert.Equal(t, before, f.Tasks())
	}
	assert.ErrorIs(t, f.Sync(""), executor.ErrInvalid)
	assert.Empty(t, f.began)
}

// brokenSince is a daily rule that panics from the given year on.
type brokenSince int

func (year brokenSince) Next(after time.Time) time.Time {
	if after.Year() >= int(year) {
		panic("broke this year")
	}
	return after.Add(24 * time.Hour)
}

func TestSyncTakesAFileWhoseTaskHasSinceEnded(t *testing.T) {
	for _, ending := range []facade.Spec{
		spec("sale", "@every 1h", nothing, facade.EndAt(start.Add(time.Hour))),
		spec("sale", "@hourly", nothing, facade.EndAt(start.Add(time.Hour))),
		spec("sale", fmt.Sprint("0 0 12 1 6 ? ", start.Year()), nothing),
	} {
		f := setup(t)
		require.NoError(t, f.Sync("file", ending))
		require.Equal(t, []string{"sale"}, namesOf(f.Tasks()))
		f.clock.Advance(366 * 24 * time.Hour)
		require.NoError(t, f.Sync("file", ending, spec("new", "@hourly", nothing)))
		assert.Equal(t, []string{"new"}, namesOf(f.Tasks()))
	}
}

func TestSyncCancelsATaskWhoseEndMovedIntoThePast(t *testing.T) {
	f := setup(t)
	require.NoError(t, f.Sync("file", spec("sale", "@hourly", f.taking())))
	require.NoError(t, f.Sync("file", spec("sale", "@daily", f.taking(), facade.EndAt(start))))
	f.clock.Advance(48 * time.Hour)
	assert.Empty(t, f.Tasks())
	assert.Empty(t, f.began)
}

func TestSyncThatFindsNoRoomChangesNothing(t *testing.T) {
	clock := fakeclock.New(start)
	e := executor.New(executor.WithClock(clock), executor.WithCapacity(2))
	defer e.Stop()
	f := setupOn(t, clock, facade.WithExecutor(e))
	require.NoError(t, f.Sync("file", spec("a", "@every 10s", nothing)))
	before := f.Tasks()
	err := f.Sync("file", spec("a", "@every 1s", nothing), spec("b", "@hourly", f.taking(), facade.Immediately()), spec("c", "@hourly", nothing))
	assert.ErrorIs(t, err, executor.ErrRejected)
	clock.Advance(0)
	assert.Equal(t, before, f.Tasks())
	assert.Empty(t, f.began)
}

func TestATaskThatComesBackWaitsForItsOldRun(t *testing.T) {
	f := setup(t)
	task := spec("a", "@every 10s", f.taking(time.Minute))
	require.NoError(t, f.Sync("file", task))
	f.clock.Advance(15 * sec)
	require.NoError(t, f.Sync("file"))
	require.NoError(t, f.Sync("file", task))
	f.clock.Advance(time.Minute)
	assert.Equal(t, []float64{10, 70, 75}, f.began)
}

func TestTasksThatComeAndGoDuringAnOldRunAreNotKept(t *testing.T) {
	f := setup(t)
	add := func() *facade.Handle { return must(f.AddEvery(10*sec, f.taking(time.Minute), facade.Name("a"))) }
	first := add()
	f.clock.Advance(15 * sec)
	first.Cancel()
	second := add()
	second.Cancel()
	third := add()
	assert.ErrorIs(t, second.Wait(t.Context()), executor.ErrCanceled)
	assert.Same(t, third, add())
	assert.Equal(t, facade.Handles{third}, f.All())
	f.clock.Advance(time.Minute)
	assert.Equal(t, []float64{10, 70}, f.began)
	assert.Same(t, third, add())
}

func TestOfSyncsAtOnceOneWinsWhole(t *testing.T) {
	s := facade.New(facade.WithLogger(slog.New(slog.DiscardHandler)))
	var syncs sync.WaitGroup
	for g := range 4 {
		syncs.Go(func() {
			for range 100 {
				assert.NoError(t, s.Sync("file", spec("both", "@every 1ms", nothing), spec(fmt.Sprint(g), "@hourly", nothing)))
			}
		})
	}
	syncs.Wait()
	assert.Len(t, s.Tasks(), 2)
	assert.NoError(t, s.Shutdown(context.Background()))
}

func TestATaskThatIsSwitchedOffRunsOnlyWhenAsked(t *testing.T) {
	f := setup(t)
	h := must(f.AddCron("-", f.taking(), facade.Name("a"), facade.Immediately()))
	f.clock.Advance(24 * time.Hour)
	assert.Equal(t, []facade.Info{{Handle: h, Name: "a", Schedule: "-"}}, f.Tasks())
	require.NoError(t, h.RunNow())
	f.clock.Advance(sec)
	require.NoError(t, h.RescheduleEvery(10*sec))
	f.clock.Advance(10 * sec)
	require.NoError(t, h.RescheduleCron(" - "))
	f.clock.Jump(-5 * time.Hour)
	f.clock.Advance(24 * time.Hour)
	assert.Equal(t, []float64{86400, 86411}, f.began)
	assert.Len(t, f.Tasks(), 1)
	f.Stop()
	assert.ErrorIs(t, h.Wait(t.Context()), executor.ErrShutdown)
}

func TestFindGivesOnePageOfTheMatches(t *testing.T) {
	f := setup(t)
	for i := range 300 {
		n := i * 7 % 300
		must(f.AddEvery(time.Hour+time.Duration(n)*sec, nothing, facade.Name(fmt.Sprintf("Job-%03d", n)), facade.Tags(fmt.Sprint("zone", n%3))))
	}
	must(f.AddEvery(5*time.Hour, f.failing(errBoom), facade.Name("broken"), facade.Immediately()))
	must(f.AddDelay(sec, nothing, facade.Name("resting"))).Pause()
	f.clock.Advance(0)
	for query, want := range map[facade.Query][]any{
		{Offset: 10, Limit: 2}:      {[]string{"Job-010", "Job-011"}, 302},
		{Offset: 300, Limit: 5}:     {[]string{"broken", "resting"}, 302},
		{Offset: 400}:               {[]string(nil), 302},
		{Text: " jOB-29", Limit: 1}: {[]string{"Job-290"}, 10},
		{Text: "zone2", Limit: 2}:   {[]string{"Job-002", "Job-005"}, 100},
		{Failing: true}:             {[]string{"broken"}, 1},
		{Paused: true}:              {[]string{"resting"}, 1},
	} {
		page, total := f.Find(query)
		assert.Equal(t, want, []any{namesOf(page), total}, "%+v", query)
	}
}
