package facade_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
)

func TestEventsSurviveAListenerThatPanics(t *testing.T) {
	f := setup(t, facade.WithListener(func(facade.Event) { panic(errBoom) }))
	must(f.AddEvery(10*sec, f.taking(22*sec, time.Hour), facade.Name("a"), facade.Timeout(23*sec), facade.Limit(2)))
	f.clock.Advance(time.Hour)
	at := func(seconds time.Duration) time.Time { return start.Add(seconds * sec) }
	first, second := facade.Run{Task: "a", Named: true, Planned: at(10), Attempt: 1}, facade.Run{Task: "a", Named: true, Planned: at(30), Attempt: 1}
	assert.Equal(t, []facade.Event{
		{Run: first, Kind: facade.Started, Time: at(10), Count: 1},
		{Run: first, Kind: facade.Finished, Time: at(32), Count: 1, Duration: 22 * sec},
		{Run: facade.Run{Task: "a", Named: true, Planned: at(30)}, Kind: facade.Missed, Time: at(32), Count: 1},
		{Run: second, Kind: facade.Started, Time: at(32), Count: 1, Lateness: 2 * sec},
		{Run: second, Kind: facade.Failed, Time: at(55), Count: 1, Lateness: 2 * sec, Duration: 23 * sec, Err: context.DeadlineExceeded},
	}, f.events)
	assert.Contains(t, f.log.String(), "listener failed")
}

func TestTheDocumentationShowsNoInternalName(t *testing.T) {
	for _, pkg := range []string{".", "../executor", "../errorhandling"} {
		assert.NotRegexp(t, `\b(engine|event|guard|missed|replica|simtime)\.[A-Z]`, string(must(exec.Command("go", "doc", "-all", pkg).Output())))
	}
}

func TestMiddlewareNestsAndSeesPanicsAsErrors(t *testing.T) {
	var trail []string
	layer := func(name string) facade.Middleware {
		return func(ctx context.Context, run facade.Run, next facade.Task) error {
			trail = append(trail, name+" "+run.Task)
			err := next(ctx)
			assert.IsType(t, new(errorhandling.PanicError), err)
			return err
		}
	}
	f := setup(t, facade.WithMiddleware(layer("outer"), nil, facade.Chain(layer("middle"), layer("inner"))))
	h := must(f.AddDelay(0, facade.Func(func() { panic(errBoom) }), facade.Name("a")))
	assert.ErrorIs(t, h.Wait(t.Context()), errBoom)
	assert.Equal(t, []string{"outer a", "middle a", "inner a"}, trail)
}

func TestAHangIsLoggedOnce(t *testing.T) {
	f := setup(t, facade.WithWorkers(2))
	hang := facade.Func(func() { f.clock.Sleep(time.Hour) })
	must(f.AddEverySecond(10, hang, facade.Name("repeats"), facade.Limit(2)))
	must(f.AddDelay(0, hang, facade.Name("deaf"), facade.Timeout(sec)))
	f.clock.Advance(time.Minute)
	assert.Empty(t, f.log.String())
	f.clock.Advance(50 * time.Minute)
	assert.Equal(t, 1, strings.Count(f.log.String(), `still running" task=repeats`))
	assert.Equal(t, 1, strings.Count(f.log.String(), `still running" task=deaf`))
	f.clock.Advance(2 * time.Hour)
}

func TestEachHungRunIsLoggedOnTime(t *testing.T) {
	f := setup(t)
	must(f.AddEverySecond(25, f.taking(0, time.Hour, 0, time.Hour), facade.AllowOverlap()))
	for i, at := range []time.Duration{135 * sec, 185 * sec} { // its start, its period and a minute
		f.clock.Advance(f.clock.Until(start.Add(at)) - 1)
		assert.Equal(t, i, strings.Count(f.log.String(), "still running"))
		f.clock.Advance(1)
		assert.Equal(t, i+1, strings.Count(f.log.String(), "still running"))
	}
	f.clock.Advance(2 * time.Hour)
	assert.Equal(t, 2, strings.Count(f.log.String(), "still running"))
}

func TestAShutdownLeavesNoTimer(t *testing.T) {
	clock := clockwork.NewFakeClock()
	s := facade.New(facade.WithClock(clock))
	require.NoError(t, must(s.AddDelay(0, nothing, facade.Timeout(sec))).Wait(t.Context()))
	require.NoError(t, s.Shutdown(t.Context()))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Error(t, clock.BlockUntilContext(ended, 1))
}
