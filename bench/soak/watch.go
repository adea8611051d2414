package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	rows = 8
	mib  = 1 << 20
)

// watch runs a layer's load and prints its table.
func watch(l layer) (err error) {
	debug.SetMemoryLimit(*capMiB * mib)
	st, err := newStorage()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.close()) }()
	fmt.Printf("\n### %s: %s\n\n", l.name, l.about)
	fmt.Println("| time | runs | live heap, MiB | resident, MiB | goroutines | descriptors | database, MiB | workers' files, MiB |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|")
	time.Sleep(time.Millisecond) // the first timer makes the runtime open its poller, for good
	before, err := printRow("before", st)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.load(ctx, st) })
	group.Go(func() error { return repeat(ctx, 100*time.Millisecond, func(int) error { return checkCap() }) })
	group.Go(func() error {
		start := time.Now()
		return repeat(ctx, *duration/rows, func(n int) error {
			_, err := printRow(time.Since(start).Round(time.Second).String(), st)
			if n+1 == rows && err == nil {
				stop()
			}
			return err
		})
	})
	if err := group.Wait(); err != nil {
		return err
	}

	time.Sleep(time.Second) // for closed connections to wind down
	after, err := printRow("stopped", st)
	if err == nil && (after.goroutines > before.goroutines || after.descriptors > before.descriptors) {
		_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
		return errors.New("goroutines or descriptors were left behind")
	}
	return err
}

type held struct{ goroutines, descriptors int }

func printRow(label string, st *storage) (held, error) {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, descriptorsErr := os.ReadDir("/proc/self/fd")
	now := held{runtime.NumGoroutine(), len(descriptors)}
	resident, residentErr := residentBytes()
	database, databaseErr := st.databaseSize()
	fmt.Printf("| %s | %d | %.1f | %d | %d | %d | %.1f | %.1f |\n", label, runs.Load(), float64(memory.HeapAlloc)/mib, resident/mib,
		now.goroutines, now.descriptors, float64(database)/mib, float64(folderSize(st.workers))/mib)
	return now, errors.Join(descriptorsErr, residentErr, databaseErr)
}

func residentBytes() (int64, error) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var total, resident int64
	_, err = fmt.Sscan(string(text), &total, &resident)
	return resident * int64(os.Getpagesize()), err
}

func checkCap() error {
	resident, err := residentBytes()
	if err == nil && resident > *capMiB*mib {
		return fmt.Errorf("%d MiB is resident, and the cap is %d", resident/mib, *capMiB)
	}
	return err
}
