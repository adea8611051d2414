package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/metrics"
)

var (
	onlyHelpers = flag.Bool("helpers", false, "compare only the facade's helpers with time.AfterFunc, in about two minutes")
	rowTitle    = flag.String("row", "", "with -impl facade or stdlib, run this row of the helpers in place of a load")
	pending     = flag.Int("pending", 150_000, "tasks in each row of the helpers")
)

// cost is what one operation takes and leaves allocated.
type cost struct{ ns, bytes float64 }

type helperRow struct {
	title       string
	ours, timer func(*inputs) cost
}

// inputs are made beforehand, so that they count towards neither time nor memory.
type inputs struct {
	delays []time.Duration // from a minute to an hour
	names  []string
	crons  []string // 1,440 different ones
	order  []int    // a random one
}

type helper func(s *facade.Schedule, in *inputs, i int, opts ...facade.TaskOption) (*facade.Handle, error)

var helpers = []struct {
	name string
	add  helper
}{
	{"AddDelay", addDelay},
	{"AddEvery", addEvery},
	{"AddEverySecond", func(s *facade.Schedule, in *inputs, i int, opts ...facade.TaskOption) (*facade.Handle, error) {
		return s.AddEverySecond(int(in.delays[i]/time.Second), nop.Ctx, opts...)
	}},
	{"AddDelayTask", func(s *facade.Schedule, in *inputs, i int, opts ...facade.TaskOption) (*facade.Handle, error) {
		return s.AddDelayTask(start.Add(time.Hour+in.delays[i]), nop.Ctx, opts...)
	}},
	{"AddFixedTime", func(s *facade.Schedule, in *inputs, i int, opts ...facade.TaskOption) (*facade.Handle, error) {
		return s.AddFixedTime(in.order[i]%24, in.order[i]/24%60, 0, nop.Ctx, opts...)
	}},
	{"AddEveryHour", func(s *facade.Schedule, _ *inputs, _ int, opts ...facade.TaskOption) (*facade.Handle, error) {
		return s.AddEveryHour(nop.Ctx, opts...)
	}},
	{"AddCron", func(s *facade.Schedule, in *inputs, i int, opts ...facade.TaskOption) (*facade.Handle, error) {
		return s.AddCron(in.crons[in.order[i]%len(in.crons)], nop.Ctx, opts...)
	}},
}

func addDelay(s *facade.Schedule, in *inputs, i int, opts ...facade.TaskOption) (*facade.Handle, error) {
	return s.AddDelay(in.delays[i], nop.Ctx, opts...)
}

func addEvery(s *facade.Schedule, in *inputs, i int, opts ...facade.TaskOption) (*facade.Handle, error) {
	return s.AddEvery(in.delays[i], nop.Ctx, opts...)
}

func helperRows() (rows []helperRow) {
	for _, h := range helpers {
		rows = append(rows, helperRow{h.name, adding(h.add), addTimers})
	}
	for _, h := range helpers {
		rows = append(rows, helperRow{h.name + " with Name and Timeout", addingNamed(h.add), addTimers})
	}
	listener := facade.WithListener(func(facade.Event) {})
	pause := func(h *facade.Handle, _ time.Duration) { h.Pause() }
	reschedule := func(h *facade.Handle, d time.Duration) { check(h.RescheduleEvery(d)) }
	move := func(h *facade.Handle, d time.Duration) { check(h.RescheduleDelay(d)) }
	putOff := func(h *facade.Handle, d time.Duration) { check(h.RescheduleDelay(time.Hour + d)) }
	named := func(s *facade.Schedule, in *inputs, i int, _ ...facade.TaskOption) (*facade.Handle, error) {
		return addDelay(s, in, i, facade.Name(in.names[i]), facade.Timeout(time.Minute))
	}
	return append(rows,
		helperRow{"RescheduleDelay to later, against Timer.Reset", changing(addDelay, putOff), resetTimers(time.Hour)},
		helperRow{"RescheduleDelay to later, of a named task", changing(named, putOff), resetTimers(time.Hour)},
		helperRow{"RescheduleDelay to sooner or later", changing(addDelay, move), resetTimers(0)},
		helperRow{"Future.Reset to later", resetFutures, resetTimers(time.Hour)},
		helperRow{"AddEvery with a listener", adding(addEvery, listener), addTimers},
		helperRow{"then Pause, against Timer.Reset", changing(addEvery, pause), resetTimers(0)},
		helperRow{"then RescheduleEvery, against Timer.Reset", changing(addEvery, reschedule), resetTimers(0)},
		helperRow{"CPU for a run of AddDelay", running(false), runTimers},
		helperRow{"CPU for a named run with a timeout, a listener and metrics", running(true), runTimers},
	)
}

func compareHelpers(wanted *regexp.Regexp) {
	rows := slices.DeleteFunc(helperRows(), func(row helperRow) bool { return !wanted.MatchString(row.title) })
	names, columns := []string{"facade", "stdlib"}, []string{"ns", "timer", "ours/timer", "bytes", "timer", "ours/timer"}
	if *releaseDir != "" {
		names, columns = append(names, releasePrefix+"facade"), append(columns, "release ns", "ours/release", "release bytes")
	}
	if len(rows) > 0 {
		fmt.Printf("\n| %d pending | %s |\n|---|%s\n", *pending, strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)))
	}
	for _, row := range rows {
		costs := make([][]cost, len(names))
		for range *rounds {
			for i, name := range names {
				costs[i] = append(costs[i], row.spawn(name))
			}
		}
		ours, timer := medianCost(costs[0]), medianCost(costs[1])
		memory := ""
		if timer.bytes >= 8 {
			memory = fmt.Sprintf("%.2f", ours.bytes/timer.bytes)
		}
		fmt.Printf("| %s | %.0f | %.0f | %.2f | %.0f | %.0f | %s |", row.title, ours.ns, timer.ns, ours.ns/timer.ns, ours.bytes, timer.bytes, memory)
		if *releaseDir != "" {
			release := medianCost(costs[2])
			fmt.Printf(" %.0f | %.2f | %.0f |", release.ns, ours.ns/release.ns, release.bytes)
		}
		fmt.Println()
	}
}

func (row helperRow) spawn(name string) cost {
	figures := parse(must(measurement(name, "-row", row.title, "-n", strconv.Itoa(*pending)).Output()), name)
	return cost{figures["nsPerOp"], figures["bytesPerTask"]}
}

// measureRow is the load of one side of a row. Its time is the median of as many
// tries as start within 0.3 s. Its memory is the first's, when nothing is left over.
func measureRow(n int) {
	*pending = n
	rows := helperRows()
	row := rows[slices.IndexFunc(rows, func(row helperRow) bool { return row.title == *rowTitle })]
	try := row.ours
	if *impl == "stdlib" {
		try = row.timer
	}
	in, r := &inputs{}, rand.NewPCG(1, 2)
	in.order = rand.New(r).Perm(n)
	for i := range n {
		in.delays, in.names = append(in.delays, farDelay(r)), append(in.names, "task-"+strconv.Itoa(i))
	}
	for i := range 1440 {
		in.crons = append(in.crons, fmt.Sprintf("%d %d * * MON-FRI", i%60, i/60))
	}
	var costs []cost
	for began := now(); now()-began < 300*time.Millisecond; {
		costs = append(costs, try(in))
	}
	put("nsPerOp", medianCost(costs).ns)
	put("bytesPerTask", costs[0].bytes)
}

func medianCost(costs []cost) cost {
	var ns, bytes []float64
	for _, c := range costs {
		ns, bytes = append(ns, c.ns), append(bytes, max(c.bytes, 0))
	}
	slices.Sort(ns)
	slices.Sort(bytes)
	return cost{ns[len(ns)/2], bytes[len(bytes)/2]}
}

func measure(operation func(i int)) cost {
	base, began := retained(), now()
	for i := range *pending {
		operation(i)
	}
	took := now() - began
	return cost{per(took, *pending), per(retained()-base, *pending)}
}

func adding(add helper, opts ...facade.Option) func(*inputs) cost {
	return func(in *inputs) cost {
		s := facade.New(opts...)
		defer viaFacade{s}.Close()
		return measure(func(i int) { must(add(s, in, i)) })
	}
}

func addingNamed(add helper) func(*inputs) cost {
	return adding(func(s *facade.Schedule, in *inputs, i int, _ ...facade.TaskOption) (*facade.Handle, error) {
		return add(s, in, i, facade.Name(in.names[i]), facade.Timeout(time.Minute))
	})
}

// changing changes the tasks in random order.
func changing(add helper, change func(*facade.Handle, time.Duration)) func(*inputs) cost {
	return func(in *inputs) cost {
		s, handles := facade.New(), make(facade.Handles, *pending)
		defer viaFacade{s}.Close()
		for i := range handles {
			handles[i] = must(add(s, in, i))
		}
		defer runtime.KeepAlive(handles)
		return measure(func(i int) { change(handles[in.order[i]], in.delays[i]) })
	}
}

func resetFutures(in *inputs) cost {
	e, futures := executor.New(), make([]*executor.Future, *pending)
	defer viaExecutor{e}.Close()
	for i := range futures {
		futures[i] = must(e.Schedule(in.delays[i], nop.Ctx))
	}
	defer runtime.KeepAlive(futures)
	return measure(func(i int) { futures[in.order[i]].Reset(time.Hour + in.delays[i]) })
}

func addTimers(in *inputs) cost {
	timers := make([]*time.Timer, *pending)
	defer stopTimers(timers)
	return measure(func(i int) { timers[i] = time.AfterFunc(in.delays[i], nop.Plain) })
}

func resetTimers(later time.Duration) func(*inputs) cost {
	return func(in *inputs) cost {
		timers := make([]*time.Timer, *pending)
		defer stopTimers(timers)
		for i := range timers {
			timers[i] = time.AfterFunc(in.delays[i], nop.Plain)
		}
		return measure(func(i int) { timers[in.order[i]].Reset(later + in.delays[i]) })
	}
}

func stopTimers(timers []*time.Timer) {
	for _, t := range timers {
		t.Stop()
	}
	time.Sleep(20 * time.Millisecond) // the runtime drops stopped timers when it next looks at its heap
}

// cpuPerRun is the CPU time that tasks take which come due over a tenth of a second.
func cpuPerRun(add func(i int, delay time.Duration, job *Job)) cost {
	var runs sync.WaitGroup
	job, n := newJob(runs.Done), time.Duration(*pending)
	for lead := 100*time.Millisecond + n*3*time.Microsecond; ; lead *= 2 { // until all are added before the first is due
		runs.Add(*pending)
		first := now() + lead
		for i := range n {
			add(int(i), first+100*time.Millisecond*i/n-now(), job)
		}
		runtime.GC()
		before, inTime := cpu(), now() < first
		runs.Wait()
		if inTime {
			return cost{ns: per(cpu()-before, n)}
		}
	}
}

func runTimers(*inputs) cost {
	return cpuPerRun(func(_ int, delay time.Duration, job *Job) { time.AfterFunc(delay, job.Plain) })
}

func running(everything bool) func(*inputs) cost {
	return func(in *inputs) cost {
		if !everything {
			s := facade.New()
			defer viaFacade{s}.Close()
			return cpuPerRun(func(_ int, delay time.Duration, job *Job) { must(s.AddDelay(delay, job.Ctx)) })
		}
		s := facade.New(facade.WithListener(func(facade.Event) {}), facade.WithListener(metrics.NewCollector().Listen))
		defer viaFacade{s}.Close()
		return cpuPerRun(func(i int, delay time.Duration, job *Job) {
			must(s.AddDelay(delay, job.Ctx, facade.Name(in.names[i]), facade.Timeout(time.Minute)))
		})
	}
}
