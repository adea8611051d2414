// Command scale times the less usual loads at one size and at ten times that,
// so that anything worse than linear shows.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/metrics"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

var loads = []struct {
	title string
	n     int
	run   func(n int) string
}{
	{"add plain one-shots, 1 min to 1 year ahead", 1e6, addPlain},
	{"add named intervals", 1e5, addNamed},
	{"add the same names again", 1e5, addAgain},
	{"drain plain one-shots through the facade", 1e5, func(n int) string { return drain(n, false) }},
	{"drain named ones with timeout, retry, listener and metrics", 1e5, func(n int) string { return drain(n, true) }},
	{"drain cron tasks due at one instant", 1e4, cronTogether},
	{"`Tasks()`", 1e5, list},
	{"shutdown", 1e5, shutdown},
	{"tasks that each block 100 ms", 1e3, blocking},
	{"cancel all, in random order", 1e5, cancelAll},
	{"`fakeclock.Advance` over facade runs", 1e5, advance},
	{"the same, while all of them overlap in `executor.Sleep`", 2e3, advanceAsleep},
	{"runs of as many schedules on one executor, and their shutdown", 1e3, manySchedules},
}

func main() {
	only := flag.String("only", "", "run only the rows that match this expression")
	flag.Parse()
	fmt.Println("| Load | n | at n | at 10 n |\n|---|--:|--:|--:|")
	for _, load := range loads {
		if regexp.MustCompile(*only).MatchString(load.title) {
			fmt.Printf("| %s | %d | %s | %s |\n", load.title, load.n, load.run(load.n), load.run(10*load.n))
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func nothing(context.Context) error { return nil }

func heap() int64 {
	runtime.GC()
	runtime.GC() // what waits in a sync.Pool outlives one cycle
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func each(n int, took time.Duration) string {
	return fmt.Sprintf("%.0f ms, %d ns each", took.Seconds()*1000, took.Nanoseconds()/int64(n))
}

func timed(n int, work func()) string {
	runtime.GC()
	began := time.Now()
	work()
	return each(n, time.Since(began))
}

func sized(n int, work func()) string {
	before := heap()
	return timed(n, work) + fmt.Sprintf(", %d B", (heap()-before)/int64(n))
}

func fill(s *facade.Schedule, n int, keep facade.Handles) {
	for i := range n {
		h := must(s.AddDelay(time.Minute+rand.N(time.Minute<<rand.IntN(20)), nothing))
		if keep != nil {
			keep[i] = h
		}
	}
}

func addPlain(n int) string {
	s := facade.New()
	defer s.Stop()
	return sized(n, func() { fill(s, n, nil) })
}

func fillNamed(s *facade.Schedule, n int) {
	for i := range n {
		must(s.AddEvery(time.Hour+time.Duration(i), nothing, facade.Name(strconv.Itoa(i))))
	}
}

func addNamed(n int) string {
	s := facade.New()
	defer s.Stop()
	return sized(n, func() { fillNamed(s, n) })
}

func addAgain(n int) string {
	s := facade.New()
	defer s.Stop()
	fillNamed(s, n)
	return timed(n, func() { fillNamed(s, n) })
}

// together times n runs that are due at one instant, from that instant.
func together(n int, add func(i int, due time.Time, task facade.Task)) string {
	due := time.Now().Add(2*time.Second + time.Duration(n)*4*time.Microsecond).Truncate(time.Second)
	var runs sync.WaitGroup
	runs.Add(n)
	task := facade.Func(runs.Done)
	for i := range n {
		add(i, due, task)
	}
	if runtime.GC(); time.Now().After(due) {
		panic("adding the tasks took longer than their lead")
	}
	runs.Wait()
	return each(n, time.Since(due))
}

func drain(n int, everything bool) string {
	var opts []facade.Option
	if everything {
		opts = append(opts, facade.WithListener(func(facade.Event) {}), facade.WithListener(metrics.NewCollector().Listen))
	}
	s := facade.New(opts...)
	defer s.Stop()
	return together(n, func(i int, due time.Time, task facade.Task) {
		if everything {
			must(s.AddDelay(time.Until(due), task, facade.Name(strconv.Itoa(i)), facade.Timeout(time.Minute), facade.Retry(3, time.Second)))
		} else {
			must(s.AddDelay(time.Until(due), task))
		}
	})
}

func cronTogether(n int) string {
	s := facade.New()
	defer s.Stop()
	return together(n, func(_ int, due time.Time, task facade.Task) { must(s.AddCron(due.Format("5 4 15 * * *"), task)) })
}

func list(n int) string {
	s := facade.New()
	defer s.Stop()
	fill(s, n, nil)
	return timed(n, func() { s.Tasks() })
}

func shutdown(n int) string {
	s := facade.New()
	fill(s, n, nil)
	return timed(n, func() { must(0, s.Shutdown(context.Background())) })
}

func blocking(n int) string {
	e := executor.New()
	defer e.Stop()
	return together(n, func(_ int, due time.Time, task facade.Task) {
		must(e.ScheduleAt(due, func(ctx context.Context) error {
			time.Sleep(100 * time.Millisecond)
			return task(ctx)
		}))
	})
}

func cancelAll(n int) string {
	s := facade.New()
	defer s.Stop()
	before := heap()
	handles := make(facade.Handles, n)
	fill(s, n, handles)
	rand.Shuffle(n, func(i, j int) { handles[i], handles[j] = handles[j], handles[i] })
	took := timed(n, func() { handles.Cancel() })
	return fmt.Sprintf("%s, %d kB left", took, (heap()-before)/1000)
}

func advance(n int) string {
	clock := fakeclock.New(time.Now())
	s := facade.New(facade.WithClock(clock), facade.WithLogger(slog.New(slog.DiscardHandler)))
	defer s.Stop()
	for range 10 {
		must(s.AddEverySecond(1, nothing))
	}
	return timed(n, func() { clock.Advance(time.Duration(n/10) * time.Second) })
}

func advanceAsleep(n int) string {
	clock := fakeclock.New(time.Now())
	s := facade.New(facade.WithClock(clock), facade.WithLogger(slog.New(slog.DiscardHandler)))
	defer s.Stop()
	span := time.Duration(n) * time.Second
	must(s.AddEverySecond(1, func(ctx context.Context) error { return executor.Sleep(ctx, span) },
		facade.AllowOverlap(), facade.Limit(n), facade.Timeout(2*span)))
	return timed(n, func() { clock.Advance(2 * span) })
}

func manySchedules(n int) string {
	clock := fakeclock.New(time.Now())
	e := executor.New(executor.WithClock(clock))
	defer e.Stop()
	schedules := make([]*facade.Schedule, n)
	for i := range schedules {
		schedules[i] = facade.New(facade.WithExecutor(e))
		must(schedules[i].AddEvery(time.Duration(i+n)*time.Second, nothing))
	}
	return timed(n, func() {
		clock.Advance(time.Duration(2*n-1) * time.Second)
		for _, s := range schedules {
			must(0, s.Shutdown(context.Background()))
		}
	})
}
