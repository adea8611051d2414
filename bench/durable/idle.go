package main

import (
	"context"
	"errors"
	"runtime"
	"syscall"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

// idleCost is how much CPU time of each second a node takes that has nothing due.
func idleCost(target string) (spent time.Duration, err error) {
	store, err := sqlstore.Open(ctx, target)
	if err != nil {
		return 0, err
	}
	s := jobs.NewScheduler(store)
	s.Handle("idle", func(context.Context, jobs.Run) error { return nil })
	err = runUntil(s, func() { spent = cpuPerSecond() })
	return spent, errors.Join(err, store.Close())
}

// cpuPerSecond watches this process for some seconds. It does not see a database server's time.
func cpuPerSecond() time.Duration {
	const settle, seconds = time.Second, 3
	runtime.GC()
	time.Sleep(settle)
	before := processCPU()
	time.Sleep(seconds * time.Second)
	return (processCPU() - before) / seconds
}

func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
