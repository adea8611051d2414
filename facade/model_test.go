package facade_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	_ "github.com/punctual/punctual/internal/seeded"
)

// choices is one combination of options for a task with a 10 s period.
type choices struct {
	Overlap, Missed       string
	Timeout, Threshold    float64
	Limit, Periods, Start int
	Immediately           bool
	Takes                 []float64 // never a whole number, so that no end ties with a planned time
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(sec)) }

func drawChoices(t *rapid.T) (c choices, opts []facade.TaskOption) {
	c.Overlap = rapid.SampledFrom([]string{"wait", "skip", "allow", "replace"}).Draw(t, "overlap")
	c.Missed = rapid.SampledFrom([]string{"latest", "all", "skip"}).Draw(t, "missed")
	c.Timeout = rapid.SampledFrom([]float64{0, 4 + 1./64, 17 + 1./64}).Draw(t, "timeout")
	c.Threshold = float64(rapid.IntRange(0, 12).Draw(t, "threshold"))
	c.Limit, c.Periods, c.Start = rapid.IntRange(1, 20).Draw(t, "limit"), rapid.IntRange(1, 15).Draw(t, "periods"), rapid.IntRange(1, 30).Draw(t, "start")
	c.Immediately = rapid.Bool().Draw(t, "immediately")
	for range 20 {
		c.Takes = append(c.Takes, float64(rapid.IntRange(0, 35).Draw(t, "takes"))+1./64)
	}
	return c, rapid.Permutation([]facade.TaskOption{
		map[string]facade.TaskOption{"skip": facade.SkipOverlap(), "allow": facade.AllowOverlap(), "replace": facade.ReplaceOverlap()}[c.Overlap],
		map[string]facade.TaskOption{"all": facade.RunAllMissed(), "skip": facade.SkipMissed(seconds(c.Threshold))}[c.Missed],
		map[bool]facade.TaskOption{true: facade.Immediately()}[c.Immediately],
		facade.Timeout(seconds(c.Timeout)), facade.Limit(c.Limit),
		facade.StartAt(start.Add(time.Duration(c.Start) * sec)), facade.EndAt(start.Add(time.Duration(c.Start+10*c.Periods-5) * sec)),
	}).Draw(t, "options")
}

// expected walks the list of planned times.
func (c choices) expected() (began, planned []float64) {
	var times []float64
	for i := range c.Periods {
		times = append(times, float64(c.Start+10*i))
	}
	free := 0.0
	run := func(at, due float64) {
		takes := c.Takes[len(began)]
		if c.Timeout > 0 {
			takes = min(takes, c.Timeout)
		}
		began, planned, free = append(began, at), append(planned, due), at+takes
	}
	if c.Immediately {
		run(0, 0)
	}
	for i, due := range times {
		switch superseded := i+1 < len(times) && times[i+1] <= free; {
		case len(began) == c.Limit:
		case due >= free || c.Overlap == "allow" || c.Overlap == "replace":
			run(due, due)
		case c.Overlap == "skip":
		case c.Missed == "all", !superseded && (c.Missed == "latest" || free-due <= c.Threshold):
			run(free, due)
		}
	}
	return began, planned
}

func TestOptionsCombineAsAModelSays(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		c, opts := drawChoices(rt)
		f := setup(t)
		var takes []time.Duration
		for _, s := range c.Takes {
			takes = append(takes, seconds(s))
		}
		h := must(f.AddEvery(10*sec, f.taking(takes...), opts...))
		f.clock.Advance(time.Hour)
		began, planned := c.expected()
		require.Equal(rt, began, f.began)
		require.Equal(rt, planned, f.planned)
		require.True(rt, isDone(h.Done()))
	})
}

func TestOptionsCombineAsAModelSaysOnRealWorkers(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		c, opts := drawChoices(rt)
		rapid.SyncTest(rt, func(rt *rapid.T) {
			time.Sleep(time.Until(start))
			s := facade.New(facade.WithLogger(slog.New(slog.DiscardHandler)))
			defer s.Stop()
			var mu sync.Mutex
			var began, planned []float64
			h := must(s.AddEvery(10*sec, func(ctx context.Context) error {
				mu.Lock()
				takes := seconds(c.Takes[len(began)])
				began, planned = append(began, time.Since(start).Seconds()), append(planned, executor.Planned(ctx).Sub(start).Seconds())
				mu.Unlock()
				return executor.Sleep(ctx, takes)
			}, opts...))
			<-h.Done()
			wantBegan, wantPlanned := c.expected()
			require.Equal(rt, wantBegan, began)
			require.Equal(rt, wantPlanned, planned)
		})
	})
}

// With retries, jitter and control calls thrown in, the promises must still hold.
func TestPromisesHoldUnderAnyControl(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		c, opts := drawChoices(rt)
		opts = append(opts, facade.Name("a"), facade.Retry(rapid.IntRange(1, 3).Draw(rt, "attempts"), 3*sec),
			facade.Jitter(time.Duration(rapid.IntRange(0, 15).Draw(rt, "jitter"))*sec))
		f := setup(t, facade.WithWorkers(rapid.IntRange(0, 2).Draw(rt, "workers")))
		inside, runs := 0, 0
		body := func(ctx context.Context) error {
			inside, runs = inside+1, runs+1
			defer func() { inside-- }()
			assert.True(rt, inside == 1 || c.Overlap == "allow", "overlap")
			assert.False(rt, f.clock.Now().Before(executor.Planned(ctx)), "early")
			if err := executor.Sleep(ctx, seconds(c.Takes[runs%len(c.Takes)])); err != nil || runs%3 > 0 {
				return err
			}
			return errBoom
		}
		h := must(f.AddEvery(10*sec, body, opts...))
		handles := facade.Handles{h}
		rt.Repeat(map[string]func(*rapid.T){
			"advance": func(rt *rapid.T) { f.clock.Advance(time.Duration(rapid.IntRange(1, 30).Draw(rt, "s"))*sec + 1) },
			"pause":   func(*rapid.T) { h.Pause() },
			"resume":  func(*rapid.T) { h.Resume() },
			"run now": func(*rapid.T) { _ = h.RunNow() },
			"cancel":  func(*rapid.T) { h.Cancel() },
			"add again": func(*rapid.T) {
				if again, err := f.AddEvery(10*sec, body, opts...); err == nil {
					h, handles = again, append(handles, again)
				}
			},
			"": func(*rapid.T) { f.clock.Advance(0) },
		})
		h.Resume()
		f.clock.Advance(24 * time.Hour)
		for _, h := range handles {
			require.True(rt, isDone(h.Done()))
		}
		require.Equal(rt, runs, f.count(facade.Started))
		require.Equal(rt, runs, f.count(facade.Finished)+f.count(facade.Failed))
		seen := map[facade.Run]bool{}
		for _, event := range f.events {
			if event.Kind == facade.Started && event.Planned.Nanosecond() == 0 && event.Planned.After(start) {
				require.False(rt, seen[event.Run], "twice: %v", event.Run)
				seen[event.Run] = true
			}
		}
	})
}
