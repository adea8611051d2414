package main

import (
	"context"
	"errors"
	"runtime"
	"time"
)

const (
	timeout     = time.Second
	restartTime = 4 * time.Second
)

// work is every task and handler. Four calls in a hundred go wrong, each in its own way.
func work(ctx context.Context) error {
	switch runs.Add(1) % 100 {
	case 0:
		panic("on purpose")
	case 1:
		runtime.Goexit()
	case 2:
		return errors.New("on purpose")
	case 3:
		<-ctx.Done() // until its timeout, a cancel or a stop
		return ctx.Err()
	}
	return nil
}

// repeat calls step, with a count, after each pause until ctx ends.
func repeat(ctx context.Context, pause time.Duration, step func(n int) error) error {
	for n := 0; ; n++ {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		if err := step(n); err != nil && ctx.Err() == nil {
			return err
		}
	}
}

// restart keeps stopping run and starting it again. Each layer also has a twin of
// what it restarts that stays up, since a restart would hide a leak.
func restart(ctx context.Context, run func(context.Context) error) error {
	return repeat(ctx, 100*time.Millisecond, func(int) error {
		ctx, stop := context.WithTimeout(ctx, restartTime)
		defer stop()
		return run(ctx)
	})
}
