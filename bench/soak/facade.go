package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/facade"
)

const (
	taskCount  = 100_000
	taskPeriod = 5 * time.Second
)

func soakFacade(ctx context.Context, _ *storage) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return runSchedule(ctx, taskCount) })
	group.Go(func() error {
		return restart(ctx, func(ctx context.Context) error { return runSchedule(ctx, taskCount/100) })
	})
	return group.Wait()
}

// runSchedule keeps count tasks, and keeps replacing them with others of new names.
func runSchedule(ctx context.Context, count int) error {
	s := facade.New(facade.WithLogger(quiet))
	defer func() { s.Stop(); <-s.Done() }()
	overlaps := []facade.TaskOption{facade.SkipOverlap(), facade.AllowOverlap(), facade.ReplaceOverlap(), facade.RunAllMissed()}
	handles, added := make([]*facade.Handle, count), 0
	add := func() (err error) {
		added++
		handles[added%count], err = s.AddEvery(taskPeriod, work, facade.Name(fmt.Sprint("task-", added)),
			facade.StartAt(time.Now().Add(rand.N(taskPeriod))), facade.Timeout(timeout), facade.Retry(2, timeout/10), overlaps[added%len(overlaps)])
		return err
	}
	for range count {
		if err := add(); err != nil {
			return err
		}
	}
	return repeat(ctx, 10*time.Millisecond, func(int) error {
		for range count / 1000 {
			handles[(added+1)%count].Interrupt()
			if err := add(); err != nil {
				return err
			}
			distant, err := s.AddDelay(time.Hour, work)
			if err != nil {
				return err
			}
			distant.Cancel()
		}
		return nil
	})
}
