// Command timers compares Punctual with time.AfterFunc, the JDK and other Go
// schedulers, and prints a table (Linux only).
//
// With -impl it runs one load against one scheduler instead, and prints one JSON
// line of figures. The comparison starts such a process for every measurement.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Handle identifies a scheduled task. Store a pointer in it: that does not allocate.
type Handle any

// Job is one body in both task forms, so that no adapter pays for wrapping it.
type Job struct {
	Plain func()
	Ctx   func(context.Context) error
}

func newJob(body func()) *Job {
	return &Job{Plain: body, Ctx: func(context.Context) error { body(); return nil }}
}

// Executor is a running scheduler. Every is fixed-rate and first runs after one period.
type Executor interface {
	After(d time.Duration, fn *Job) Handle
	Every(period time.Duration, fn *Job) Handle
	Cancel(Handle)
	Close()
}

const memoryCap = 8 << 30

var (
	impl    = flag.String("impl", "", "run one load against this implementation")
	load    = flag.String("load", "add", "load")
	size    = flag.Int("n", 1000, "number of tasks (idle ignores it)")
	limit   = flag.Duration("limit", 20*time.Second, "stop after this long")
	profile = flag.String("cpuprofile", "", "write a CPU profile of the load to this file")

	impls   = map[string]func(sizeHint int) Executor{}
	start   = time.Now()
	expired atomic.Bool // tells a load to report what it has reached
	mu      sync.Mutex  // guards figures
	figures = map[string]any{}
)

func main() {
	flag.Parse()
	if *impl == "" {
		compare()
		return
	}
	if impls[*impl] == nil || loads[*load] == nil || *size < 2 {
		fmt.Fprintln(os.Stderr, "want -n of 2 or more, -impl", slices.Sorted(maps.Keys(impls)), "and -load", slices.Sorted(maps.Keys(loads)))
		os.Exit(2)
	}
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
	}
	check(syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryCap, Max: memoryCap}))
	time.AfterFunc(*limit*9/10, func() { expired.Store(true) })
	time.AfterFunc(*limit*98/100, finish)
	if *load != "idle" { // the wake-ups would count as idle CPU
		go watchMemory()
	}
	if *rowTitle != "" {
		measureRow(*size)
	} else {
		loads[*load](*size)
	}
	finish()
}

// watchMemory ends the run with figures before the hard cap ends it without.
func watchMemory() {
	for usage().Maxrss<<10 < memoryCap*7/8 {
		time.Sleep(250 * time.Millisecond)
	}
	put("outOfMemory", true)
	finish()
}

func finish() {
	pprof.StopCPUProfile()
	var loadAvg float64
	text, _ := os.ReadFile("/proc/loadavg")
	_, _ = fmt.Sscan(string(text), &loadAvg)
	mu.Lock() // never released: the first caller exits
	maps.Copy(figures, map[string]any{
		"impl": *impl, "load": *load, "n": *size, "timedOut": expired.Load(), "loadAvg": loadAvg,
		"peakRssMB": usage().Maxrss >> 10, "totalWallMs": now().Milliseconds(), "totalCpuMs": cpu().Milliseconds(),
	})
	check(json.NewEncoder(os.Stdout).Encode(figures))
	os.Exit(0)
}

func put(key string, value any) {
	mu.Lock()
	defer mu.Unlock()
	figures[key] = value
}

// per returns total/count to two decimals.
func per[T, U ~int | ~int64 | ~uint64](total T, count U) float64 {
	return math.Round(100*float64(total)/max(1, float64(count))) / 100
}

func now() time.Duration { return time.Since(start) }

func usage() (u syscall.Rusage) {
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return u
}

// cpu returns the user and system time of the whole process, GC included.
func cpu() time.Duration {
	u := usage()
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

func memStats() (m runtime.MemStats) {
	runtime.ReadMemStats(&m)
	return m
}

// retained returns the bytes of live heap and stacks.
func retained() int64 {
	runtime.GC()
	m := memStats()
	return int64(m.HeapAlloc + m.StackInuse)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
